//! Work whose time shows the device's own limits.

use std::fmt;

use spmv_core::Result;

use super::{DeviceBuffer, DevicePointer, Executor, Function, Image, image, mirror};

const IMAGE: Image = image!("probe");
const THREADS: usize = 256;
/// The 16-byte words that each thread of `probe.cu` reads.
const WORDS_PER_THREAD: usize = 8;
const BLOCK_BYTES: usize = THREADS * WORDS_PER_THREAD * 16;

/// `Reading` of `probe.cu`.
#[repr(C)]
struct Reading {
    words: DevicePointer<u8>,
}

mirror!(Reading { words } for "probe": "read_all", "probe": "do_nothing");

/// Reads memory or launches nothing, to time the GPU's bandwidth and launch overhead or to empty its cache.
pub struct Probe {
    buffer: DeviceBuffer<u8>,
    cache_bytes: usize,
    read: Function,
    nothing: Function,
}

impl Probe {
    /// Allocates a buffer 16 times the size of the L2 cache.
    pub fn new(executor: &Executor) -> Result<Self> {
        let cache_bytes: usize = executor.cache_bytes()?;
        let mut buffer: DeviceBuffer<u8> =
            executor.zeros((16 * cache_bytes).next_multiple_of(BLOCK_BYTES))?;
        executor.fill(&mut buffer, 1)?;
        Ok(Self {
            buffer,
            cache_bytes,
            read: executor.function(&IMAGE, "read_all")?,
            nothing: executor.function(&IMAGE, "do_nothing")?,
        })
    }

    /// The size of the L2 cache.
    pub fn cache_bytes(&self) -> usize {
        self.cache_bytes
    }

    /// Puts a read of the whole buffer on the stream, and returns its size in bytes.
    pub fn read_memory(&self) -> Result<usize> {
        // SAFETY: each block reads `BLOCK_BYTES` of the buffer.
        unsafe {
            self.read.launch(
                (self.buffer.len() / BLOCK_BYTES, 1),
                THREADS,
                &Reading { words: self.buffer.pointer() },
            )
        }?;
        Ok(self.buffer.len())
    }

    /// Puts an empty kernel on the stream.
    pub fn launch_nothing(&self) -> Result<()> {
        // SAFETY: the function touches no memory.
        unsafe { self.nothing.launch((1, 1), 32, &Reading { words: DevicePointer::null() }) }
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Probe").field("cache_bytes", &self.cache_bytes).finish_non_exhaustive()
    }
}
