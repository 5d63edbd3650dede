//! How a plan holds its matrix.

use std::sync::Arc;

use super::{Csr, CsrView};
use crate::Scalar;

/// A matrix that is either borrowed or shared.
///
/// `&Csr` and [`CsrView`] convert into a borrowing handle. `Csr` and `Arc<Csr>` convert into a
/// `'static` one, which lets a solver keep a plan in a struct.
#[derive(Clone, Debug)]
pub struct CsrHandle<'a, T>(Holder<'a, T>);

#[derive(Clone, Debug)]
enum Holder<'a, T> {
    Borrowed(CsrView<'a, T>),
    Shared(Arc<Csr<T>>),
}

impl<T: Scalar> CsrHandle<'_, T> {
    /// The matrix. Its arrays stay at the same addresses for as long as the handle lives.
    pub fn view(&self) -> CsrView<'_, T> {
        match &self.0 {
            Holder::Borrowed(view) => *view,
            Holder::Shared(matrix) => matrix.view(),
        }
    }
}

impl<'a, T> From<CsrView<'a, T>> for CsrHandle<'a, T> {
    fn from(view: CsrView<'a, T>) -> Self {
        Self(Holder::Borrowed(view))
    }
}

impl<'a, T: Scalar> From<&'a Csr<T>> for CsrHandle<'a, T> {
    fn from(matrix: &'a Csr<T>) -> Self {
        matrix.view().into()
    }
}

impl<T> From<Arc<Csr<T>>> for CsrHandle<'_, T> {
    fn from(matrix: Arc<Csr<T>>) -> Self {
        Self(Holder::Shared(matrix))
    }
}

impl<T> From<Csr<T>> for CsrHandle<'_, T> {
    fn from(matrix: Csr<T>) -> Self {
        Arc::new(matrix).into()
    }
}
