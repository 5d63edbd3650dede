//! What a product must move and compute, and the memory that its case takes.

use spmv_core::{CsrView, Extent, RowStatistics};

use super::Case;
use crate::results::{Amount, Product, Work};

/// The host memory that `case` needs at most, on a matrix of this size. The factors bound measured peaks.
pub(crate) fn memory(case: &Case<'_>, Extent { rows, cols, entries }: Extent) -> f64 {
    let value: f64 = case.task.value_bytes() as f64;
    let converting: usize = case.kernels.iter().filter(|kernel| kernel.info().family() != "cpu-csr").count();
    // The exact trial's values, the cast to f32 and the transpose each take up to a copy, as do some plans.
    let copies: usize =
        1 + usize::from(case.task.is_single()) + usize::from(case.task.transpose) + converting.min(3);
    let operands: f64 = 2.0 * (rows + cols) * case.task.k as f64 * value;
    12.0 * entries + 4.0 * rows + copies as f64 * ((value + 4.0) * entries + 8.0 * rows) + operands
}

impl Product {
    fn value_bytes(&self) -> usize {
        if self.is_single() { size_of::<f32>() } else { size_of::<f64>() }
    }

    /// The model is the CSR read once, X read once and Y written once.
    pub(super) fn work(&self, matrix: CsrView<'_, f64>) -> Work {
        let mut is_used: Vec<bool> = vec![false; matrix.cols()];
        matrix.columns().iter().for_each(|&column| is_used[column as usize] = true);
        let used_cols: usize = is_used.iter().filter(|&&is_used| is_used).count();
        let used_rows: usize = matrix.rows() - RowStatistics::of(matrix).empty_rows;
        // Unless beta is 1, all of Y is written.
        let (least_rows, least_cols): (usize, usize) = match (self.beta == 1.0, self.transpose) {
            (true, _) => (used_rows, used_cols),
            (false, false) => (matrix.rows(), used_cols),
            (false, true) => (used_rows, matrix.cols()),
        };
        let [nnz, k, value, index]: [u64; 4] =
            [matrix.nnz(), self.k, self.value_bytes(), size_of::<u32>()].map(|count| count as u64);
        let bytes = |rows: usize, cols: usize| {
            nnz * (value + index) + (rows as u64 + 1) * index + (rows + cols) as u64 * k * value
        };
        Work {
            amount: Amount::Flop(2 * nnz * k),
            compulsory_bytes: bytes(matrix.rows(), matrix.cols()),
            touched_bytes: bytes(least_rows, least_cols),
        }
    }
}
