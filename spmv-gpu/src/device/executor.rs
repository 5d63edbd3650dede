//! A CUDA context and a stream on it.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use cust::context::{Context, CurrentContext};
use cust::device::Device;
use cust::event::{Event, EventFlags};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use cust::sys;
use spmv_core::{Error, Result};

use super::status::Check;
use crate::product::Cusparse;

/// Where GPU kernels run: one stream, and the modules loaded in its context. Clones share them.
///
/// Every method works from any thread, whatever context is current there.
#[derive(Clone)]
pub struct Executor(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub(super) modules: Mutex<HashMap<&'static str, Module>>,
    cusparse: OnceLock<Result<Cusparse, String>>,
    stream: Arc<Stream>,
    context: RawContext,
    /// Keeps the primary context alive if we opened it. Last, so that it outlives the rest.
    _primary: Option<Context>,
}

/// A point in a stream's work.
pub(crate) struct Mark(Event);

#[derive(Clone, Copy)]
struct RawContext(sys::CUcontext);

// SAFETY: the driver lets any thread use a context.
unsafe impl Send for RawContext {}
// SAFETY: as above, and the pointer itself is never changed.
unsafe impl Sync for RawContext {}

impl Executor {
    /// Opens the primary context of GPU `ordinal`, makes it current, and creates a stream. A machine
    /// without that GPU gives [`Error::Unavailable`].
    pub fn open(ordinal: u32) -> Result<Self> {
        // SAFETY: the call takes no pointer, and 0 is its only valid argument.
        let device = unsafe { sys::cuInit(0) }
            .check("start")
            .and_then(|()| Device::get_device(ordinal).check(&format!("find device {ordinal}")))
            .map_err(|error| Error::Unavailable(format!("no usable GPU ({error})")))?;
        let context = Context::new(device).check("open a context")?;
        // A blocking stream stays in order with cust's own copies, which use the default one.
        let stream = Stream::new(StreamFlags::DEFAULT, None).check("create a stream")?;
        Self::new(Arc::new(stream), Some(context))
    }

    /// Works on the caller's stream and in its context.
    ///
    /// # Safety
    /// That context outlives the executor, its clones, and all that is made with them.
    pub unsafe fn from_stream(stream: Arc<Stream>) -> Result<Self> {
        Self::new(stream, None)
    }

    fn new(stream: Arc<Stream>, primary: Option<Context>) -> Result<Self> {
        let mut context = RawContext(null_mut());
        // SAFETY: the stream is live, and the pointer is valid for the answer.
        unsafe { sys::cuStreamGetCtx(stream.as_inner(), &mut context.0) }
            .check("find the stream's context")?;
        Ok(Self(Arc::new(Shared {
            modules: Mutex::default(),
            cusparse: OnceLock::new(),
            stream,
            context,
            _primary: primary,
        })))
    }

    /// The stream that all work goes to.
    pub fn stream(&self) -> &Stream {
        &self.0.stream
    }

    /// Waits for the stream, and reports any failure of the work on it.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.enter()?;
        self.stream().synchronize().check("finish the stream's work")
    }

    /// The time between two events on the stream, around whatever `work` puts on it. Waits for the second.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let _current = self.enter()?;
        let start: Mark = self.mark()?;
        work()?;
        self.between(&start, &self.mark()?)
    }

    /// Puts an event on the stream.
    pub(crate) fn mark(&self) -> Result<Mark> {
        let _current = self.enter()?;
        let event: Event = Event::new(EventFlags::DEFAULT).check("create an event")?;
        event.record(self.stream()).check("record an event").map(|()| Mark(event))
    }

    /// Waits for `end`.
    pub(crate) fn between(&self, Mark(start): &Mark, Mark(end): &Mark) -> Result<Duration> {
        let _current = self.enter()?;
        end.synchronize().check("finish the timed work")?;
        let milliseconds = end.elapsed_time_f32(start).check("read the events")?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds) / 1e3))
    }

    /// The GPU's model.
    pub fn device_name(&self) -> Result<String> {
        self.device()?.name().check("name the device")
    }

    /// The newest CUDA version that the driver supports, as `13.0`.
    #[doc(hidden)]
    pub fn driver_version(&self) -> Result<String> {
        let version = cust::CudaApiVersion::get().check("read the driver's version")?;
        Ok(format!("{}.{}", version.major(), version.minor()))
    }

    /// cuSPARSE's version, as `12.6.3`. Opens the library if need be.
    #[doc(hidden)]
    pub fn cusparse_version(&self) -> Result<String> {
        self.cusparse()?.version()
    }

    pub(crate) fn cusparse(&self) -> Result<&Cusparse> {
        let _current = self.enter()?;
        let opened =
            self.0.cusparse.get_or_init(|| Cusparse::open(self.stream()).map_err(|error| error.to_string()));
        opened.as_ref().map_err(|reason| Error::Unavailable(reason.clone()))
    }

    pub(super) fn device(&self) -> Result<Device> {
        let _current = self.enter()?;
        CurrentContext::get_device().check("find the context's device")
    }

    pub(crate) fn multiprocessors(&self) -> Result<usize> {
        self.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    }

    /// The size of the cache that all multiprocessors share.
    pub(crate) fn cache_bytes(&self) -> Result<usize> {
        self.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
    }

    /// The dynamic shared memory that a block can have, beside a kilobyte of static.
    pub(crate) fn most_shared_bytes(&self) -> Result<usize> {
        Ok(self.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            - 1024)
    }

    fn attribute(&self, attribute: sys::CUdevice_attribute) -> Result<usize> {
        let mut value: i32 = 0;
        // SAFETY: the pointer is valid for the answer.
        unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, self.device()?.as_raw()) }
            .check("describe the device")?;
        Ok(value as usize)
    }

    pub(crate) fn shares_context(&self, other: &Self) -> bool {
        self.0.context.0 == other.0.context.0
    }

    /// Makes the context current until the guard is dropped.
    pub(crate) fn enter(&self) -> Result<Current> {
        self.0.context.enter()
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Executor").field("stream", self.stream()).finish_non_exhaustive()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Both are released in the current context, and modules must not be in use.
        let _current = self.context.enter();
        let _ = self.stream.synchronize();
        self.cusparse.take();
        self.modules = Mutex::default();
    }
}

/// Keeps a context current on this thread, and restores the one before.
pub(crate) struct Current(PhantomData<*const ()>);

impl RawContext {
    fn enter(self) -> Result<Current> {
        // SAFETY: the driver checks the handle, and answers a destroyed context with an error.
        unsafe { sys::cuCtxPushCurrent_v2(self.0) }.check("make the context current")?;
        Ok(Current(PhantomData))
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this pops what `enter` pushed on the same thread. It fails only if the driver has shut down.
        let _ = unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
    }
}
