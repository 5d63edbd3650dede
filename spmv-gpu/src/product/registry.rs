//! Every GPU kernel, ours first.

#[cfg(feature = "cuda")]
use super::{Kernel, csr, cusparse, merge_path};

/// Keeps the names apart from the entries, so that a build without CUDA can say what it lacks.
macro_rules! registry {
    ($($name:literal => $entry:path,)*) => {
        /// The kernels of this build. cuSPARSE's also need its library when they are prepared.
        #[cfg(feature = "cuda")]
        pub fn kernels() -> Vec<Kernel> {
            vec![$($entry($name)),*]
        }

        const NAMES: &[&str] = &[$($name),*];
    };
}

registry! {
    "gpu-csr-scalar" => csr::scalar,
    "gpu-csr-vector" => csr::vector,
    "gpu-merge-path" => merge_path::merge_path,
    "cusparse-csr-alg1" => cusparse::csr::<1>,
    "cusparse-csr-alg2" => cusparse::csr::<2>,
    "cusparse-csr-alg3" => cusparse::csr::<3>,
}

/// The name of each kernel that this build leaves out, with the reason.
pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    let names = if cfg!(feature = "cuda") { &[] } else { NAMES };
    names.iter().map(|&name| (name, "built without the feature `cuda`")).collect()
}

/// The kernel that `id` names, such as `gpu-csr-vector` or `gpu-csr-vector:lanes=8`.
#[cfg(feature = "cuda")]
pub fn kernel(id: &str) -> spmv_core::Result<Kernel> {
    spmv_core::KernelInfo::select(kernels(), id)
}
