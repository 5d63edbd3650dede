//! Another library: it has a context, streams and memory of its own, and calls the driver itself.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

// SAFETY: the driver's initialisers have no conditions.
static DRIVER: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());

type Handle = *mut c_void;

macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: the signature is that of `cuda.h`, and the handles and addresses live as long as the context.
        let status = unsafe {
            DRIVER.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)).unwrap()($($argument),*)
        };
        assert_eq!(status, 0, stringify!($name));
    }};
}

/// A context that no other test is in, so that none can disturb a capture. All that was made in it goes with it.
pub(super) struct Guest(Handle);

#[derive(Clone, Copy)]
pub(super) struct Stream(pub(super) Handle);

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Guest {
    /// It is current on this thread until it is dropped.
    pub(super) fn new() -> Self {
        let (mut device, mut context) = (0, null_mut());
        call!(cuInit(0 => c_uint));
        call!(cuDeviceGet(&raw mut device => *mut c_int, 0 => c_int));
        call!(cuCtxCreate_v2(&raw mut context => *mut Handle, 0 => c_uint, device => c_int));
        Self(context)
    }

    /// One that does not wait for the default stream.
    pub(super) fn stream(&self) -> Stream {
        let mut stream = null_mut();
        call!(cuStreamCreate(&raw mut stream => *mut Handle, 1 => c_uint));
        Stream(stream)
    }

    /// The address of a copy of `elements`, one element past an aligned address.
    pub(super) fn upload<E>(&self, elements: &[E]) -> u64 {
        let (mut start, bytes) = (0, size_of_val(elements));
        call!(cuMemAlloc_v2(&raw mut start => *mut u64, bytes + size_of::<E>() => usize));
        let address = start + size_of::<E>() as u64;
        call!(cuMemcpyHtoD_v2(address => u64, elements.as_ptr().cast() => *const c_void, bytes => usize));
        self.synchronize();
        address
    }

    /// Waits for all streams.
    pub(super) fn synchronize(&self) {
        call!(cuCtxSynchronize());
    }

    pub(super) fn copy(&self, stream: Stream, from: u64, to: u64, bytes: usize) {
        call!(cuMemcpyDtoDAsync_v2(to => u64, from => u64, bytes => usize, stream.0 => Handle));
    }

    /// Keeps the stream busy for some milliseconds, so that work which does not wait for it comes too early.
    pub(super) fn delay(&self, stream: Stream) {
        extern "C" fn sleep(_: Handle) {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        call!(cuLaunchHostFunc(stream.0 => Handle, sleep => extern "C" fn(Handle), null_mut() => Handle));
    }

    /// Captures what `work` puts on the stream, and gives a way to launch it there.
    pub(super) fn capture(&self, stream: Stream, work: impl FnOnce()) -> Box<dyn Fn()> {
        const THIS_THREAD: c_int = 1;
        let (mut graph, mut ready) = (null_mut(), null_mut());
        call!(cuStreamBeginCapture_v2(stream.0 => Handle, THIS_THREAD => c_int));
        work();
        call!(cuStreamEndCapture(stream.0 => Handle, &raw mut graph => *mut Handle));
        call!(cuGraphInstantiateWithFlags(&raw mut ready => *mut Handle, graph => Handle, 0 => u64));
        Box::new(move || call!(cuGraphLaunch(ready => Handle, stream.0 => Handle)))
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            call!(cuCtxDestroy_v2(self.0 => Handle));
        }
    }
}
