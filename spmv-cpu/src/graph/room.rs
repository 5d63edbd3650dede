//! A buffer that is kept from call to call.

use bytemuck::Zeroable;
use spmv_core::Result;
use spmv_core::format::{Buffer, with_headroom};

/// Grows as needed, and then loses its contents. If memory is short, it stays as it was.
pub(super) struct Room<T> {
    buffer: Buffer<T>,
    len: usize,
}

impl<T: Zeroable> Room<T> {
    pub(super) fn zeroed(len: usize) -> Result<Self> {
        Ok(Self { buffer: Buffer::zeroed(len)?, len })
    }

    pub(super) fn resize(&mut self, len: usize) -> Result<&mut [T]> {
        if self.buffer.len() < len {
            self.buffer = Buffer::zeroed(with_headroom(len))?;
        }
        self.len = len;
        Ok(self.as_mut_slice())
    }

    pub(super) fn as_slice(&self) -> &[T] {
        &self.buffer[..self.len]
    }

    pub(super) fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.buffer[..self.len]
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val::<[T]>(&self.buffer)
    }
}

/// Cuts the first `len` elements off `rest`.
pub(super) fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len).expect("the pieces add up to the whole")
}
