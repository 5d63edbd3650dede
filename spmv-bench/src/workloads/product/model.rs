//! What a product must move and compute, and the memory that its case takes.

use spmv_core::product::Problem;
use spmv_core::{CsrView, Extent, RowStatistics, Scalar};
use spmv_report::records::{Amount, Work};

use crate::workload::{Case, Demand};
use crate::workloads::linear::Axes;

/// The factors of the memory bound measured peaks.
pub(super) fn demand(case: &Case<'_>, Extent { rows, cols, entries }: Extent) -> Demand {
    let Axes { k, precision, transpose, .. } = case.axes();
    let (value, is_cast): (f64, bool) = if precision == "f32" { (4.0, true) } else { (8.0, false) };
    let converting: usize = case.kernels.iter().filter(|kernel| kernel.info().family() != "cpu-csr").count();
    // The exact trial's values, the cast and the reference's transpose each take up to a copy, as do some plans.
    let copies: usize = 1 + usize::from(is_cast) + usize::from(transpose) + converting.min(3);
    // Each plan on the host may store the transpose, with the place of each entry in the original.
    let transposes: f64 =
        (usize::from(transpose) * case.kernels_on_host()) as f64 * ((value + 8.0) * entries + 4.0 * cols);
    let operands: f64 = 2.0 * (rows + cols) * k as f64 * value;
    let matrices: f64 = 12.0 * entries + 4.0 * rows + copies as f64 * ((value + 4.0) * entries + 8.0 * rows);
    // A plugin's host has the matrix and the operands again, and its plan may be another copy.
    let plugins: usize = case.kernels.iter().filter(|kernel| kernel.info().backend() == "plugin").count();
    let hosts: f64 = plugins as f64 * (2.0 * (value + 4.0) * entries + 8.0 * rows + operands);
    Demand {
        bytes: matrices + transposes + operands + hosts,
        seconds: (entries + rows) * (1.0 + k as f64 / 4.0) * 1e-9,
    }
}

/// The model is the CSR read once, X read once and Y written once.
pub(super) fn work<T: Scalar>(matrix: CsrView<'_, T>, problem: &Problem, beta: T) -> Work {
    let mut is_used: Vec<bool> = vec![false; matrix.cols()];
    matrix.columns().iter().for_each(|&column| is_used[column as usize] = true);
    let used_cols: usize = is_used.iter().filter(|&&is_used| is_used).count();
    let used_rows: usize = matrix.rows() - RowStatistics::of(matrix).empty_rows;
    // Unless beta is 1, all of Y is written.
    let (least_rows, least_cols): (usize, usize) = match (beta == T::ONE, problem.is_transposed()) {
        (true, _) => (used_rows, used_cols),
        (false, false) => (matrix.rows(), used_cols),
        (false, true) => (used_rows, matrix.cols()),
    };
    let [nnz, k, value, index]: [u64; 4] =
        [matrix.nnz(), problem.k(), size_of::<T>(), size_of::<u32>()].map(|count| count as u64);
    let bytes = |rows: usize, cols: usize| {
        nnz * (value + index) + (rows as u64 + 1) * index + (rows + cols) as u64 * k * value
    };
    Work {
        amount: Amount::Flop(2 * nnz * k),
        compulsory_bytes: bytes(matrix.rows(), matrix.cols()),
        touched_bytes: bytes(least_rows, least_cols),
    }
}
