//! A CSR without its values.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::memory::tabulate;

/// The row offsets of a valid CSR. They need not start at 0, but the entries counted here do.
#[derive(Clone, Copy, Debug)]
pub struct RowOffsets<'a>(pub &'a [u32]);

/// The offsets and columns of a valid CSR.
#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    /// Where each row starts.
    pub offsets: RowOffsets<'a>,
    /// The column of each entry.
    pub columns: &'a [u32],
    /// The number of columns.
    pub cols: usize,
}

impl RowOffsets<'_> {
    /// The number of rows.
    pub fn rows(self) -> usize {
        self.0.len() - 1
    }

    /// The number of entries.
    pub fn nnz(self) -> usize {
        self.start(self.rows())
    }

    /// The first entry of `row`, which may be the one past the last.
    #[inline]
    pub fn start(self, row: usize) -> usize {
        (self.0[row] - self.0[0]) as usize
    }

    /// The entries of `row`.
    #[inline]
    pub fn entries(self, row: usize) -> Range<usize> {
        self.start(row)..self.start(row + 1)
    }

    /// The number of entries in `row`.
    #[inline]
    pub fn length(self, row: usize) -> usize {
        (self.0[row + 1] - self.0[row]) as usize
    }

    /// The longest row's length.
    pub fn longest(self) -> usize {
        self.0.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0) as usize
    }

    /// Whether over three quarters of the rows are empty. Such a matrix is likely to be used with beta = 1, which
    /// need not visit them.
    pub fn is_hollow(self) -> bool {
        self.0.windows(2).filter(|pair| pair[0] == pair[1]).count() * 4 > self.rows() * 3
    }

    /// The row that holds `entry`, or the number of rows if there is no such entry.
    pub fn row_of(self, entry: usize) -> usize {
        self.0.partition_point(|&offset| (offset - self.0[0]) as usize <= entry) - 1
    }

    /// `element(row, entry)` for each entry, computed in parallel.
    pub(crate) fn map_entries<E: Default + Send>(
        self,
        element: impl Fn(usize, usize) -> E + Sync,
    ) -> Result<Vec<E>> {
        const CHUNK: usize = 1 << 16;
        let mut elements: Vec<E> = tabulate(self.nnz(), |_| E::default())?;
        elements.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, slots)| {
            let mut row: usize = self.row_of(chunk * CHUNK);
            for (entry, slot) in (chunk * CHUNK..).zip(slots) {
                while self.start(row + 1) <= entry {
                    row += 1;
                }
                *slot = element(row, entry);
            }
        });
        Ok(elements)
    }

    /// The row of each entry: with the CSR's columns and values, that is COO.
    pub fn coo_rows(self) -> Result<Vec<u32>> {
        self.map_entries(|row, _| row as u32)
    }
}
