//! Proposes the kernels that a matrix's structure makes worth trying.

use spmv_core::{Candidates, KernelInfo, Layout, Result, Scalar, Unsupported};

use super::families::packed::useful_bands;
use super::{Kernel, Problem, Setup, kernel};
use crate::Executor;
use crate::format::RowOffsets;

/// It needs next to no set-up or memory, and has no bad case.
const PLAIN: &str = "gpu-merge-path";
/// A conversion and its trial cost some hundred products, of which a better kernel saves a third.
const LEAST_CALLS_TO_TRY: usize = 1000;
/// Below this many entries a product takes little longer than its launches, and plainer kernels may win.
const SMALL: usize = 4_000_000;
/// A kernel that gives each row to a few lanes waits for its longest row: at most this share of the entries...
const LONG_ROW_SHARE: usize = 4096;
/// ...or this many.
const SHORT_ROW: usize = 2048;
/// A packed slice leaves lanes idle if rows differ, as they do once the longest is this many times the mean.
const RAGGED: usize = 2;
/// The mean uses of a column from which counting them is cheap beside packing the matrix.
const REUSE: usize = 8;
/// With fewer entries, gathering the hot elements takes longer than they can save.
const LEAST_FOR_HOT: usize = 1_000_000;

pub(super) fn auto(name: &'static str) -> Kernel {
    Kernel::chooser(KernelInfo::new(name, "picks one of our kernels for the matrix"), propose, propose)
}

fn propose<T: Scalar>(setup: Setup<'_, T>) -> Result<Candidates<Executor, T, Problem>> {
    // `gpu-scatter` would need no copy, but its bits vary.
    if setup.problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let is_worth_trying: bool =
        setup.problem.expected_calls() >= LEAST_CALLS_TO_TRY && setup.matrix.nnz() > 0;
    let (ids, beta): (Vec<&str>, T) =
        if is_worth_trying { worth_trying(setup)? } else { (Vec::new(), T::ZERO) };
    let kernels: Vec<Kernel> = ids.into_iter().map(kernel).collect::<Result<_>>()?;
    Ok(Candidates { kernels, fallback: kernel(PLAIN)?, most_bytes: usize::MAX, beta })
}

/// The ids, the likeliest first, and the beta to try them with.
fn worth_trying<T: Scalar>(setup: Setup<'_, T>) -> Result<(Vec<&'static str>, T)> {
    let Setup { matrix, problem, .. } = setup;
    let offsets: Vec<u32> = matrix.host_offsets()?;
    let is_hollow: bool = RowOffsets(&offsets).is_hollow();
    let is_small: bool = matrix.nnz() < SMALL;
    let longest: usize = RowOffsets(&offsets).longest();
    let is_even: bool = longest <= SHORT_ROW.max(matrix.nnz() / LONG_ROW_SHARE);
    let is_ragged: bool = longest > RAGGED * matrix.nnz() / matrix.rows();
    let is_strided: bool =
        problem.operand_shapes(matrix.rows(), matrix.cols())?.0.layout() == Layout::ColumnMajor;
    let conditional: &[(&str, bool)] = if problem.k() == 1 {
        &[
            ("gpu-packed", true),
            ("gpu-packed:depth=32", !is_small && longest > 32),
            ("gpu-packed:batch=8", is_small),
            ("gpu-packed:batch=3", is_small),
            ("gpu-packed-bands", useful_bands(setup)? > 1),
            ("gpu-packed-hot", matrix.nnz() >= LEAST_FOR_HOT.max(REUSE * matrix.cols())),
            ("gpu-segmented", !is_small && is_ragged),
            ("gpu-row-bins:depth=4", is_small),
            ("gpu-long-row", is_small || is_hollow),
            ("gpu-csr-vector", is_small && is_even),
            (PLAIN, is_small),
        ]
    } else {
        // The first few cut no row, or only a very long one, and so spare a small matrix the second launch.
        &[
            ("gpu-row-bins-strided", is_strided),
            ("gpu-row-bins-strided:depth=4,columns=4", is_strided && is_small),
            ("gpu-row-bins-strided:depth=8,columns=4", is_strided && is_small),
            ("gpu-row-bins", is_small),
            ("gpu-row-bins:depth=4,lanes=8", is_small),
            ("gpu-row-bins:depth=32,warps=4", is_small),
            ("gpu-row-bins:warps=16", is_small && longest > 32),
            ("gpu-row-bins:warps=16,lanes=8", is_small && longest > 256 && problem.k() > 16),
            ("gpu-tensor:piece=1024,tiles=2", is_small),
            ("gpu-tensor", true),
            ("gpu-row-split", is_even),
            (PLAIN, true),
            ("gpu-nonzero-split", true),
        ]
    };
    let ids: Vec<&str> = conditional.iter().filter(|(_, suits)| *suits).map(|(id, _)| *id).collect();
    Ok((ids, if is_hollow { T::ONE } else { T::ZERO }))
}
