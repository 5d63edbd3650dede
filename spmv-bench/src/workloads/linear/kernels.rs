//! Lists an operation's kernels.

/// Those of the registry with this name in each backend of this build.
macro_rules! kernels_of {
    ($registry:ident) => {{
        let kernels =
            spmv_cpu::$registry::kernels().into_iter().map(|kernel| Kernel::new($crate::device::CPU, kernel));
        #[cfg(feature = "cuda")]
        let kernels = kernels.chain(
            spmv_gpu::$registry::kernels().into_iter().map(|kernel| Kernel::new($crate::device::GPU, kernel)),
        );
        kernels.collect()
    }};
}
pub(in crate::workloads) use kernels_of;
