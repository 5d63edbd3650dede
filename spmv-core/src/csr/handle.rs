//! How a plan holds its matrix.

use std::sync::Arc;

use super::{Csr, CsrView};
use crate::format::Buffer;
use crate::{Error, Result, Scalar};

/// A matrix that is either borrowed or shared.
///
/// `&Csr` and [`CsrView`] convert into a borrowing handle. `Csr` and `Arc<Csr>` convert into a
/// `'static` one, which lets a solver keep a plan in a struct.
///
/// With their features, so do references to the sparse matrices of sprs and faer, and their views. Sorted rows with
/// 32-bit indices are borrowed, and anything else is copied.
#[derive(Clone, Debug)]
pub struct CsrHandle<'a, T>(Holder<'a, T>, Option<Order>);

/// For each of the caller's values, the entry that it adds to, or [`NOWHERE`].
#[derive(Clone, Debug)]
pub(super) struct Order(pub(super) Arc<Vec<u32>>);

pub(super) const NOWHERE: u32 = u32::MAX;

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

    /// The same, with a copy of a matrix that is only borrowed.
    #[doc(hidden)]
    pub fn into_owned(self) -> Result<CsrHandle<'static, T>> {
        let matrix: Arc<Csr<T>> = match self.0 {
            Holder::Borrowed(view) => view.to_csr()?.into(),
            Holder::Shared(matrix) => matrix,
        };
        Ok(CsrHandle(Holder::Shared(matrix), self.1))
    }

    pub(super) fn reordered(matrix: Csr<T>, order: Order) -> Self {
        Self(Holder::Shared(Arc::new(matrix)), Some(order))
    }

    /// The caller's `values` in the matrix's order, if the caller's own is another.
    #[doc(hidden)]
    pub fn reorder(&self, values: &[T]) -> Result<Option<Buffer<T>>> {
        let Some(Order(entries)) = &self.1 else { return Ok(None) };
        if values.len() != entries.len() {
            return Err(Error::Shape(format!("{} values for {} entries", values.len(), entries.len())));
        }
        let mut sums: Buffer<T> = Buffer::zeroed(self.view().nnz())?;
        let used = entries.iter().zip(values).filter(|&(&entry, _)| entry != NOWHERE);
        used.for_each(|(&entry, &value)| sums[entry as usize] += value);
        Ok(Some(sums))
    }
}

impl<'a, T> From<CsrView<'a, T>> for CsrHandle<'a, T> {
    fn from(view: CsrView<'a, T>) -> Self {
        Self(Holder::Borrowed(view), None)
    }
}

impl<'a, T: Scalar> From<&'a Csr<T>> for CsrHandle<'a, T> {
    fn from(matrix: &'a Csr<T>) -> Self {
        matrix.view().into()
    }
}

impl<T> From<Arc<Csr<T>>> for CsrHandle<'_, T> {
    fn from(matrix: Arc<Csr<T>>) -> Self {
        Self(Holder::Shared(matrix), None)
    }
}

impl<T> From<Csr<T>> for CsrHandle<'_, T> {
    fn from(matrix: Csr<T>) -> Self {
        Arc::new(matrix).into()
    }
}
