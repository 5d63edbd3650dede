//! Where a host keeps a plugin's operands, and the clock there.

use std::borrow::Cow;
use std::ffi::c_void;
use std::ptr;
use std::time::{Duration, Instant};

use anyhow::Result;
use spmv_core::format::Buffer;

/// Makes that many calls.
pub(super) type Calls<'a> = &'a mut dyn FnMut(u64) -> Result<()>;

/// Arrays are numbered in the order in which they were added.
pub(super) trait Site {
    fn add(&mut self, array: Buffer<u8>) -> Result<()>;

    fn address(&mut self, array: usize) -> *mut c_void;

    fn read(&self, array: usize) -> Result<Cow<'_, [u8]>>;

    fn write(&mut self, array: usize, bytes: &[u8]) -> Result<()>;

    fn stream(&self) -> *mut c_void;

    /// Waits for all that the plugin has started.
    fn finish(&self) -> Result<()>;

    fn time(&self, calls: u64, is_cold: bool, make: Calls<'_>) -> Result<Duration>;
}

#[derive(Default)]
pub(super) struct Cpu(Vec<Buffer<u8>>);

impl Site for Cpu {
    fn add(&mut self, array: Buffer<u8>) -> Result<()> {
        self.0.push(array);
        Ok(())
    }

    fn address(&mut self, array: usize) -> *mut c_void {
        self.0[array].as_mut_ptr().cast()
    }

    fn read(&self, array: usize) -> Result<Cow<'_, [u8]>> {
        Ok(Cow::Borrowed(&self.0[array]))
    }

    fn write(&mut self, array: usize, bytes: &[u8]) -> Result<()> {
        self.0[array].copy_from_slice(bytes);
        Ok(())
    }

    fn stream(&self) -> *mut c_void {
        ptr::null_mut()
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn time(&self, calls: u64, _: bool, make: Calls<'_>) -> Result<Duration> {
        let start: Instant = Instant::now();
        make(calls).map(|()| start.elapsed())
    }
}
