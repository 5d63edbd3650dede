//! faer's sparse matrices as a plan's matrix.

use faer::Index;
use faer::sparse::{SparseColMat, SparseColMatRef, SparseRowMat, SparseRowMatRef};

use super::CsrHandle;
use super::foreign::Lines;
use crate::{Error, Result, Scalar};

/// The rows of `stored` are those of a matrix of `size`, or else its columns.
fn convert<I: Index, T: Scalar>(
    stored: SparseRowMatRef<'_, I, T>,
    size: (usize, usize),
    are_rows: bool,
) -> Result<CsrHandle<'_, T>> {
    let (pattern, values) = stored.parts();
    let lines = Lines { size, are_rows, offsets: pattern.row_ptr(), indices: pattern.col_idx(), values };
    lines.into_handle(|line| pattern.row_range(line), |index| index.zx())
}

impl<'a, I: Index, T: Scalar> TryFrom<SparseRowMatRef<'a, I, T>> for CsrHandle<'a, T> {
    type Error = Error;

    fn try_from(matrix: SparseRowMatRef<'a, I, T>) -> Result<Self> {
        convert(matrix, matrix.shape(), true)
    }
}

impl<'a, I: Index, T: Scalar> TryFrom<SparseColMatRef<'a, I, T>> for CsrHandle<'a, T> {
    type Error = Error;

    fn try_from(matrix: SparseColMatRef<'a, I, T>) -> Result<Self> {
        convert(matrix.transpose(), matrix.shape(), false)
    }
}

impl<'a, I: Index, T: Scalar> TryFrom<&'a SparseRowMat<I, T>> for CsrHandle<'a, T> {
    type Error = Error;

    fn try_from(matrix: &'a SparseRowMat<I, T>) -> Result<Self> {
        matrix.as_ref().try_into()
    }
}

impl<'a, I: Index, T: Scalar> TryFrom<&'a SparseColMat<I, T>> for CsrHandle<'a, T> {
    type Error = Error;

    fn try_from(matrix: &'a SparseColMat<I, T>) -> Result<Self> {
        matrix.as_ref().try_into()
    }
}
