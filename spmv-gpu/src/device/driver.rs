//! The driver's functions, found when the first executor is made, with statuses as plain numbers.
//!
//! This crate takes only types from cust, and never calls the driver through it. A call would link the driver's
//! library, without which the program could then not start. And cust's functions return an enum that lacks the statuses
//! of newer drivers, so that receiving one of those is undefined behaviour.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use cust::sys::{
    CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction, CUfunction_attribute,
    CUmemPool_attribute, CUmemPoolProps, CUmemoryPool, CUmodule, CUstream,
};
use libloading::Library;
use spmv_core::{Error, Result};

/// Any `CUresult`, those of future drivers included.
#[repr(transparent)]
#[must_use]
pub(super) struct Status(pub(super) c_int);

/// `CUlaunchConfig`.
#[repr(C)]
pub(super) struct Launch<'a> {
    pub(super) blocks: [c_uint; 3],
    pub(super) threads: [c_uint; 3],
    pub(super) shared_bytes: c_uint,
    pub(super) stream: CUstream,
    pub(super) attribute: &'a LaunchAttribute,
    /// 0 or 1.
    pub(super) attributes: c_uint,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
pub(super) struct LaunchAttribute {
    id: [c_uint; 2],
    value: [c_int; 16],
}

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`, switched on.
pub(super) static MAY_OVERLAP: LaunchAttribute =
    LaunchAttribute { id: [6, 0], value: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] };

static FUNCTIONS: OnceLock<Result<Functions, String>> = OnceLock::new();

/// Opens the library, the first time. It comes before any other function here.
pub(super) fn load() -> Result<()> {
    let cause = |error: libloading::Error| std::error::Error::source(&error).unwrap_or(&error).to_string();
    let open = || {
        // SAFETY: the driver's initialisers have no conditions, and it stays loaded for good.
        let library: Library = unsafe { Library::new("libcuda.so.1") }
            .map_err(|error| format!("there is no NVIDIA driver: {}", cause(error)))?;
        Functions::find(Box::leak(Box::new(library)))
            .map_err(|error| format!("the NVIDIA driver is too old: {}", cause(error)))
    };
    FUNCTIONS.get_or_init(open).as_ref().map(drop).map_err(|reason| Error::Unavailable(reason.clone()))
}

fn functions() -> &'static Functions {
    FUNCTIONS.get().and_then(|found| found.as_ref().ok()).expect("a context has loaded the driver")
}

macro_rules! functions {
    ($($safety:ident fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        #[expect(non_snake_case, reason = "they are the driver's names")]
        struct Functions {
            $($name: unsafe extern "C" fn($($type),*) -> Status,)*
        }

        impl Functions {
            fn find(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of `cuda.h`.
                Ok(unsafe { Self { $($name: *library.get(stringify!($name))?,)* } })
            }
        }

        $(functions!(@$safety $name($($argument: $type),*));)*
    };
    (@safe $($function:tt)*) => { functions!(@define [] $($function)*); };
    (@unsafe $($function:tt)*) => { functions!(@define [unsafe] $($function)*); };
    (@define [$($unsafe:tt)?] $name:ident($($argument:ident: $type:ty),*)) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(super) $($unsafe)? fn $name($($argument: $type),*) -> Status {
            // SAFETY: the function is declared safe only if it is so for any arguments.
            unsafe { (functions().$name)($($argument),*) }
        }
    };
}

functions! {
    safe fn cuInit(flags: c_uint);
    safe fn cuDriverGetVersion(version: &mut c_int);
    safe fn cuGetErrorName(status: c_int, name: &mut *const c_char);

    safe fn cuDeviceGet(device: &mut CUdevice, ordinal: c_int);
    unsafe fn cuDeviceGetName(name: *mut u8, room: c_int, device: CUdevice);
    safe fn cuDeviceGetAttribute(value: &mut c_int, of: CUdevice_attribute, device: CUdevice);
    safe fn cuDeviceTotalMem_v2(bytes: &mut usize, device: CUdevice);
    safe fn cuDevicePrimaryCtxRetain(context: &mut CUcontext, device: CUdevice);
    unsafe fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);

    unsafe fn cuCtxSetCurrent(context: CUcontext);
    unsafe fn cuCtxPushCurrent_v2(context: CUcontext);
    unsafe fn cuCtxPopCurrent_v2(context: &mut CUcontext);
    safe fn cuCtxGetDevice(device: &mut CUdevice);

    safe fn cuStreamCreate(stream: &mut CUstream, flags: c_uint);
    unsafe fn cuStreamGetCtx(stream: CUstream, context: &mut CUcontext);
    unsafe fn cuStreamIsCapturing(stream: CUstream, status: &mut c_int);
    unsafe fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    unsafe fn cuStreamSynchronize(stream: CUstream);
    unsafe fn cuStreamDestroy_v2(stream: CUstream);

    safe fn cuEventCreate(event: &mut CUevent, flags: c_uint);
    unsafe fn cuEventRecord(event: CUevent, stream: CUstream);
    unsafe fn cuEventSynchronize(event: CUevent);
    unsafe fn cuEventElapsedTime(milliseconds: &mut f32, start: CUevent, end: CUevent);
    unsafe fn cuEventDestroy_v2(event: CUevent);

    safe fn cuMemAlloc_v2(address: &mut CUdeviceptr, bytes: usize);
    unsafe fn cuMemFree_v2(address: CUdeviceptr);
    unsafe fn cuMemPoolCreate(pool: &mut CUmemoryPool, properties: &CUmemPoolProps);
    unsafe fn cuMemPoolSetAttribute(pool: CUmemoryPool, of: CUmemPool_attribute, value: &mut u64);
    unsafe fn cuMemPoolTrimTo(pool: CUmemoryPool, bytes: usize);
    unsafe fn cuMemPoolDestroy(pool: CUmemoryPool);
    unsafe fn cuMemAllocFromPoolAsync(address: &mut CUdeviceptr, bytes: usize, pool: CUmemoryPool, stream: CUstream);
    unsafe fn cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
    unsafe fn cuMemHostRegister_v2(start: *mut c_void, bytes: usize, flags: c_uint);
    unsafe fn cuMemHostUnregister(start: *mut c_void);

    unsafe fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    unsafe fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    unsafe fn cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    unsafe fn cuMemsetD8Async(to: CUdeviceptr, byte: u8, bytes: usize, stream: CUstream);

    unsafe fn cuModuleLoadData(module: &mut CUmodule, image: *const c_void);
    unsafe fn cuModuleGetFunction(function: &mut CUfunction, module: CUmodule, name: *const c_char);
    unsafe fn cuModuleUnload(module: CUmodule);
    unsafe fn cuFuncSetAttribute(function: CUfunction, of: CUfunction_attribute, value: c_int);
    unsafe fn cuFuncGetAttribute(value: &mut c_int, of: CUfunction_attribute, function: CUfunction);
    unsafe fn cuLaunchKernelEx(launch: &Launch<'_>, function: CUfunction, arguments: *mut *mut c_void, extra: *mut *mut c_void);
}
