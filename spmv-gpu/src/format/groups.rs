//! Cuts a matrix into groups of eight adjacent rows, and long groups into pieces.

use super::{CutRow, RowOffsets};

/// The groups whose pieces are interleaved. A block of warps then works on the same rows of X.
const NEIGHBOURS: usize = 8;

/// One of the equal pieces of a group, by its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupPiece {
    /// The group's first row.
    pub row: u32,
    /// Which piece it is, from 0.
    pub number: u32,
    /// How many the group has.
    pub count: u32,
    /// Where it leaves the first of its rows' sums, unless it is the group's last piece, which finishes them.
    pub first_carry: u32,
}

/// The pieces of all groups, in the order to run them.
#[derive(Clone, Debug)]
pub struct Groups {
    /// At least one for each group.
    pub pieces: Vec<GroupPiece>,
    /// The rows that have carries. Those of one row lie [`HEIGHT`](Self::HEIGHT) apart.
    pub cuts: Vec<CutRow>,
    /// The number of carries.
    pub carries: usize,
}

impl Groups {
    /// The rows in a group.
    pub const HEIGHT: usize = 8;

    /// Pieces with about `columns` different columns.
    pub fn new(offsets: RowOffsets<'_>, columns: usize) -> Self {
        let rows: usize = offsets.rows();
        let mut pieces: Vec<GroupPiece> = Vec::with_capacity(rows.div_ceil(Self::HEIGHT));
        let (mut cuts, mut carries): (Vec<CutRow>, usize) = (Vec::new(), 0);
        for neighbours in (0..rows).step_by(NEIGHBOURS * Self::HEIGHT) {
            let first_piece: usize = pieces.len();
            for row in (neighbours..rows).step_by(Self::HEIGHT).take(NEIGHBOURS) {
                let end: usize = rows.min(row + Self::HEIGHT);
                let count: usize =
                    likely_columns(RowOffsets(&offsets.0[row..=end]), columns).div_ceil(columns);
                pieces.extend((0..count).map(|number| GroupPiece {
                    row: row as u32,
                    number: number as u32,
                    count: count as u32,
                    first_carry: (carries + number * Self::HEIGHT) as u32,
                }));
                if count > 1 {
                    cuts.extend((row..end).filter(|&cut| offsets.length(cut) > 0).map(|cut| CutRow {
                        row: cut as u32,
                        first_tile: (carries + cut - row) as u32,
                        tiles: count as u32 - 1,
                    }));
                    carries += (count - 1) * Self::HEIGHT;
                }
            }
            pieces[first_piece..].sort_by_key(|piece| piece.number);
        }
        Self { pieces, cuts, carries }
    }
}

/// A guess at a group's different columns, from its lengths alone, and no less than `least`.
fn likely_columns(group: RowOffsets<'_>, least: usize) -> usize {
    if group.nnz() <= least { least } else { group.longest().max(group.nnz() / 4).max(least) }
}
