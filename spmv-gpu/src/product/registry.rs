//! The entries of the kernels in `names.rs`.

use spmv_core::{KernelInfo, Result};

use super::families::*;
use super::{Kernel, auto, cusparse};

macro_rules! registry {
    ($($name:literal => $entry:path,)*) => {
        /// The kernels of this build. cuSPARSE's also need its library when they are prepared.
        pub fn kernels() -> Vec<Kernel> {
            vec![$($entry($name)),*]
        }

        /// Whether the kernel is written here, and not by a vendor or in another crate.
        pub(crate) fn is_ours(kernel: &KernelInfo) -> bool {
            !kernel.is_rival() && [$($name),*].contains(&kernel.name())
        }
    };
}

include!("names.rs");

/// The kernel that `id` names, such as `gpu-csr-vector` or `gpu-csr-vector:lanes=8`.
pub fn kernel(id: &str) -> Result<Kernel> {
    KernelInfo::select(kernels(), id)
}

/// The name of each kernel that this build leaves out, with the reason.
#[doc(hidden)]
pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    Vec::new()
}
