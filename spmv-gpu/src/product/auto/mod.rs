//! Picks a kernel by a model of the matrix and of the expected calls. Nothing is timed, so the same matrix, problem and
//! kind of device always give the same kernel, and so the same bits.

mod model;

use model::Model;
use spmv_core::{Candidates, KernelInfo, Result, Scalar, Unsupported};

use super::families::packed::useful_bands;
use super::shared::Survey;
use super::{Kernel, Problem, Setup, kernel};
use crate::Executor;

/// It needs next to no set-up or memory, and has no bad case.
const PLAIN: &str = "gpu-merge-path";

pub(super) fn auto(name: &'static str) -> Kernel {
    Kernel::chooser(KernelInfo::new(name, "picks one of our kernels for the matrix"), propose, propose)
}

fn propose<T: Scalar>(setup: Setup<'_, T>) -> Result<Candidates<Executor, T, Problem>> {
    let Setup { matrix, problem, executor, .. } = setup;
    // `gpu-scatter` would need no copy, but its bits vary.
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let model: Model = Model {
        rows: matrix.rows() as f64,
        cols: matrix.cols() as f64,
        entries: matrix.nnz() as f64,
        element_bytes: size_of::<T>() as f64,
        problem: *problem,
        bands: useful_bands(setup)?,
    };
    let id: &str = if matrix.nnz() == 0 { PLAIN } else { model.choose(|| Survey::of(executor, matrix))? };
    Ok(Candidates {
        kernels: vec![kernel(id)?],
        fallback: kernel(PLAIN)?,
        most_bytes: usize::MAX,
        beta: T::ZERO,
    })
}
