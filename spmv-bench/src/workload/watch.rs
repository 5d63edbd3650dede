//! Saying which kernel is at work, so that a crash or a hang falls on that kernel alone.

use crate::device::Device;
use crate::results::Rejection;

/// Whoever outlives a crash of this process.
pub(crate) trait Witness {
    /// Notes that a step is about to start, of one kernel or of none.
    fn attend(&self, kernel: Option<&str>);

    /// How this kernel ended an earlier attempt at the case, if it did.
    fn bar(&self, kernel: &str) -> Option<Rejection>;

    /// Ends the process, which can do no more work.
    fn give_up(&self, cause: &str) -> !;
}

/// Reports a case's steps to its witness, if it has one. No kernel is at work once it is dropped.
pub(crate) struct Watch<'a> {
    pub(super) device: &'a Device,
    pub(super) witness: Option<&'a dyn Witness>,
}

impl Watch<'_> {
    /// A kernel's first step, unless it is barred.
    pub(crate) fn start<V>(
        &self,
        kernel: &str,
        work: impl FnOnce() -> Result<V, Rejection>,
    ) -> Result<V, Rejection> {
        self.witness.and_then(|witness| witness.bar(kernel)).map_or_else(|| self.step(kernel, work), Err)
    }

    pub(crate) fn step<V, E>(&self, kernel: &str, work: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let Some(witness) = self.witness else { return work() };
        witness.attend(Some(kernel));
        // After some faults a CUDA context fails every call, which must not be blamed on the kernels that follow.
        work().inspect_err(|_| {
            if let Err(error) = self.device.check() {
                witness.give_up(&format!("left the device unusable: {error}"));
            }
        })
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.witness.inspect(|witness| witness.attend(None));
    }
}
