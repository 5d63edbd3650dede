//! A pool of device memory that is taken and given back in a stream's order, without waiting for the device.

use std::ffi::c_int;
use std::ptr::null_mut;

use cust::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
use cust::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
use cust::sys::{
    CUdevice, CUdeviceptr, CUmemAllocationHandleType, CUmemAllocationType, CUmemLocation, CUmemLocationType,
    CUmemPoolProps, CUmemoryPool, CUstream,
};
use spmv_core::Result;

use super::driver;

/// The pool shrinks to one part in this many of the device's memory, as far as it is unused.
const KEPT_SHARE: usize = 16;

pub(super) struct Pool {
    raw: CUmemoryPool,
    kept_bytes: usize,
}

impl Pool {
    /// `None` if the device has no pools.
    pub(super) fn new(device: CUdevice) -> Result<Option<Self>> {
        let (mut has_pools, mut total, mut raw): (c_int, usize, CUmemoryPool) = (0, 0, null_mut());
        driver::cuDeviceGetAttribute(&mut has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device)
            .check("describe the device")?;
        if has_pools == 0 {
            return Ok(None);
        }
        driver::cuDeviceTotalMem_v2(&mut total, device).check("describe the device")?;
        let properties = CUmemPoolProps {
            allocType: CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: CUmemLocation { type_: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, id: device },
            win32SecurityAttributes: null_mut(),
            reserved: [0; 64],
        };
        // SAFETY: the properties hold no pointer.
        unsafe { driver::cuMemPoolCreate(&mut raw, &properties) }.check("create a memory pool")?;
        let pool = Self { raw, kept_bytes: total / KEPT_SHARE };
        // SAFETY: the pool is live, and the attribute has 64 bits.
        unsafe {
            driver::cuMemPoolSetAttribute(
                raw,
                CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                &mut (pool.kept_bytes as u64),
            )
        }
        .check("size a memory pool")?;
        Ok(Some(pool))
    }

    /// Whether it would keep so much for the next allocation.
    pub(super) fn suits(&self, bytes: usize) -> bool {
        bytes <= self.kept_bytes
    }

    /// # Safety
    /// The stream is live.
    pub(super) unsafe fn take(&self, bytes: usize, stream: CUstream) -> Result<CUdeviceptr> {
        let mut address: CUdeviceptr = 0;
        // SAFETY: the pool is live, and so is the stream.
        unsafe { driver::cuMemAllocFromPoolAsync(&mut address, bytes, self.raw, stream) }
            .check("allocate from its pool")
            .map(|()| address)
    }

    /// Gives back to the device what is known to be unused.
    pub(super) fn trim(&self) -> Result<()> {
        // SAFETY: the pool is live.
        unsafe { driver::cuMemPoolTrimTo(self.raw, 0) }.check("trim a memory pool")
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the pool is live, and this is its last use.
        let _ = unsafe { driver::cuMemPoolDestroy(self.raw) };
    }
}
