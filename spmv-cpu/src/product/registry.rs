//! Every CPU kernel, ours first.

use spmv_core::{KernelInfo, Result};

use super::{Kernel, auto, csr, grouped, interleaved, packed, rivals, scatter, sell, tiled};

/// The kernels of this build.
pub fn kernels() -> Vec<Kernel> {
    let ours = [
        auto::auto(),
        csr::row_split(),
        csr::nonzero_split(),
        csr::merge_path(),
        csr::dcsr(),
        sell::sell(),
        packed::packed(),
        grouped::grouped(),
        interleaved::interleaved(),
        tiled::tiled(),
        scatter::scatter(),
        scatter::symmetric(),
    ];
    ours.into_iter().chain(rivals::kernels()).collect()
}

/// The kernel that `id` names, such as `cpu-merge-path` or `cpu-merge-path:parts=8`.
pub fn kernel(id: &str) -> Result<Kernel> {
    KernelInfo::select_built(kernels(), &rivals::missing_kernels(), id)
}
