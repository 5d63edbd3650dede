//! ELL, HYB and ELL-WARP, as layouts of slices.

use spmv_core::Result;
use spmv_core::format::{Slice, check_padding, tabulate, with_capacity};

use super::{Pattern, Rearranged, RowOffsets, Sliced};

const WARP: usize = 32;
/// HYB keeps a step in ELL only if this many rows, and a third of all rows, have an entry there.
const HYBRID_LEAST_ROWS: usize = 4096;

/// ELL (Bell and Garland, SC09): one slice of all rows, with the first `width` entries of each.
pub fn ell(offsets: RowOffsets<'_>, width: usize) -> Result<Sliced> {
    let height: usize = offsets.rows().max(1).next_multiple_of(WARP);
    check_padding(height * width, offsets.nnz())?;
    let slice = Slice { start: 0, depth: width as u32, first: 0, lane_bits: 0 };
    Ok(Sliced { height, order: None, slices: vec![slice] })
}

/// ELL-WARP (Wong, Kuhl and Darve, 2015): all rows sorted, in groups of 32, with up to `threshold` entries for a lane.
pub fn ell_warp(offsets: RowOffsets<'_>, threshold: usize) -> Result<Sliced> {
    Sliced::sorted(offsets, WARP, threshold)
}

/// The position of each row: the inverse of the layout's order.
pub fn positions(layout: &Sliced, rows: usize) -> Result<Vec<u32>> {
    let mut positions: Vec<u32> = tabulate(rows, |_| 0)?;
    (0..rows).for_each(|position| positions[layout.row(position)] = position as u32);
    Ok(positions)
}

/// The width of HYB's ELL part: the least that fewer than a third of the rows, or than 4,096, exceed.
pub fn hybrid_width(offsets: RowOffsets<'_>) -> usize {
    let least_rows: usize = offsets.rows().div_ceil(3).max(HYBRID_LEAST_ROWS);
    // That many rows cannot all be longer than this.
    let widest: usize = offsets.nnz() / least_rows;
    let mut counts: Vec<usize> = vec![0; widest + 1];
    (0..offsets.rows()).for_each(|row| counts[offsets.length(row).min(widest)] += 1);
    let mut longer: usize = offsets.rows();
    let is_enough = |count: &usize| {
        longer -= count;
        longer < least_rows
    };
    counts.iter().position(is_enough).unwrap_or(widest)
}

/// Each row without its first `width` entries: the COO part of HYB.
pub fn hybrid_tail(pattern: Pattern<'_>, width: usize) -> Result<Rearranged> {
    let tail = |row: usize| pattern.offsets.entries(row).skip(width);
    let rows: usize = pattern.offsets.rows();
    let mut offsets: Vec<u32> = with_capacity(rows + 1)?;
    let mut sources: Vec<u32> = with_capacity((0..rows).map(|row| tail(row).len()).sum())?;
    offsets.push(0);
    for row in 0..rows {
        sources.extend(tail(row).map(|entry| entry as u32));
        offsets.push(sources.len() as u32);
    }
    let columns: Vec<u32> = tabulate(sources.len(), |entry| pattern.columns[sources[entry] as usize])?;
    Ok(Rearranged { offsets, columns, sources })
}
