//! Rows in bins by length, so that one launch gives each row as many lanes as it needs.

use super::{CutRow, RowOffsets};
use spmv_core::Result;
use spmv_core::format::tabulate;

/// The rows of a matrix, from the bin of the longest down, and in order within each bin. A very long row is in pieces.
#[derive(Clone, Debug)]
pub struct RowBins {
    /// Each piece's row, or [`CARRY`](Self::CARRY) plus its carry; then its first entry and the one past its last,
    /// numbered as in the offsets.
    pub rows: Vec<[u32; 3]>,
    /// Where each bin starts in `rows`, and then where the last ends.
    pub starts: [u32; Self::BINS + 1],
    /// The rows in several pieces, of which all but the last leave a carry.
    pub cuts: Vec<CutRow>,
}

impl RowBins {
    /// The number of bins. Each has half the shares of the one before, and the last has one.
    pub const BINS: usize = 10;
    /// Above the number of any row.
    pub const CARRY: u32 = 1 << 31;
    /// The most entries in a piece. Few rows have more, so most matrices need no second launch.
    const PIECE: u32 = 4096;

    /// Gives each piece the fewest shares that have at most `depth` entries each, or else the most.
    pub fn new(offsets: RowOffsets<'_>, depth: usize) -> Result<Self> {
        let bin_of = |[_, start, end]: [u32; 3]| {
            let halvings: u32 = ((end - start) as usize).div_ceil(depth).next_power_of_two().ilog2();
            (Self::BINS - 1).saturating_sub(halvings as usize)
        };
        let mut starts: [u32; Self::BINS + 1] = [0; Self::BINS + 1];
        let cuts: Vec<CutRow> = Self::cut(offsets, |piece| starts[bin_of(piece) + 1] += 1);
        (0..Self::BINS).for_each(|bin| starts[bin + 1] += starts[bin]);
        let (mut rows, mut next): (Vec<[u32; 3]>, [u32; Self::BINS + 1]) =
            (tabulate(starts[Self::BINS] as usize, |_| [0; 3])?, starts);
        Self::cut(offsets, |piece| {
            let place: &mut u32 = &mut next[bin_of(piece)];
            rows[*place as usize] = piece;
            *place += 1;
        });
        Ok(Self { rows, starts, cuts })
    }

    /// Visits the pieces in the order of their entries. A row's last piece has its number.
    fn cut(offsets: RowOffsets<'_>, mut visit: impl FnMut([u32; 3])) -> Vec<CutRow> {
        let (mut cuts, mut carries): (Vec<CutRow>, u32) = (Vec::new(), 0);
        for (row, pair) in (0..).zip(offsets.0.windows(2)) {
            let (mut start, first_tile): (u32, u32) = (pair[0], carries);
            while pair[1] - start > Self::PIECE {
                visit([Self::CARRY + carries, start, start + Self::PIECE]);
                (start, carries) = (start + Self::PIECE, carries + 1);
            }
            visit([row, start, pair[1]]);
            if carries > first_tile {
                cuts.push(CutRow { row, first_tile, tiles: carries - first_tile });
            }
        }
        cuts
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
        let bins = RowBins::new(RowOffsets(&[7, 11, 16, 16, 4112, 4120]), 4).unwrap();
        assert_eq!(bins.rows, [[3, 16, 4112], [1, 11, 16], [4, 4112, 4120], [0, 7, 11], [2, 16, 16]]);
        assert_eq!(bins.starts, [0, 1, 1, 1, 1, 1, 1, 1, 1, 3, 5]);
        assert_eq!(bins.cuts, []);
        assert_eq!([0, 8, 9].map(RowBins::shares), [512, 2, 1]);
    }

    #[test]
    fn very_long_rows_are_cut_and_their_last_pieces_finish_them() {
        let bins = RowBins::new(RowOffsets(&[1, 8194, 8196, 16_388]), 4).unwrap();
        let carry = RowBins::CARRY;
        assert_eq!(
            bins.rows,
            [
                [carry, 1, 4097],
                [carry + 1, 4097, 8193],
                [carry + 2, 8196, 12_292],
                [2, 12_292, 16_388],
                [0, 8193, 8194],
                [1, 8194, 8196]
            ]
        );
        assert_eq!(
            bins.cuts,
            [CutRow { row: 0, first_tile: 0, tiles: 2 }, CutRow { row: 2, first_tile: 2, tiles: 1 }]
        );
    }
}
