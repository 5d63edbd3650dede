//! Compressed rows whose values are another matrix's, in another order.

use std::mem::take;

use rayon::prelude::*;

use super::Pattern;
use crate::Result;
use crate::memory::tabulate;

/// The entries that repay a thread of their own, which reads the whole pattern to place them.
const BAND_ENTRIES: usize = 1 << 20;
const MOST_BANDS: usize = 16;

/// A pattern of entries or of blocks, and where each of its values comes from.
#[derive(Clone, Debug)]
pub struct Rearranged {
    /// The row offsets, from 0.
    pub offsets: Vec<u32>,
    /// The column of each entry or block.
    pub columns: Vec<u32>,
    /// For each value, its entry in the original matrix, or [`PADDING`](super::PADDING) for a zero.
    pub sources: Vec<u32>,
}

impl Rearranged {
    /// The transpose.
    pub fn transpose(pattern: Pattern<'_>) -> Result<Self> {
        let (cols, nnz): (usize, usize) = (pattern.cols, pattern.columns.len());
        let mut offsets: Vec<u32> = tabulate(cols + 1, |_| 0)?;
        pattern.columns.iter().for_each(|&column| offsets[column as usize + 1] += 1);
        (0..cols).for_each(|column| offsets[column + 1] += offsets[column]);
        let mut result = Self { columns: tabulate(nnz, |_| 0)?, sources: tabulate(nnz, |_| 0)?, offsets };

        // Each thread owns a band of the result's rows, so the order within a row is the serial one.
        let count: usize = (nnz / BAND_ENTRIES).clamp(1, rayon::current_num_threads().min(MOST_BANDS));
        let band_start =
            |band: usize| result.offsets.partition_point(|&offset| (offset as usize) < nnz * band / count);
        let (mut columns, mut sources): (&mut [u32], &mut [u32]) = (&mut result.columns, &mut result.sources);
        let mut bands: Vec<Band<'_>> = Vec::new();
        for band in 0..count {
            let (first, end): (usize, usize) = (band_start(band), band_start(band + 1));
            let start = |row: usize| result.offsets[first + row] - result.offsets[first];
            let entries: usize = start(end - first) as usize;
            let (own_columns, own_sources): (&mut [u32], &mut [u32]);
            (own_columns, columns) = take(&mut columns).split_at_mut(entries);
            (own_sources, sources) = take(&mut sources).split_at_mut(entries);
            bands.push(Band {
                first,
                next: tabulate(end - first, start)?,
                columns: own_columns,
                sources: own_sources,
            });
        }
        bands.into_par_iter().for_each(|band| band.collect(pattern));
        Ok(result)
    }
}

/// Consecutive rows of a transpose that is being filled.
struct Band<'a> {
    first: usize,
    /// Each row's next free place.
    next: Vec<u32>,
    columns: &'a mut [u32],
    sources: &'a mut [u32],
}

impl Band<'_> {
    fn collect(mut self, pattern: Pattern<'_>) {
        for row in 0..pattern.offsets.rows() {
            for entry in pattern.offsets.entries(row) {
                if let Some(next) =
                    self.next.get_mut((pattern.columns[entry] as usize).wrapping_sub(self.first))
                {
                    (self.columns[*next as usize], self.sources[*next as usize]) = (row as u32, entry as u32);
                    *next += 1;
                }
            }
        }
    }
}
