//! `Y = alpha op(A) X + beta Y` on the GPU, under the contract of [`spmv_core::product`].

#[cfg(feature = "cuda")]
mod arguments;
#[cfg(feature = "cuda")]
mod csr;
#[cfg(feature = "cuda")]
mod cusparse;
#[cfg(feature = "cuda")]
mod kernel;
#[cfg(feature = "cuda")]
mod merge_path;
#[cfg(feature = "cuda")]
mod plan;
mod registry;
#[cfg(feature = "cuda")]
mod row_major;

#[cfg(feature = "cuda")]
pub(crate) use cusparse::Cusparse;
pub use registry::missing_kernels;
#[cfg(feature = "cuda")]
pub use {
    kernel::{Algorithm, Call, Kernel, Prepare, Setup},
    plan::Plan,
    registry::{kernel, kernels},
};
