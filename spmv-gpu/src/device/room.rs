//! A buffer that is kept from call to call.

use spmv_core::Result;
use spmv_core::backend::Element;
use spmv_core::format::with_headroom;

use super::{DeviceBuffer, DevicePointer, Executor, bytes_of};

/// Scratch memory. It grows as needed, and then loses its contents.
pub(crate) struct Room<E: Element>(Option<DeviceBuffer<E>>);

impl<E: Element> Room<E> {
    pub(crate) fn new() -> Self {
        Self(None)
    }

    /// At least `len` elements, until the next call. Freeing is in the stream's order, so no launch loses its memory.
    pub(crate) fn at_least(&mut self, len: usize, executor: &Executor) -> Result<DevicePointer<E>> {
        self.0.take_if(|buffer| buffer.len() < len);
        let buffer: &DeviceBuffer<E> = match &mut self.0 {
            Some(buffer) => buffer,
            none => none.insert(executor.allocate(with_headroom(len))?),
        };
        Ok(buffer.pointer())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, bytes_of)
    }
}
