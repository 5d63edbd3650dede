//! A CUDA context with a stream on it, opened here or lent by the caller.

use std::any::Any;
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use cust::sys::{CUcontext, CUdevice, CUstream};
use spmv_core::{Error, Result};

use super::driver;
use super::pool::Pool;

/// `CU_STREAM_PER_THREAD`.
const STREAM_PER_THREAD: usize = 2;

/// Its fields are released in their order.
pub(super) struct Context {
    raw: CUcontext,
    pub(super) device: CUdevice,
    pub(super) stream: CUstream,
    pub(super) pool: Option<Pool>,
    /// Keeps the stream and the context alive, as far as that is ours to do.
    _owner: Box<dyn Any + Send + Sync>,
    pub(super) tag: Tag,
}

// SAFETY: the driver lets any thread use a context, a stream and a pool.
unsafe impl Send for Context {}
// SAFETY: as above, and the pointers themselves are never changed.
unsafe impl Sync for Context {}

/// A number that no other living [`Context`] has. Each slice carries that of its own.
pub(super) struct Tag(pub(super) u16);

static TAGS: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

impl Tag {
    fn new() -> Result<Self> {
        let mut taken = TAGS.lock().unwrap_or_else(PoisonError::into_inner);
        let free: Option<u16> = (0..=u16::MAX).find(|&tag| taken.insert(tag));
        free.map(Self).ok_or_else(|| Error::TooLarge("more than 65,536 GPU executors at once".into()))
    }
}

impl Drop for Tag {
    fn drop(&mut self) {
        TAGS.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.0);
    }
}

/// A retention of a device's primary context, and our stream there once it is made.
struct Opened {
    device: CUdevice,
    stream: CUstream,
}

// SAFETY: as for `Context`.
unsafe impl Send for Opened {}
// SAFETY: as above.
unsafe impl Sync for Opened {}

impl Drop for Opened {
    fn drop(&mut self) {
        // SAFETY: the stream and the retention are ours, and this comes after their last use.
        unsafe {
            if !self.stream.is_null() {
                let _ = driver::cuStreamDestroy_v2(self.stream);
            }
            let _ = driver::cuDevicePrimaryCtxRelease_v2(self.device);
        }
    }
}

impl Context {
    /// Opens the primary context of GPU `ordinal`, makes it current, and creates a stream.
    pub(super) fn open(ordinal: u32) -> Result<Self> {
        let (mut device, mut raw, mut stream): (CUdevice, CUcontext, CUstream) = (0, null_mut(), null_mut());
        driver::load()?;
        driver::cuInit(0).check("start")?;
        driver::cuDeviceGet(&mut device, ordinal.cast_signed()).check(&format!("find device {ordinal}"))?;
        driver::cuDevicePrimaryCtxRetain(&mut raw, device).check("open a context")?;
        let mut opened = Opened { device, stream };
        // SAFETY: the context has just been retained.
        unsafe { driver::cuCtxSetCurrent(raw) }.check("make the context current")?;
        // A blocking stream stays in order with other libraries' plain copies, which use the default one.
        driver::cuStreamCreate(&mut stream, 0).check("create a stream")?;
        opened.stream = stream;
        // SAFETY: `opened` keeps both alive.
        unsafe { Self::new(raw, stream, Box::new(opened)) }
    }

    /// # Safety
    /// The stream and its context outlive the result, by means of `owner` or otherwise.
    pub(super) unsafe fn of_stream(stream: CUstream, owner: Box<dyn Any + Send + Sync>) -> Result<Self> {
        if stream.addr() == STREAM_PER_THREAD {
            return Err(Error::InvalidArgument(
                "an executor has one stream for all threads; give the per-thread stream to `apply_on`".into(),
            ));
        }
        let mut raw: CUcontext = null_mut();
        driver::load()?;
        // SAFETY: the stream is live.
        unsafe { driver::cuStreamGetCtx(stream, &mut raw) }.check("find the stream's context")?;
        // SAFETY: the caller's condition.
        unsafe { Self::new(raw, stream, owner) }
    }

    /// # Safety
    /// As for [`of_stream`](Self::of_stream).
    unsafe fn new(raw: CUcontext, stream: CUstream, owner: Box<dyn Any + Send + Sync>) -> Result<Self> {
        let mut context = Self { raw, device: 0, stream, pool: None, _owner: owner, tag: Tag::new()? };
        let _current = context.enter()?;
        driver::cuCtxGetDevice(&mut context.device).check("find the context's device")?;
        context.pool = Pool::new(context.device)?;
        Ok(context)
    }

    pub(super) fn enter(&self) -> Result<Current> {
        // SAFETY: the context is live.
        unsafe { driver::cuCtxPushCurrent_v2(self.raw) }.check("make the context current")?;
        Ok(Current(PhantomData))
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the stream is live.
        unsafe { driver::cuStreamSynchronize(self.stream) }.check("finish the stream's work")
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // The stream may still have memory to give back to the pool.
        let _current = self.enter();
        let _ = self.synchronize();
        self.pool = None;
    }
}

/// Keeps a context current on this thread, and restores the one before.
pub(crate) struct Current(PhantomData<*const ()>);

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this pops what `enter` pushed on the same thread. It fails only if the driver has shut down.
        let _ = unsafe { driver::cuCtxPopCurrent_v2(&mut null_mut()) };
    }
}
