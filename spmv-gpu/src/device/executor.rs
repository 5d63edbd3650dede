//! A GPU that is ready for our kernels, and what is known of it.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::{CStr, c_int, c_void};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fmt, ptr};

use cust::stream::Stream;
use cust::sys::CUdevice_attribute::{self, *};
use cust::sys::CUstream;
use spmv_core::{Error, Result};

use super::context::{Context, Current};
use super::driver;
use super::module::Module;
use super::status::TOOLKIT;

/// Turing's compute capability, in tenths.
const LEAST_CAPABILITY: usize = 75;

/// Where GPU kernels run: one stream, and the modules loaded in its context. Clones share them.
///
/// Every method works from any thread, whatever context is current there.
#[derive(Clone)]
pub struct Executor(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub(super) modules: Mutex<HashMap<&'static str, Module>>,
    /// cuSPARSE and cuBLAS.
    libraries: [OnceLock<Result<Box<dyn Any + Send + Sync>, String>>; 2],
    /// Last, so that it outlives the rest.
    pub(super) context: Arc<Context>,
}

impl Executor {
    /// Opens the primary context of GPU `ordinal`, makes it current, and creates a stream. A machine without that GPU
    /// or without a driver gives [`Error::Unavailable`], as do a busy GPU, one before Turing, and too old a driver.
    pub fn open(ordinal: u32) -> Result<Self> {
        Context::open(ordinal).and_then(Self::new).map_err(|error| match error {
            Error::OutOfMemory(_) => error,
            _ => Error::Unavailable(format!("no usable GPU ({error})")),
        })
    }

    /// The same, but the thread's current context stays as it is, and with it another library's current device.
    #[doc(hidden)]
    pub fn open_aside(ordinal: u32) -> Result<Self> {
        let opening = std::thread::Builder::new().spawn(move || Self::open(ordinal));
        opening
            .map_err(|error| Error::Backend(format!("cannot start a thread: {error}")))?
            .join()
            .expect("it does not panic")
    }

    /// Works on a stream of cust's, and in its context.
    ///
    /// # Safety
    /// That context outlives the executor, its clones, and all that is made with them.
    // Inlined, so that only a program that calls it needs cust's link to the driver.
    #[inline]
    pub unsafe fn from_stream(stream: Arc<Stream>) -> Result<Self> {
        // SAFETY: the `Arc` keeps the stream alive, and the caller the context.
        Self::new(unsafe { Context::of_stream(stream.as_inner(), Box::new(stream)) }?)
    }

    /// Works on another library's `CUstream` or `cudaStream_t`, and in its context. Null is the default stream of the
    /// current context.
    ///
    /// # Safety
    /// The stream and its context outlive the executor, its clones, and all that is made with them.
    pub unsafe fn from_raw_stream(stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's condition.
        Self::new(unsafe { Context::of_stream(stream.cast(), Box::new(())) }?)
    }

    fn new(context: Context) -> Result<Self> {
        let shared =
            Shared { modules: Mutex::default(), libraries: Default::default(), context: Arc::new(context) };
        let executor = Self(Arc::new(shared));
        let (driver, capability): (String, usize) = (executor.driver_version()?, executor.capability()?);
        // Machine code runs on any driver of the toolkit's major version. One that is too old for the PTX says so.
        let major = |version: &str| version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        if major(&driver) < major(TOOLKIT) {
            return Err(Error::Unavailable(format!(
                "the NVIDIA driver is too old: it supports CUDA {driver}, and this build needs {TOOLKIT}"
            )));
        }
        if capability < LEAST_CAPABILITY {
            return Err(Error::Unavailable(format!(
                "the GPU is too old: its compute capability is {}.{}, and the kernels need 7.5",
                capability / 10,
                capability % 10
            )));
        }
        Ok(executor)
    }

    /// The stream that all work goes to, as cust takes it.
    pub fn stream(&self) -> &Stream {
        const { assert!(size_of::<Stream>() == size_of::<CUstream>()) };
        // SAFETY: cust 0.3's `Stream` has the handle as its one field.
        unsafe { &*ptr::from_ref(&self.0.context.stream).cast() }
    }

    /// The same stream as a `CUstream` or `cudaStream_t`, for any other library.
    pub fn raw_stream(&self) -> *mut c_void {
        self.0.context.stream.cast()
    }

    /// Waits for the stream, and reports any failure of the work on it.
    pub fn synchronize(&self) -> Result<()> {
        self.0.context.synchronize()
    }

    /// The GPU's model.
    pub fn device_name(&self) -> Result<String> {
        let mut name: [u8; 256] = [0; 256];
        // SAFETY: the array has that much room, and one more byte that stays 0.
        unsafe { driver::cuDeviceGetName(name.as_mut_ptr(), 255, self.0.context.device) }
            .check("name the device")?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    /// The newest CUDA version that the driver supports, as `13.0`.
    #[doc(hidden)]
    pub fn driver_version(&self) -> Result<String> {
        let mut version: c_int = 0;
        driver::cuDriverGetVersion(&mut version).check("read the driver's version")?;
        Ok(format!("{}.{}", version / 1000, version % 1000 / 10))
    }

    /// The handle of a vendor's library on this stream, which `open` makes the first time, with the context current.
    pub(crate) fn library<L: Any + Send + Sync>(
        &self,
        slot: usize,
        open: impl FnOnce() -> Result<L>,
    ) -> Result<&L> {
        let _current = self.enter()?;
        match self.0.libraries[slot].get_or_init(|| Ok(Box::new(open().map_err(|error| error.to_string())?)))
        {
            Ok(library) => Ok(library.downcast_ref().expect("each library has its slot")),
            Err(reason) => Err(Error::Unavailable(reason.clone())),
        }
    }

    /// The compute capability in tenths: 90 for Hopper.
    pub(super) fn capability(&self) -> Result<usize> {
        Ok(10 * self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?)
    }

    pub(crate) fn multiprocessors(&self) -> Result<usize> {
        self.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    }

    /// The size of the cache that all multiprocessors share.
    pub(crate) fn cache_bytes(&self) -> Result<usize> {
        self.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
    }

    /// The dynamic shared memory that a block can have, beside a kilobyte of static.
    pub(crate) fn most_shared_bytes(&self) -> Result<usize> {
        Ok(self.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? - 1024)
    }

    fn attribute(&self, attribute: CUdevice_attribute) -> Result<usize> {
        let mut value: c_int = 0;
        driver::cuDeviceGetAttribute(&mut value, attribute, self.0.context.device)
            .check("describe the device")?;
        Ok(value as usize)
    }

    /// Makes the context current until the guard is dropped.
    pub(crate) fn enter(&self) -> Result<Current> {
        self.0.context.enter()
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Executor").field("stream", &self.raw_stream()).finish_non_exhaustive()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Both are released in the current context, and modules must not be in use.
        let _current = self.context.enter();
        let _ = self.context.synchronize();
        self.libraries = Default::default();
        self.modules = Mutex::default();
    }
}
