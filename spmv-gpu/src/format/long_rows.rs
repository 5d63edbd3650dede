//! The adaptive SpMV of Lu, Niu and Liu (ICPP 2020): long rows apart, and a rule for the rest.

use super::{CutRow, RowOffsets};

/// The longest mean row that gets one thread.
const SCALAR_MEAN: usize = 12;
/// The percentages of empty rows above which DCSR is used.
const SCALAR_EMPTY: usize = 50;
const VECTOR_EMPTY: usize = 15;
/// The entries of a long row that one warp takes.
const PIECE: usize = 1024;

/// A matrix's long rows in pieces, and the kernel that suits its other rows.
#[derive(Clone, Debug)]
pub struct LongRows {
    /// The first entry of each piece and the one past its last, numbered as in the offsets.
    pub pieces: Vec<[u32; 2]>,
    /// Each long row, with its pieces for tiles.
    pub rows: Vec<CutRow>,
    /// The mean length of the other rows that have entries, rounded up.
    pub mean: usize,
    /// Whether those get several lanes each.
    pub is_vector: bool,
    /// Whether they are doubly compressed.
    pub is_compressed: bool,
}

impl LongRows {
    /// Sets apart the rows with more than `threshold` entries.
    pub fn new(offsets: RowOffsets<'_>, threshold: usize) -> Self {
        let (mut pieces, mut rows): (Vec<[u32; 2]>, Vec<CutRow>) = (Vec::new(), Vec::new());
        let (mut empty, mut short_entries): (usize, usize) = (0, 0);
        for (row, pair) in offsets.0.windows(2).enumerate() {
            let length: usize = offsets.length(row);
            empty += usize::from(length == 0);
            if length <= threshold {
                short_entries += length;
                continue;
            }
            let tiles: u32 = length.div_ceil(PIECE) as u32;
            rows.push(CutRow { row: row as u32, first_tile: pieces.len() as u32, tiles });
            let piece = |first: u32| [first, pair[1].min(first + PIECE as u32)];
            pieces.extend((pair[0]..pair[1]).step_by(PIECE).map(piece));
        }
        let mean: usize = short_entries.div_ceil((offsets.rows() - empty - rows.len()).max(1));
        let is_vector: bool = mean > SCALAR_MEAN;
        let most_empty: usize = if is_vector { VECTOR_EMPTY } else { SCALAR_EMPTY };
        Self { pieces, rows, mean, is_vector, is_compressed: 100 * empty > most_empty * offsets.rows() }
    }
}
