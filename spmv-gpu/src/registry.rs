//! What each operation makes of the list in its `names.rs`.

macro_rules! registry {
    ($($name:literal => $entry:path,)*) => {
        #[allow(dead_code, reason = "only operations that have plans ask for it")]
        pub(crate) const NAMES: &[&str] = &[$($name),*];

        /// The kernels of this build, ours first. cuSPARSE's also need its library when they are prepared.
        pub fn kernels() -> Vec<Kernel> {
            vec![$($entry($name)),*]
        }

        /// The kernel that `id` names: a name that `spmv list` shows, and perhaps parameters, as in `NAME:lanes=8`.
        pub fn kernel(id: &str) -> spmv_core::Result<Kernel> {
            // `auto` calls this within its set-up, so only an error's hint pays for every entry.
            let entries: Vec<Kernel> = match id.split(':').next() {
                $(Some($name) => vec![$entry($name)],)*
                _ => kernels(),
            };
            spmv_core::KernelInfo::select(entries, id)
        }

        /// The name of each kernel that this build leaves out, with the reason.
        #[doc(hidden)]
        pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
            Vec::new()
        }
    };
}
pub(crate) use registry;
