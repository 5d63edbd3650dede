//! Stores the values once for all slices of a part that have the same: those of an unweighted graph, or of a stencil
//! with constant coefficients. The loop reads them as it would its own, so the bits are the same.

use spmv_core::format::{CACHE_LINE, RowOffsets};
use spmv_core::{CsrView, Scalar};

use super::fill::with_lists;
use super::layout::{LANES, Layout, Share, Slice};
use crate::product::repeats::{are_all_one, are_same, variety};

/// A table may have one value for this many entries.
const LEAST_SAVING: usize = 4;
/// With more variety than this in the values, no table is tried.
const MOST_VARIETY: f64 = 0.5;
/// The binary logarithm of how many slices are remembered.
const MEMORY_BITS: u32 = 10;

#[derive(Default)]
pub(super) struct Table<T> {
    /// Followed by eight more. Empty if the part does not use a table.
    storage: Vec<T>,
    /// Where the values start in it: on a cache line, as each slice's do in `f64`.
    first: usize,
    /// Where each slice's values are, for all of its repeats. Empty if all values are one number.
    pub(super) starts: Vec<u32>,
}

/// Whether tables are worth a try.
pub(crate) fn has_few_values<T: Scalar>(matrix: CsrView<'_, T>) -> bool {
    variety(matrix.values()) <= MOST_VARIETY
}

impl<T: Scalar> Table<T> {
    pub(super) fn is_used(&self) -> bool {
        !self.storage.is_empty()
    }

    /// Keeps the memory, so that later values need none.
    pub(super) fn clear(&mut self) {
        self.storage.clear();
        self.starts.clear();
    }

    /// Takes the share's values if they repeat enough, and is otherwise left unused.
    pub(super) fn fill(&mut self, layout: &Layout, share: Share, matrix: CsrView<'_, T>) {
        self.clear();
        let own: &[T] = &matrix.values()[share.start.entry..share.end.entry];
        if are_all_one(own) {
            let len: usize =
                own.len().min(layout.slices.iter().map(Slice::most_values).max().unwrap_or(0)) + LANES;
            self.storage.resize(len, own.first().copied().unwrap_or(T::ZERO));
        } else if !self.collect(layout, share, matrix, own.len() / LEAST_SAVING) {
            return self.clear();
        }
        let (len, line): (usize, usize) = (self.storage.len(), CACHE_LINE / size_of::<T>());
        self.storage.resize(len + line, T::ZERO);
        self.first = self.storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        self.storage.copy_within(..len, self.first);
    }

    pub(super) fn values(&self) -> &[T] {
        &self.storage[self.first..]
    }

    /// Returns false if that takes over `most` values, or the repeats of a slice differ.
    fn collect(&mut self, layout: &Layout, share: Share, matrix: CsrView<'_, T>, most: usize) -> bool {
        let offsets: RowOffsets<'_> = RowOffsets(matrix.offsets());
        // By the hash of their values: where earlier slices start.
        let mut known: [u32; 1 << MEMORY_BITS] = [0; 1 << MEMORY_BITS];
        let mut len: usize = 0;
        self.starts.reserve_exact(layout.slices.len());
        for listed in with_lists(layout) {
            let (first, rows): (usize, usize) = (listed.slice.row as usize, listed.slice.rows.into());
            // Only adjacent rows repeat.
            let values_at = |row: usize| {
                &matrix.values()
                    [share.entries(offsets, row).start..share.entries(offsets, row + rows - 1).end]
            };
            let repeats_differ: bool =
                listed.first_rows().skip(1).any(|row| !are_same(values_at(row), values_at(first)));
            let room: usize = len + listed.slice.most_values();
            if repeats_differ || room > most {
                return false;
            }
            self.storage.resize(self.storage.len().max(room + LANES), T::ZERO);
            let count: usize = listed.copy(first, share, matrix, &mut self.storage[len..]);
            let own: &[T] = &self.storage[len..][..count];
            let start: &mut u32 = &mut known[hash(own)];
            if *start as usize + count > len || !are_same(&self.storage[*start as usize..][..count], own) {
                (*start, len) = (len as u32, len + count.next_multiple_of(LANES));
            }
            self.starts.push(*start);
        }
        true
    }

    pub(super) fn bytes(&self) -> usize {
        self.storage.capacity() * size_of::<T>() + self.starts.capacity() * size_of::<u32>()
    }
}

fn hash<T: Scalar>(values: &[T]) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let term = |(value, place): (&T, u64)| {
        let bits: u64 = value.to_f64().to_bits();
        (bits ^ bits >> 32 ^ place.wrapping_mul(ODD)).wrapping_mul(ODD).rotate_left(29)
    };
    let sum: u64 = values.iter().zip(0..).map(term).fold(0, u64::wrapping_add);
    (sum.wrapping_mul(ODD) >> (u64::BITS - MEMORY_BITS)) as usize
}
