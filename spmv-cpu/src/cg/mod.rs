//! Conjugate gradients for a symmetric positive definite `A x = b`, and their fused steps for other Krylov methods.
//!
//! ```
//! use spmv_cpu::cg::{self, Settings};
//!
//! let a = spmv_cpu::Csr::from_triplets(2, 2, [(0, 0, 2.0), (0, 1, 1.0), (1, 0, 1.0), (1, 1, 3.0)])?;
//! let mut x = [0.0; 2];
//! let outcome = cg::solve(&a, &[3.0, 4.0], &mut x, &Settings::default())?;
//! assert!(outcome.residual <= 1e-8);
//! # Ok::<(), spmv_cpu::Error>(())
//! ```

mod factor;
mod fused;
mod iteration;
#[cfg(feature = "mkl")]
mod mkl;
mod product;
mod reordered;
mod vectors;

pub use product::Product;
pub use spmv_core::cg::{Cause, Hooks, Outcome, Preconditioner, Settings};
use spmv_core::{CsrHandle, CsrView, Error, KernelInfo, Result, Scalar};
pub use vectors::Vectors;

use crate::{Executor, missing};

/// A way to run conjugate gradients on the CPU, in either precision.
pub type Kernel = spmv_core::cg::Kernel<Executor>;

/// Conjugate gradients that are ready to run on one matrix.
pub type Solver<'a, T> = spmv_core::cg::Solver<'a, Executor, T>;

const MKL_NAME: &str = "mkl-cg";

/// Solves `A x = b` on all cores, from the guess in `x`. See [`Solver::solve`] for the errors.
pub fn solve<'a, T: Scalar>(
    matrix: impl TryInto<CsrHandle<'a, T>, Error: Into<Error>>,
    b: &[T],
    x: &mut [T],
    settings: &Settings,
) -> Result<Outcome> {
    solver(matrix.try_into().map_err(Into::into)?.view(), settings)?.solve(b, x)
}

/// Prepares to solve for several right-hand sides, or with the caller's own preconditioner.
pub fn solver<'a, T: Scalar>(
    matrix: impl Into<CsrView<'a, T>>,
    settings: &Settings,
) -> Result<Solver<'a, T>> {
    fused::auto().prepare(matrix, settings, &Executor::default())
}

/// The kernels of this build, ours first.
pub fn kernels() -> Vec<Kernel> {
    let kernels = [fused::auto()].into_iter();
    #[cfg(feature = "mkl")]
    let kernels = kernels.chain([mkl::kernel()]);
    kernels.collect()
}

/// The kernel that `id` names, such as `cpu-cg-auto`.
pub fn kernel(id: &str) -> Result<Kernel> {
    KernelInfo::select_built(kernels(), &missing_kernels(), id)
}

/// The name of each kernel that this build leaves out, with the reason.
#[doc(hidden)]
pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    missing::kernels(&[(missing::MKL, &[MKL_NAME])])
}
