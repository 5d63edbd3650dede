//! A graph's CSR pattern on the GPU, kept up to date under the contract of [`spmv_core::graph`].
//!
//! Edges and the pattern stay on the device. A call waits for the stream, to learn the new number of edges.

mod baseline;
mod merge;
mod own;
mod rebuild;
mod sorter;
mod storage;

use spmv_core::{KernelInfo, Result};

use crate::Executor;

/// One way to keep a graph on the GPU.
pub type Kernel = spmv_core::graph::Kernel<Executor>;

/// A set of edges as a CSR pattern on the device.
pub type Graph = spmv_core::graph::Graph<Executor>;

type Laps = spmv_core::graph::Laps<Executor>;

macro_rules! registry {
    ($($name:literal => $entry:path,)*) => {
        /// The kernels of this build. `cusparse-rebuild` also needs cuSPARSE when it is prepared.
        pub fn kernels() -> Vec<Kernel> {
            vec![$($entry($name)),*]
        }
    };
}

include!("names.rs");

/// The kernel that `id` names, such as `gpu-merge`.
pub fn kernel(id: &str) -> Result<Kernel> {
    KernelInfo::select(kernels(), id)
}

/// The name of each kernel that this build leaves out, with the reason.
#[doc(hidden)]
pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    Vec::new()
}
