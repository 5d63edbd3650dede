//! Dense operands.

#[cfg(feature = "faer")]
mod faer_conversion;
#[cfg(feature = "ndarray")]
mod ndarray_conversion;
mod operand;
mod shape;
mod view;

pub use operand::{Operand, OperandMut};
use rayon::prelude::*;
pub use shape::{DenseShape, Layout};
pub use view::{DenseView, DenseViewMut};

use crate::format::CACHE_LINE;
use crate::memory::tabulate;
use crate::{Result, Scalar};

/// A dense matrix that owns its elements. They start on a cache line, which suits every CPU kernel.
#[derive(Debug)]
pub struct Dense<T> {
    storage: Vec<T>,
    start: usize,
    shape: DenseShape,
}

impl<T: Scalar> Dense<T> {
    /// A matrix with every element, and any gap that the stride leaves, set to `value`.
    pub fn filled(shape: DenseShape, value: T) -> Result<Self> {
        let storage = tabulate(shape.span().saturating_add(CACHE_LINE / size_of::<T>()), |_| value)?;
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        Ok(Self { storage, start, shape })
    }

    /// A matrix of `element(row, column)`, computed in parallel.
    pub fn from_fn(shape: DenseShape, element: impl Fn(usize, usize) -> T + Sync) -> Result<Self> {
        let mut dense = Self::filled(shape, T::ZERO)?;
        dense.fill_with(element);
        Ok(dense)
    }

    pub(crate) fn fill_with(&mut self, element: impl Fn(usize, usize) -> T + Sync) {
        const CHUNK: usize = 1 << 16;
        let shape = self.shape;
        self.as_mut_slice().par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, slots)| {
            let (mut line, mut within) = (chunk * CHUNK / shape.stride(), chunk * CHUNK % shape.stride());
            for slot in slots {
                let (row, column) = shape.layout().orient(line, within);
                if row < shape.rows() && column < shape.cols() {
                    *slot = element(row, column);
                }
                within += 1;
                if within == shape.stride() {
                    (line, within) = (line + 1, 0);
                }
            }
        });
    }

    /// The size and arrangement.
    pub fn shape(&self) -> DenseShape {
        self.shape
    }

    /// The storage, from the first element to the last.
    pub fn as_slice(&self) -> &[T] {
        &self.storage[self.start..][..self.shape.span()]
    }

    /// The storage, to change in place.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.shape.span()]
    }

    /// Borrows the matrix.
    pub fn view(&self) -> DenseView<'_, T> {
        DenseView { elements: self.as_slice(), shape: self.shape }
    }

    /// Borrows the matrix to change it.
    pub fn view_mut(&mut self) -> DenseViewMut<'_, T> {
        let shape = self.shape;
        DenseViewMut { elements: self.as_mut_slice(), shape }
    }
}
