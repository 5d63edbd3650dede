//! Intel MKL and its OpenMP runtime, as far as any use of them needs.

pub(crate) mod ffi;
mod handle;
pub(crate) mod memory;

pub(crate) use handle::{Cost, Handle, hinted};

/// Starts the runtimes. They count the cores of the first thread that calls them, and on a pinned one
/// would take the machine for oversubscribed, so this runs before a pool is pinned.
pub(crate) fn initialize() {
    memory::use_huge_pages();
    ffi::omp_get_num_procs();
    ffi::MKL_Get_Max_Threads();
}
