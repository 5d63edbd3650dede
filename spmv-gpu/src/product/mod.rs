//! `Y = alpha op(A) X + beta Y` on the GPU, under the contract of [`spmv_core::product`].

mod algorithm;
mod auto;
mod cusparse;
mod families;
mod registry;
mod shared;

pub use algorithm::Algorithm;
#[doc(hidden)]
pub use cusparse::require_library;
pub(crate) use families::{long_row::prepare as prepare_long_row, packed::DottedStencil};
pub(crate) use registry::NAMES;
pub use registry::{kernel, kernels, missing_kernels};
pub use shared::Permutation;
pub(crate) use shared::{DeviceRearranged, Pattern, gather, transpose};
use spmv_core::product::Problem;
use spmv_core::{Result, Scalar};

pub use crate::given::{Call, Setup};
use crate::{Executor, IntoDeviceCsr};

/// A way to multiply on the GPU, in either precision.
pub type Kernel = spmv_core::Kernel<Executor, Problem>;

/// A product that is ready to run. Dropping it waits for its work.
pub type Plan<'a, T> = spmv_core::Plan<'a, Executor, T, Problem>;

/// Prepares a kernel; see [`spmv_core::Prepare`].
pub type Prepare<T> = spmv_core::Prepare<Executor, T, Problem>;

/// Prepares `y = A x` with the kernel that suits `matrix`. One that is on the host is copied to the device.
///
/// ```no_run
/// let a = spmv_gpu::Csr::from_triplets(2, 2, [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
/// let gpu = spmv_gpu::Executor::open(0)?;
/// let (x, mut y) = (gpu.upload(&[1.0, 1.0])?, gpu.zeros(2)?);
/// spmv_gpu::plan(&gpu, &a)?.mul(&x, &mut y)?;
/// assert_eq!(gpu.to_vec(&y)?, [3.0, 3.0]);
/// # Ok::<(), spmv_gpu::Error>(())
/// ```
pub fn plan<'a, T: Scalar>(executor: &Executor, matrix: impl IntoDeviceCsr<'a, T>) -> Result<Plan<'a, T>> {
    plan_for(executor, matrix, &Problem::new(1))
}

/// The same for any problem: several columns, the transpose, or another number of calls.
pub fn plan_for<'a, T: Scalar>(
    executor: &Executor,
    matrix: impl IntoDeviceCsr<'a, T>,
    problem: &Problem,
) -> Result<Plan<'a, T>> {
    kernel("gpu-auto")?.prepare(matrix.into_device(executor)?, problem, executor)
}
