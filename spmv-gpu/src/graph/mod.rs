//! A graph's CSR pattern on the GPU, kept up to date under the contract of [`spmv_core::graph`].
//!
//! Edges and the pattern stay on the device. A call waits for the stream, to learn the new number of edges.

#[cfg(feature = "cuda")]
mod baseline;
#[cfg(feature = "cuda")]
mod cub;
#[cfg(feature = "cuda")]
mod kernel;
#[cfg(feature = "cuda")]
mod laps;
#[cfg(feature = "cuda")]
mod merge;
#[cfg(feature = "cuda")]
mod own;
#[cfg(feature = "cuda")]
mod rebuild;
#[cfg(feature = "cuda")]
mod sorter;
#[cfg(feature = "cuda")]
mod storage;

#[cfg(feature = "cuda")]
pub use kernel::{Graph, Kernel};

const NAMES: [&str; 3] = ["gpu-rebuild", "gpu-merge", "cusparse-rebuild"];

/// The kernels of this build. `cusparse-rebuild` also needs cuSPARSE when it is prepared.
#[cfg(feature = "cuda")]
pub fn kernels() -> Vec<Kernel> {
    let entries: [fn(&'static str) -> Kernel; 3] = [own::rebuild, own::merge, baseline::rebuild];
    entries.into_iter().zip(NAMES).map(|(entry, name)| entry(name)).collect()
}

/// The kernel that `id` names, such as `gpu-merge`.
#[cfg(feature = "cuda")]
pub fn kernel(id: &str) -> spmv_core::Result<Kernel> {
    spmv_core::KernelInfo::select(kernels(), id)
}

/// The name of each kernel that this build leaves out, with the reason.
#[doc(hidden)]
pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    crate::missing(&NAMES)
}
