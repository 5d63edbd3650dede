//! `Y = alpha inv(op(T)) X + beta Y` on the CPU, under the contract of [`spmv_core::triangular`].
//!
//! All our kernels subtract a row's terms in one order, from the farthest to the nearest, and then multiply by the
//! reciprocal of the diagonal. So they all give the same bits, on any threads and processor.
//!
//! ```
//! use spmv_cpu::triangular::{self, Triangle};
//!
//! let a = spmv_cpu::Csr::from_triplets(2, 2, [(0, 0, 2.0), (0, 1, 9.0), (1, 0, 1.0), (1, 1, 4.0)])?;
//! let mut x = [0.0; 2];
//! triangular::plan(&a, Triangle::Lower)?.mul(&[2.0, 9.0], &mut x)?;
//! assert_eq!(x, [1.0, 2.0]);
//! # Ok::<(), spmv_cpu::Error>(())
//! ```

mod format;
mod registry;
mod relay;
pub(crate) mod rivals;
mod schedule;
mod scheduled;
mod serial;
mod substitute;
mod sweep;

pub use registry::{kernel, kernels, missing_kernels};
pub(crate) use schedule::{Schedule, Waiting};
pub(crate) use scheduled::Scheduled;
pub use spmv_core::triangular::{Problem, Triangle};
use spmv_core::{CsrHandle, Error, Result, Scalar};
pub(crate) use sweep::Sweep;

use crate::Executor;

/// A way to solve with a triangle on the CPU, in either precision.
pub type Kernel = spmv_core::Kernel<Executor, Problem>;

/// A triangular solve that is ready to run. Its `mul` multiplies by the inverse.
pub type Plan<'a, T> = spmv_core::Plan<'a, Executor, T, Problem>;

type Setup<'a, T> = crate::algorithm::Setup<'a, T, Problem>;

/// Prepares to solve with one triangle of `matrix`, on all cores.
pub fn plan<'a, T: Scalar>(
    matrix: impl TryInto<CsrHandle<'a, T>, Error: Into<Error>>,
    triangle: Triangle,
) -> Result<Plan<'a, T>> {
    plan_for(matrix, &Problem::new(triangle))
}

/// The same for any problem: the transpose, a unit diagonal, several right-hand sides, or another number of calls.
pub fn plan_for<'a, T: Scalar>(
    matrix: impl TryInto<CsrHandle<'a, T>, Error: Into<Error>>,
    problem: &Problem,
) -> Result<Plan<'a, T>> {
    registry::auto().prepare(matrix, problem, &Executor::default())
}
