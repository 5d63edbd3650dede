//! Rows in bins by length, so that one launch gives each row as many lanes as it needs.

use super::RowOffsets;
use crate::Result;
use crate::memory::tabulate;

/// The rows of a matrix, from the bin of the longest down, and in order within each bin.
#[derive(Clone, Debug)]
pub struct RowBins {
    /// Each row's number, its first entry and the one past its last, numbered as in the offsets.
    pub rows: Vec<[u32; 3]>,
    /// Where each bin starts in `rows`, and then where the last ends.
    pub starts: [u32; Self::BINS + 1],
}

impl RowBins {
    /// The number of bins. Each has half the shares of the one before, and the last has one.
    pub const BINS: usize = 10;

    /// Gives each row the fewest shares that have at most `depth` entries each, or else the most.
    pub fn new(offsets: RowOffsets<'_>, depth: usize) -> Result<Self> {
        let bin_of = |row: usize| {
            let halvings: u32 = offsets.length(row).div_ceil(depth).next_power_of_two().ilog2();
            (Self::BINS - 1).saturating_sub(halvings as usize)
        };
        let mut starts: [u32; Self::BINS + 1] = [0; Self::BINS + 1];
        (0..offsets.rows()).for_each(|row| starts[bin_of(row) + 1] += 1);
        (0..Self::BINS).for_each(|bin| starts[bin + 1] += starts[bin]);
        let (mut rows, mut next): (Vec<[u32; 3]>, [u32; Self::BINS + 1]) =
            (tabulate(offsets.rows(), |_| [0; 3])?, starts);
        for (row, pair) in offsets.0.windows(2).enumerate() {
            let place: &mut u32 = &mut next[bin_of(row)];
            rows[*place as usize] = [row as u32, pair[0], pair[1]];
            *place += 1;
        }
        Ok(Self { rows, starts })
    }

    /// The shares of each row in `bin`.
    pub fn shares(bin: usize) -> usize {
        1 << (Self::BINS - 1 - bin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_rows_come_first_and_like_rows_keep_their_order() {
        let bins = RowBins::new(RowOffsets(&[7, 11, 16, 16, 100_016, 100_024]), 4).unwrap();
        assert_eq!(
            bins.rows,
            [[3, 16, 100_016], [1, 11, 16], [4, 100_016, 100_024], [0, 7, 11], [2, 16, 16]]
        );
        assert_eq!(bins.starts, [0, 1, 1, 1, 1, 1, 1, 1, 1, 3, 5]);
        assert_eq!([0, 8, 9].map(RowBins::shares), [512, 2, 1]);
    }
}
