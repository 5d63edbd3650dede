//! A plugin's operands on the first GPU.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ffi::{c_int, c_void};
use std::time::Duration;

use anyhow::{Result, ensure};
use spmv_core::Error;
use spmv_core::format::Buffer;
use spmv_gpu::{DeviceBuffer, Executor, Probe};

use super::site::{Calls, Site};

pub(super) struct Gpu {
    executor: Executor,
    arrays: Vec<DeviceBuffer<u8>>,
    probe: OnceCell<Probe>,
    /// `cuCtxSynchronize`, which also waits for any streams of the plugin's own.
    synchronize: extern "C" fn() -> c_int,
}

impl Gpu {
    pub(super) fn open() -> Result<Self> {
        let executor: Executor = Executor::open(0)?;
        // SAFETY: that is its signature, and the executor has loaded the driver for good.
        let synchronize = unsafe { *libloading::Library::new("libcuda.so.1")?.get("cuCtxSynchronize")? };
        Ok(Self { executor, arrays: Vec::new(), probe: OnceCell::new(), synchronize })
    }

    fn between_events(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        Ok(self.executor.time(|| work().map_err(|error| Error::Backend(error.to_string())))?)
    }
}

impl Site for Gpu {
    fn add(&mut self, array: Buffer<u8>) -> Result<()> {
        self.arrays.push(self.executor.upload(&array)?);
        self.finish()
    }

    fn address(&mut self, array: usize) -> *mut c_void {
        self.arrays[array].address() as *mut c_void
    }

    fn read(&self, array: usize) -> Result<Cow<'_, [u8]>> {
        Ok(self.executor.to_vec(&self.arrays[array])?.into())
    }

    fn write(&mut self, array: usize, bytes: &[u8]) -> Result<()> {
        self.executor.upload_to(bytes, &mut self.arrays[array])?;
        self.finish()
    }

    fn stream(&self) -> *mut c_void {
        self.executor.raw_stream()
    }

    fn finish(&self) -> Result<()> {
        self.executor.synchronize()?;
        let status: c_int = (self.synchronize)();
        ensure!(status == 0, "its work on the GPU failed, with CUDA's status {status}");
        Ok(())
    }

    fn time(&self, calls: u64, is_cold: bool, make: Calls<'_>) -> Result<Duration> {
        if !is_cold {
            // Work on another stream would otherwise be free. The wait adds microseconds to a turn of milliseconds.
            return self.between_events(|| make(calls).and_then(|()| self.finish()));
        }
        let probe: &Probe = match self.probe.get() {
            Some(probe) => probe,
            None => Probe::new(&self.executor).map(|probe| self.probe.get_or_init(|| probe))?,
        };
        let cold_call = |_: u64| {
            probe.read_memory()?;
            let time: Duration = self.between_events(|| make(1))?;
            self.finish().map(|()| time)
        };
        (0..calls).map(cold_call).sum()
    }
}
