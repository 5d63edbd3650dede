//! Conjugate gradients for a symmetric positive definite `A x = b`, and their fused steps for other Krylov methods.
//!
//! ```no_run
//! use spmv_gpu::cg::{self, Settings};
//!
//! let a = spmv_gpu::Csr::from_triplets(2, 2, [(0, 0, 2.0), (0, 1, 1.0), (1, 0, 1.0), (1, 1, 3.0)])?;
//! let gpu = spmv_gpu::Executor::open(0)?;
//! let (b, mut x) = (gpu.upload(&[3.0, 4.0])?, gpu.zeros(2)?);
//! let outcome = cg::solve(&gpu, &a, &b, &mut x, &Settings::default())?;
//! assert!(outcome.residual <= 1e-8);
//! # Ok::<(), spmv_gpu::Error>(())
//! ```

mod course;
mod cusparse;
mod factor;
mod fused;
mod iteration;
mod number;
mod passes;
mod preconditioning;
mod product;
mod vectors;

pub use number::Number;
pub use product::Product;
pub use spmv_core::cg::{Cause, Hooks, Outcome, Preconditioner, Settings};
use spmv_core::{Result, Scalar, backend};
pub use vectors::Vectors;

use crate::registry::registry;
use crate::{DeviceCsr, DeviceCsrView, DeviceSlice, Executor, IntoDeviceCsr};

/// A way to run conjugate gradients on the GPU, in either precision.
pub type Kernel = spmv_core::cg::Kernel<Executor>;

/// Conjugate gradients that are ready to run on one matrix. A solve has finished when it returns.
pub type Solver<'a, T> = spmv_core::cg::Solver<'a, Executor, T>;

type Setup<'s, 'a, T> = backend::Setup<'s, DeviceCsrView<'a, T>, Executor, Settings>;

include!("names.rs");

/// Solves `A x = b` from the guess in `x`. A matrix that is on the host is copied to the device. See [`Solver::solve`]
/// for the errors.
pub fn solve<'a, T: Scalar>(
    executor: &Executor,
    matrix: impl IntoDeviceCsr<'a, T>,
    b: &DeviceSlice<T>,
    x: &mut DeviceSlice<T>,
    settings: &Settings,
) -> Result<Outcome> {
    solver(executor, &matrix.into_device(executor)?, settings)?.solve(b, x)
}

/// Prepares to solve for several right-hand sides, or with the caller's own preconditioner.
pub fn solver<'a, T: Scalar>(
    executor: &Executor,
    matrix: &'a DeviceCsr<'_, T>,
    settings: &Settings,
) -> Result<Solver<'a, T>> {
    kernel("gpu-cg-auto")?.prepare(matrix.view(), settings, executor)
}
