//! Compressed sparse rows, validated once so that kernels can index without checks.

mod assemble;
#[cfg(feature = "faer")]
mod faer_conversion;
mod foreign;
mod handle;
#[cfg(feature = "sprs")]
mod sprs_conversion;
mod transpose;
mod view;

pub(crate) use assemble::{Triplet, assemble};
pub use handle::CsrHandle;
pub use view::CsrView;

use crate::memory::tabulate;
use crate::{Error, Result, Scalar};

/// A matrix in compressed sparse rows that owns its arrays. See [`CsrView`] for the format.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr<T> {
    cols: usize,
    offsets: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<T>,
}

impl<T: Scalar> Csr<T> {
    /// Takes the arrays after the checks of [`CsrView::new`], and moves the offsets to start at 0.
    pub fn new(
        rows: usize,
        cols: usize,
        mut offsets: Vec<u32>,
        columns: Vec<u32>,
        values: Vec<T>,
    ) -> Result<Self> {
        CsrView::new(rows, cols, &offsets, &columns, &values)?;
        // So that equal matrices have equal arrays.
        if let first @ 1.. = offsets[0] {
            offsets.iter_mut().for_each(|offset| *offset -= first);
        }
        Ok(Self { cols, offsets, columns, values })
    }

    /// For arrays that this crate has made from a valid matrix.
    pub(crate) fn from_valid(cols: usize, offsets: Vec<u32>, columns: Vec<u32>, values: Vec<T>) -> Self {
        Self { cols, offsets, columns, values }
    }

    /// Borrows the whole matrix.
    pub fn view(&self) -> CsrView<'_, T> {
        CsrView { cols: self.cols, offsets: &self.offsets, columns: &self.columns, values: &self.values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.view().rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of stored entries, explicit zeros included.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// The values, in storage order, to change in place.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The offsets and the columns, with the values to change.
    #[doc(hidden)]
    pub fn parts_mut(&mut self) -> (&[u32], &[u32], &mut [T]) {
        (&self.offsets, &self.columns, &mut self.values)
    }

    /// A copy in another precision. A finite value that would become infinite is an error.
    pub fn cast<U: Scalar>(&self) -> Result<Csr<U>> {
        let overflows = |value: &&T| value.to_f64().is_finite() && value.to_f64().abs() > U::MAX;
        if let Some(value) = self.values.iter().find(overflows) {
            let cause = format!("the value {value:e} is beyond the range of {}", U::PRECISION);
            return Err(Error::InvalidArgument(cause));
        }
        Ok(Csr {
            cols: self.cols,
            offsets: tabulate(self.offsets.len(), |row| self.offsets[row])?,
            columns: tabulate(self.nnz(), |entry| self.columns[entry])?,
            values: tabulate(self.nnz(), |entry| U::from_f64(self.values[entry].to_f64()))?,
        })
    }
}

fn invalid<T>(cause: String) -> Result<T> {
    Err(Error::InvalidMatrix(cause))
}
