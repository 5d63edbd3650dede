//! `Y = alpha op(A) X + beta Y` on the CPU, under the contract of [`spmv_core::product`].

mod auto;
mod cache;
mod clusters;
mod csr;
mod grouped;
mod interleaved;
mod operands;
mod output;
mod packed;
mod parts;
mod registry;
mod repeats;
mod rivals;
mod scatter;
mod sell;
mod tiled;

pub(crate) use auto::{auto, gains_by_symmetry, is_scattered, miss_rate};
pub use registry::{kernel, kernels};
pub use rivals::{PINNED_MKL, missing_kernels, mkl_version};
use spmv_core::product::Problem;
use spmv_core::{CsrHandle, Error, Result, Scalar};

use crate::Executor;
pub use crate::algorithm::{Algorithm, Call, Setup};

/// A way to multiply on the CPU, in either precision.
pub type Kernel = spmv_core::Kernel<Executor, Problem>;

/// A product that is ready to run.
pub type Plan<'a, T> = spmv_core::Plan<'a, Executor, T, Problem>;

/// Prepares a kernel; see [`spmv_core::Prepare`].
pub type Prepare<T> = spmv_core::Prepare<Executor, T, Problem>;

/// Prepares `y = A x` with the kernel that suits `matrix`, on all cores.
pub fn plan<'a, T: Scalar>(
    matrix: impl TryInto<CsrHandle<'a, T>, Error: Into<Error>>,
) -> Result<Plan<'a, T>> {
    plan_for(matrix, &Problem::new(1))
}

/// The same for any problem: several columns, the transpose, or another number of calls.
pub fn plan_for<'a, T: Scalar>(
    matrix: impl TryInto<CsrHandle<'a, T>, Error: Into<Error>>,
    problem: &Problem,
) -> Result<Plan<'a, T>> {
    auto().prepare(matrix, problem, &Executor::default())
}
