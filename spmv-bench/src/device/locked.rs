//! Host memory locked in place, which the GPU writes several times as fast as pageable memory.

use std::ffi::c_void;

use spmv_gpu::cust::sys::{CUresult, cuMemHostRegister_v2, cuMemHostUnregister};

/// Keeps a range locked until it is dropped.
pub(crate) struct PageLock(*mut c_void);

impl PageLock {
    /// Nothing if the driver refuses, which costs only speed.
    ///
    /// # Safety
    /// `elements` must stay allocated, and the executor current on this thread, until the lock is dropped.
    pub(crate) unsafe fn new<T>(elements: &mut [T]) -> Option<Self> {
        let (start, bytes): (*mut c_void, usize) = (elements.as_mut_ptr().cast(), size_of_val(elements));
        // SAFETY: the range is the slice's, and the caller keeps it allocated.
        let status: CUresult = unsafe { cuMemHostRegister_v2(start, bytes, 0) };
        (status == CUresult::CUDA_SUCCESS).then(|| Self(start))
    }
}

impl Drop for PageLock {
    fn drop(&mut self) {
        // SAFETY: `new` registered this address.
        unsafe { cuMemHostUnregister(self.0) };
    }
}
