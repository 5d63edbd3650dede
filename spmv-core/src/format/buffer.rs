//! Memory for what is streamed through, such as a plan's own copy of a matrix.

use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;
use bytemuck::allocation::try_zeroed_vec;

use super::workers::{Workers, zeros};
use crate::Result;
use crate::memory::{ask_for_huge_pages, out_of_memory};

/// The bytes in a cache line.
pub const CACHE_LINE: usize = 64;

/// Zeros that start on a cache line. A large buffer asks for huge pages.
pub struct Buffer<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Zeroable> Buffer<T> {
    /// Holds `len` zeros, or fails if memory is short.
    pub fn zeroed(len: usize) -> Result<Self> {
        let mut storage: Vec<T> = try_zeroed_vec(len + CACHE_LINE / size_of::<T>())
            .map_err(|()| out_of_memory::<T>(len as u128))?;
        ask_for_huge_pages(&mut storage);
        Ok(Self::aligned(storage, len))
    }

    /// The same, with each worker's equal share cleared by it, and so placed near it.
    pub fn zeroed_on(workers: &impl Workers, len: usize) -> Result<Self>
    where
        T: Send,
    {
        Ok(Self::aligned(zeros(workers, len + CACHE_LINE / size_of::<T>())?, len))
    }

    fn aligned(mut storage: Vec<T>, len: usize) -> Self {
        let start: usize = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        storage.truncate(start + len);
        Self { storage, start }
    }
}

/// Takes the elements where they are, on a cache line or not.
impl<T> From<Vec<T>> for Buffer<T> {
    fn from(storage: Vec<T>) -> Self {
        Self { storage, start: 0 }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
