//! A triangle in the order of substitution, in which an upper one looks like a lower one.

use std::ops::Range;

use spmv_core::format::Buffer;
use spmv_core::triangular::{TriangleView, invert};
use spmv_core::{Result, Scalar};

use crate::Executor;

/// The rows that one thread looks at in one go.
const CHUNK: usize = 1 << 13;

/// The rows are its steps, from the top or from the bottom, and a step needs only earlier ones.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a, T> {
    pub(super) triangle: TriangleView<'a, T>,
    /// For each row, its entries off the diagonal.
    lengths: &'a [u32],
}

impl<'a, T: Scalar> Sweep<'a, T> {
    /// What [`new`](Self::new) needs.
    pub(crate) fn measure(triangle: TriangleView<'_, T>, executor: &Executor) -> Result<Buffer<u32>> {
        let mut lengths: Buffer<u32> = Buffer::zeroed(triangle.matrix.rows())?;
        executor.for_each_chunk(&mut lengths, CHUNK, |chunk, lengths| {
            (chunk * CHUNK..)
                .zip(lengths)
                .for_each(|(row, length)| *length = triangle.count_others(row) as u32);
        });
        Ok(lengths)
    }

    /// `lengths` were measured on this pattern.
    pub(crate) fn new(triangle: TriangleView<'a, T>, lengths: &'a [u32]) -> Self {
        Self { triangle, lengths }
    }

    pub(super) fn steps(&self) -> usize {
        self.lengths.len()
    }

    /// The row of a step, and the step of a row.
    #[inline]
    pub(super) fn flip(&self, number: usize) -> usize {
        if self.triangle.is_upper { self.lengths.len() - 1 - number } else { number }
    }

    /// Where the entries of `row` are, off the diagonal.
    #[inline]
    pub(super) fn others(&self, row: usize) -> Range<usize> {
        self.triangle.others(row, self.lengths[row] as usize)
    }

    /// The rows that `step` needs, in the matrix's order.
    #[inline]
    pub(super) fn columns(&self, step: usize) -> &'a [u32] {
        &self.triangle.matrix.columns()[self.others(self.flip(step))]
    }

    /// One of a row's `entries`, counted from the farthest.
    #[inline]
    pub(super) fn nth<E: Copy>(&self, entries: &[E], number: usize) -> E {
        entries[if self.triangle.is_upper { entries.len() - 1 - number } else { number }]
    }

    /// The first and the last step that `step` needs.
    #[inline]
    pub(super) fn reach(&self, step: usize) -> Option<(usize, usize)> {
        let columns: &[u32] = self.columns(step);
        let [left, right] = [columns.first()?, columns.last()?].map(|&column| self.flip(column as usize));
        Some((left.min(right), left.max(right)))
    }

    /// The reciprocal of `row`'s diagonal entry.
    #[inline]
    pub(super) fn inverse(&self, row: usize) -> Result<T> {
        invert(row, self.triangle.diagonal(row, self.lengths[row] as usize))
    }

    /// Refuses the first row that has no diagonal entry to divide by.
    pub(super) fn check_diagonal(&self, executor: &Executor) -> Result<()> {
        self.first_found(executor, |row| self.inverse(row).err()).map_or(Ok(()), Err)
    }

    /// The one value off the diagonal and the one reciprocal on it, if there are no others.
    pub(super) fn sole_values(&self, executor: &Executor) -> Option<[T; 2]> {
        let values: &[T] = self.triangle.matrix.values();
        let any: T =
            (0..self.steps()).find_map(|row| values[self.others(row)].first().copied()).unwrap_or(T::ZERO);
        let inverse: T = self.lengths.first().and_then(|_| self.inverse(0).ok())?;
        let differs = |left: T, right: T| left.to_f64().to_bits() != right.to_f64().to_bits();
        let has_another = |row: usize| {
            values[self.others(row)].iter().fold(false, |found, &value| found | differs(value, any))
                || self.inverse(row).ok().is_none_or(|own| differs(own, inverse))
        };
        self.first_found(executor, |row| has_another(row).then_some(())).is_none().then_some([any, inverse])
    }

    fn first_found<F: Send>(
        &self,
        executor: &Executor,
        find: impl Fn(usize) -> Option<F> + Sync,
    ) -> Option<F> {
        let mut found: Vec<Option<F>> = (0..self.steps().div_ceil(CHUNK)).map(|_| None).collect();
        executor.for_each_chunk(&mut found, 1, |chunk, found| {
            found.fill_with(|| (chunk * CHUNK..self.steps()).take(CHUNK).find_map(&find));
        });
        found.into_iter().flatten().next()
    }
}
