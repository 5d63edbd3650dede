//! A stored transpose, for a kernel that has no transposed form of its own.

use crate::backend::{Memory, Transposition};
use crate::{Result, Scalar};

pub(super) struct Transposed<B: Memory, T: Scalar> {
    pattern: Transposition<B::Buffer<u32>>,
    values: B::Buffer<T>,
    cols: usize,
}

impl<B: Memory, T: Scalar> Transposed<B, T> {
    pub(super) fn new(matrix: B::Csr<'_, T>, executor: &B) -> Result<Self> {
        let pattern: Transposition<B::Buffer<u32>> = executor.transpose(matrix)?;
        let values: B::Buffer<T> = executor.filled(B::len(&pattern.sources), 0)?;
        let mut copy: Self = Self { pattern, values, cols: B::size(matrix).0 };
        copy.refresh(matrix, executor).map(|()| copy)
    }

    /// Takes the values of `matrix`, which has the original's pattern, into the same array.
    pub(super) fn refresh(&mut self, matrix: B::Csr<'_, T>, executor: &B) -> Result<()> {
        assert_eq!(B::len(B::values(matrix)), B::len(&self.values));
        // SAFETY: the sources number the original's entries, and there are as many values as that.
        unsafe { executor.gather(B::values(matrix), &self.pattern.sources, &mut self.values) }
    }

    pub(super) fn matrix<'a>(&'a self, executor: &'a B) -> B::Csr<'a, T> {
        // SAFETY: the transpose of a valid matrix is valid, and its columns are the original's rows.
        unsafe { executor.csr(self.cols, &self.pattern.offsets, &self.pattern.columns, &self.values) }
    }

    pub(super) fn bytes(&self) -> usize {
        let entries: usize = B::len(&self.values);
        (B::len(&self.pattern.offsets) + 2 * entries) * size_of::<u32>() + entries * size_of::<T>()
    }
}
