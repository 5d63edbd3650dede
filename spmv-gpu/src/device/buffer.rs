//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use cust::sys::CUdeviceptr;
use spmv_core::{Error, Result};

use super::context::Context;
use super::slice::MOST_ELEMENTS;
use super::{DeviceSlice, driver};

/// An allocation on the device, made by [`Executor::upload`](crate::Executor::upload) or
/// [`zeros`](crate::Executor::zeros). It keeps its context alive, and can be dropped at any time: its memory is freed
/// after the work that is on the executor's stream.
pub struct DeviceBuffer<E> {
    /// 0 if it has no bytes.
    address: CUdeviceptr,
    len: usize,
    origin: Origin,
    context: Arc<Context>,
    element: PhantomData<E>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// Takes microseconds, once the pool has grown.
    Pool,
    /// An ordinary allocation, which any other library can take.
    Device,
}

impl<E> DeviceBuffer<E> {
    /// With undefined contents. It comes from the device if the pool cannot give it.
    pub(super) fn new(context: &Arc<Context>, len: usize, wanted: Origin) -> Result<Self> {
        if len > MOST_ELEMENTS {
            return Err(Error::OutOfMemory(format!("the GPU cannot allocate {len} elements")));
        }
        let (address, origin): (CUdeviceptr, Origin) = match len.saturating_mul(size_of::<E>()) {
            0 => (0, wanted),
            bytes => allocate(context, bytes, wanted)?,
        };
        Ok(Self { address, len, origin, context: context.clone(), element: PhantomData })
    }

    /// All elements.
    pub fn as_slice(&self) -> &DeviceSlice<E> {
        self
    }
}

fn allocate(context: &Context, bytes: usize, wanted: Origin) -> Result<(CUdeviceptr, Origin)> {
    let _current = context.enter()?;
    if let Some(pool) = context.pool.as_ref().filter(|pool| wanted == Origin::Pool && pool.suits(bytes)) {
        // SAFETY: the context keeps its stream alive.
        match unsafe { pool.take(bytes, context.stream) } {
            Err(Error::OutOfMemory(_)) => {}
            outcome => return outcome.map(|address| (address, Origin::Pool)),
        }
    }
    let from_device = || {
        let mut address: CUdeviceptr = 0;
        driver::cuMemAlloc_v2(&mut address, bytes).check(&format!("allocate {bytes} bytes"))?;
        Ok((address, Origin::Device))
    };
    match (from_device(), &context.pool) {
        (Err(Error::OutOfMemory(_)), Some(pool)) => {
            context.synchronize()?;
            pool.trim()?;
            from_device()
        }
        (outcome, _) => outcome,
    }
}

impl<E> Deref for DeviceBuffer<E> {
    type Target = DeviceSlice<E>;

    fn deref(&self) -> &DeviceSlice<E> {
        // SAFETY: the allocation is this buffer's alone.
        unsafe { DeviceSlice::at(self.context.tag.0, self.address, self.len) }
    }
}

impl<E> DerefMut for DeviceBuffer<E> {
    fn deref_mut(&mut self) -> &mut DeviceSlice<E> {
        // SAFETY: the allocation is this buffer's alone.
        unsafe { DeviceSlice::at_mut(self.context.tag.0, self.address, self.len) }
    }
}

impl<E> Drop for DeviceBuffer<E> {
    fn drop(&mut self) {
        if self.address == 0 {
            return;
        }
        let _current = self.context.enter();
        // SAFETY: only the context's stream uses the allocation, and both ways come after its work. A failure of that
        // work stays on the stream for its next user to find.
        let _ = unsafe {
            match self.origin {
                Origin::Pool => driver::cuMemFreeAsync(self.address, self.context.stream),
                Origin::Device => {
                    let _ = self.context.synchronize();
                    driver::cuMemFree_v2(self.address)
                }
            }
        };
    }
}

impl<E> fmt::Debug for DeviceBuffer<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(formatter)
    }
}
