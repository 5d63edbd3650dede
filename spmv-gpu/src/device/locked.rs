//! Host memory locked in place, which the GPU writes several times as fast as pageable memory.

use std::ffi::c_void;

use super::{Executor, driver};

/// Keeps a range of the host's memory locked until it is dropped.
#[derive(Debug)]
pub struct PageLock {
    start: *mut c_void,
    executor: Executor,
}

// SAFETY: the pointer only names the range to the driver, which lets any thread unlock it.
unsafe impl Send for PageLock {}

impl PageLock {
    /// Nothing if the driver refuses, which costs only speed.
    ///
    /// # Safety
    /// `elements` stays allocated until the lock is dropped.
    pub unsafe fn new<E>(executor: &Executor, elements: &mut [E]) -> Option<Self> {
        let (_current, start): (_, *mut c_void) = (executor.enter().ok()?, elements.as_mut_ptr().cast());
        // SAFETY: the range is the slice's, and the caller keeps it allocated.
        unsafe { driver::cuMemHostRegister_v2(start, size_of_val(elements), 0) }.check("lock memory").ok()?;
        Some(Self { start, executor: executor.clone() })
    }
}

impl Drop for PageLock {
    fn drop(&mut self) {
        let _current = self.executor.enter();
        // SAFETY: `new` registered this address.
        let _ = unsafe { driver::cuMemHostUnregister(self.start) };
    }
}
