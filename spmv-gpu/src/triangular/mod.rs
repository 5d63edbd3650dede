//! `Y = alpha inv(op(T)) X + beta Y` on the GPU, under the contract of [`spmv_core::triangular`].
//!
//! ```no_run
//! use spmv_gpu::triangular::{self, Triangle};
//!
//! let a = spmv_gpu::Csr::from_triplets(2, 2, [(0, 0, 2.0), (0, 1, 9.0), (1, 0, 1.0), (1, 1, 4.0)])?;
//! let gpu = spmv_gpu::Executor::open(0)?;
//! let (b, mut x) = (gpu.upload(&[2.0, 9.0])?, gpu.zeros(2)?);
//! triangular::plan(&gpu, &a, Triangle::Lower)?.mul(&b, &mut x)?;
//! assert_eq!(gpu.to_vec(&x)?, [1.0, 2.0]);
//! # Ok::<(), spmv_gpu::Error>(())
//! ```

mod blocks;
mod cusparse;
mod depths;
mod levels;
mod operands;
mod side;
mod sync_free;

pub(crate) use depths::Depths;
pub(crate) use side::{RawSide, Side};
pub use spmv_core::triangular::{Problem, Triangle};
use spmv_core::{Candidates, KernelInfo, Result, Scalar, Unsupported};

use crate::registry::registry;
use crate::{Executor, IntoDeviceCsr};

/// A way to solve with a triangle on the GPU, in either precision.
pub type Kernel = spmv_core::Kernel<Executor, Problem>;

/// A triangular solve that is ready to run. Its `mul` multiplies by the inverse.
pub type Plan<'a, T> = spmv_core::Plan<'a, Executor, T, Problem>;

type Setup<'a, T> = crate::product::Setup<'a, T, Problem>;

include!("names.rs");

/// Prepares to solve with one triangle of `matrix`. One that is on the host is copied to the device.
pub fn plan<'a, T: Scalar>(
    executor: &Executor,
    matrix: impl IntoDeviceCsr<'a, T>,
    triangle: Triangle,
) -> Result<Plan<'a, T>> {
    plan_for(executor, matrix, &Problem::new(triangle))
}

/// The same for any problem: the transpose, a unit diagonal, or several right-hand sides.
pub fn plan_for<'a, T: Scalar>(
    executor: &Executor,
    matrix: impl IntoDeviceCsr<'a, T>,
    problem: &Problem,
) -> Result<Plan<'a, T>> {
    kernel("gpu-triangular-auto")?.prepare(matrix.into_device(executor)?, problem, executor)
}

fn auto(name: &'static str) -> Kernel {
    Kernel::chooser(KernelInfo::new(name, "sync-free, or level sets if memory is short"), propose, propose)
}

fn propose<T: Scalar>(Setup { problem, .. }: Setup<'_, T>) -> Result<Candidates<Executor, T, Problem>> {
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    Ok(Candidates {
        kernels: vec![kernel("gpu-triangular-sync-free")?],
        fallback: kernel("gpu-triangular-levels")?,
        most_bytes: usize::MAX,
        beta: T::ZERO,
    })
}

/// The triangle that one of our kernels solves with. For a transposed problem, it asks for a transposed copy.
fn stored_side<T: Scalar>(Setup { matrix, problem, executor, .. }: Setup<'_, T>) -> Result<Side<'_, T>> {
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    Side::new(matrix, problem, executor)
}
