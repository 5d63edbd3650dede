//! Tiles with equal numbers of entries, and the rows that they cut.

use super::{Dcsr, RowOffsets};
use spmv_core::Result;
use spmv_core::format::tabulate;

const WARP: usize = 32;

/// A row for which `tiles` consecutive tiles each leave a partial sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutRow {
    /// The row.
    pub row: u32,
    /// The first of those tiles.
    pub first_tile: u32,
    /// How many there are.
    pub tiles: u32,
}

impl CutRow {
    /// Gathers the cuts, given the row that each tile leaves unfinished, if any.
    pub fn list(unfinished: impl IntoIterator<Item = Option<u32>>) -> Vec<Self> {
        let mut cuts: Vec<Self> = Vec::new();
        for (tile, row) in unfinished.into_iter().enumerate() {
            match (cuts.last_mut(), row) {
                (Some(cut), Some(row)) if cut.row == row => cut.tiles += 1,
                (_, Some(row)) => cuts.push(Self { row, first_tile: tile as u32, tiles: 1 }),
                (_, None) => {}
            }
        }
        cuts
    }
}

/// Consecutive runs of entries, all of one size but the last.
#[derive(Clone, Debug)]
pub struct EntryTiles {
    /// The row of each tile's first entry, and then the number of rows.
    pub first_rows: Vec<u32>,
    /// The rows that go on past a tile's end.
    pub cuts: Vec<CutRow>,
}

impl EntryTiles {
    /// Tiles of `size` entries.
    pub fn new(offsets: RowOffsets<'_>, size: usize) -> Result<Self> {
        let tiles: usize = offsets.nnz().div_ceil(size);
        let first_rows: Vec<u32> = tabulate(tiles + 1, |tile| offsets.row_of(tile * size) as u32)?;
        let is_cut = |next: &usize| offsets.start(first_rows[*next] as usize) < next * size;
        let cuts = CutRow::list((1..tiles).map(|next| is_cut(&next).then(|| first_rows[next])));
        Ok(Self { first_rows, cuts })
    }
}

/// Tiles of a warp of lanes, each with a few consecutive entries, and flags in place of row offsets (after
/// Baxter's ModernGPU). A tile is stored transposed, so that the lanes' loads coalesce.
#[derive(Clone, Debug)]
pub struct Segmented {
    /// For each lane of each tile, a bit for each of its entries that ends a row.
    pub row_ends: Vec<u16>,
    /// The rows that have entries.
    pub filled_rows: Vec<u32>,
    /// For each tile, the index in `filled_rows` of its first entry's row.
    pub first_rows: Vec<u32>,
    /// The rows that go on past a tile's end.
    pub cuts: Vec<CutRow>,
}

impl Segmented {
    /// Tiles with `per_lane` entries, at most 16, for each lane.
    pub fn new(offsets: RowOffsets<'_>, per_lane: usize) -> Result<Self> {
        let dcsr = Dcsr::new(offsets)?;
        let filled = RowOffsets(&dcsr.offsets);
        let EntryTiles { first_rows, mut cuts } = EntryTiles::new(filled, WARP * per_lane)?;
        cuts.iter_mut().for_each(|cut| cut.row = dcsr.rows[cut.row as usize]);
        let mut row_ends: Vec<u16> = tabulate((first_rows.len() - 1) * WARP, |_| 0)?;
        for last in (1..=filled.rows()).map(|next| filled.start(next) as u32 - 1) {
            row_ends[(last / per_lane as u32) as usize] |= 1 << (last % per_lane as u32);
        }
        Ok(Self { row_ends, filled_rows: dcsr.rows, first_rows, cuts })
    }
}
