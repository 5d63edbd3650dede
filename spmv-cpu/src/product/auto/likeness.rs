//! Estimates how much each row has in common with the one before it.

use spmv_core::format::RowOffsets;
use spmv_core::{CsrView, Scalar};

use crate::product::repeats::spread;

const SAMPLES: usize = 128;

/// The share of the entries whose column, less `shift`, the row before has too.
pub(super) fn likeness<T: Scalar>(matrix: CsrView<'_, T>, shift: u32) -> f64 {
    let is_alike = |&sample: &usize| {
        let entry: usize = spread(sample, matrix.nnz());
        let Some(column) = matrix.columns().get(entry) else { return false };
        let row: usize = RowOffsets(matrix.offsets()).row_of(entry);
        row > 0 && matrix.row(row - 1).0.binary_search(&column.wrapping_sub(shift)).is_ok()
    };
    (0..SAMPLES).filter(is_alike).count() as f64 / SAMPLES as f64
}
