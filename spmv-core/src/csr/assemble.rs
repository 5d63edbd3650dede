//! Assembly from triplets in any order.

use std::mem;

use rayon::prelude::*;

use super::{Csr, invalid};
use crate::memory::{reserve, tabulate, within_limit};
use crate::{Result, Scalar};

/// Each thread reads all triplets to find its own, so more threads than this gain nothing.
const MOST_PIECES: usize = 16;
const LEAST_PIECE: usize = 1 << 16;

/// Row, column and value.
pub(crate) type Triplet<T> = (u32, u32, T);

impl<T: Scalar> Csr<T> {
    /// Assembles (row, column, value) triplets, counted from 0 and in any order. Triplets at the same
    /// position are summed in the order given, and explicit zeros are kept.
    pub fn from_triplets(
        rows: usize,
        cols: usize,
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        let mut narrow = Vec::new();
        for (row, column, value) in triplets {
            if row >= rows || column >= cols {
                return invalid(format!("entry ({row}, {column}) is outside a {rows} x {cols} matrix"));
            }
            reserve(&mut narrow, 1)?;
            // An index that does not fit implies a size that `assemble` refuses.
            narrow.push((row as u32, column as u32, value));
        }
        assemble(rows, cols, narrow)
    }
}

/// Sorts and sums triplets that all lie inside the matrix.
pub(crate) fn assemble<T: Scalar>(rows: usize, cols: usize, triplets: Vec<Triplet<T>>) -> Result<Csr<T>> {
    within_limit(rows as u128, "rows")?;
    within_limit(cols as u128, "columns")?;
    let count: usize = within_limit(triplets.len() as u128, "entries")?;
    // The offset after each row starts as the one before it, and moves up as the row fills.
    let mut offsets: Vec<u32> = tabulate(rows + 1, |_| 0)?;
    triplets.iter().for_each(|&(row, ..)| offsets[row as usize + 1] += 1);
    offsets.iter_mut().fold(0, |before, offset| before + mem::replace(offset, before));
    let (mut columns, mut values): (Vec<u32>, Vec<T>) =
        (tabulate(count, |_| 0)?, tabulate(count, |_| T::ZERO)?);

    let mut pieces: Vec<Piece<'_, T>> = Piece::cut(&mut offsets[1..], &mut columns, &mut values);
    pieces.par_iter_mut().for_each(|piece| piece.gather(&triplets));
    drop(triplets);
    let kept: Vec<usize> = pieces.par_iter_mut().map(Piece::sort_and_sum).collect::<Result<_>>()?;
    let places: Vec<(usize, usize, usize)> =
        pieces.iter().map(|piece| (piece.first_row + 1, piece.ends.len(), piece.first_entry)).collect();

    let mut nnz: usize = 0;
    for ((first_end, ends, first_entry), kept) in places.into_iter().zip(kept) {
        offsets[first_end..][..ends].iter_mut().for_each(|end| *end += nnz as u32);
        if nnz < first_entry {
            columns.copy_within(first_entry..first_entry + kept, nnz);
            values.copy_within(first_entry..first_entry + kept, nnz);
        }
        nnz += kept;
    }
    columns.truncate(nnz);
    columns.shrink_to_fit();
    values.truncate(nnz);
    values.shrink_to_fit();
    Csr::new(rows, cols, offsets, columns, values)
}

/// One thread's adjacent rows.
struct Piece<'a, T> {
    first_row: usize,
    first_entry: usize,
    ends: &'a mut [u32],
    columns: &'a mut [u32],
    values: &'a mut [T],
}

impl<'a, T: Scalar> Piece<'a, T> {
    /// Pieces with about equally many entries, from where each row starts.
    fn cut(mut starts: &'a mut [u32], mut columns: &'a mut [u32], mut values: &'a mut [T]) -> Vec<Self> {
        let count: usize = columns.len();
        let share: usize = count.div_ceil(rayon::current_num_threads().min(MOST_PIECES)).max(LEAST_PIECE);
        let (mut pieces, mut first_row): (Vec<Self>, usize) = (Vec::new(), 0);
        while let Some(first_entry) = starts.first().map(|&start| start as usize) {
            let rows: usize = starts.partition_point(|&start| (start as usize) < first_entry + share);
            let entries: usize = starts.get(rows).map_or(count, |&start| start as usize) - first_entry;
            let (own_ends, own_columns, own_values): (&mut [u32], &mut [u32], &mut [T]);
            (own_ends, starts) = starts.split_at_mut(rows);
            (own_columns, columns) = columns.split_at_mut(entries);
            (own_values, values) = values.split_at_mut(entries);
            pieces.push(Self {
                first_row,
                first_entry,
                ends: own_ends,
                columns: own_columns,
                values: own_values,
            });
            first_row += rows;
        }
        pieces
    }

    /// Takes its rows' triplets, in their order.
    fn gather(&mut self, triplets: &[Triplet<T>]) {
        for &(row, column, value) in triplets {
            if let Some(end) = self.ends.get_mut((row as usize).wrapping_sub(self.first_row)) {
                let entry: usize = *end as usize - self.first_entry;
                (self.columns[entry], self.values[entry], *end) = (column, value, *end + 1);
            }
        }
    }

    /// Returns how many entries remain, at its front. Its ends then count from there.
    fn sort_and_sum(&mut self) -> Result<usize> {
        // A column, and below it the entry's place, which keeps repeats in their order.
        let mut row: Vec<(u64, T)> = Vec::new();
        let (mut start, mut kept): (usize, usize) = (0, 0);
        for end in &mut *self.ends {
            let stop: usize = *end as usize - self.first_entry;
            if kept == start && self.columns[start..stop].is_sorted_by(|a, b| a < b) {
                kept = stop;
            } else {
                row.clear();
                reserve(&mut row, stop - start)?;
                row.extend(
                    (start..stop).map(|at| (u64::from(self.columns[at]) << 32 | at as u64, self.values[at])),
                );
                row.sort_unstable_by_key(|&(key, _)| key);
                for repeats in row.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32) {
                    self.columns[kept] = (repeats[0].0 >> 32) as u32;
                    self.values[kept] =
                        repeats[1..].iter().fold(repeats[0].1, |sum, &(_, value)| sum + value);
                    kept += 1;
                }
            }
            (start, *end) = (stop, kept as u32);
        }
        Ok(kept)
    }
}
