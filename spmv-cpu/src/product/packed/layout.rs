//! The packed format of one part of a matrix. It depends on the pattern alone.
//!
//! A slice is eight lanes that advance in steps. In a step, each lane that is on takes its next entry. The values
//! follow one another in that order, with no padding.

use std::ops::Range;

use spmv_core::format::RowOffsets;
use spmv_core::product::Boundary;

pub(super) const LANES: usize = 8;
pub(super) const ALL_LANES: u8 = u8::MAX;
/// The most rows that are sorted together. More would cost locality.
pub(super) const NEIGHBOURHOOD: usize = 2048;
/// The side of a block: the unknowns of a node in three dimensions.
pub(super) const BLOCK: usize = 3;

#[derive(Default)]
pub(super) struct Layout {
    pub(super) slices: Vec<Slice>,
    /// Slices with the same pattern share their windows. The lists below are read straight through.
    pub(super) windows: Vec<Window>,
    pub(super) near_columns: Vec<[u16; LANES]>,
    pub(super) far_columns: Vec<[u32; LANES]>,
    /// For each step that is not whole, unless it has a window.
    pub(super) masks: Vec<u8>,
    pub(super) listed_rows: Vec<[u16; LANES]>,
    /// The same number for each slice: columns that later ones need.
    pub(super) prefetches: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Slice {
    pub(super) row: u32,
    /// The column that its own are counted from.
    pub(super) origin: u32,
    pub(super) steps: u32,
    /// So many of the first steps have every lane on, and take any window as it lies. They need no mask.
    pub(super) whole: u32,
    /// Its first in [`Layout::windows`], if it has any.
    pub(super) window: u32,
    pub(super) source: Source,
    pub(super) target: Target,
    /// The lanes that have a row.
    pub(super) rows: u8,
    /// How many such slices follow one another, each eight rows and columns further on. Only windows repeat.
    pub(super) repeats: u8,
}

impl Slice {
    /// At least as many as each repeat has.
    pub(super) fn most_values(&self) -> usize {
        self.steps as usize * LANES * if self.source == Source::Blocks { BLOCK * BLOCK } else { 1 }
    }
}

/// How a slice finds its elements of x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    Windows,
    /// Its rows have the same columns, so a step takes one 16-bit column for all of them.
    Twins,
    /// Its rows are one row of dense blocks. A lane takes a block in each step, by the 32-bit number of its first column,
    /// and no step is whole. Their values go by column, then by row, and then by lane.
    Blocks,
    /// By 16-bit columns.
    Near,
    /// By 32-bit columns.
    Far,
}

/// Where a slice's sums go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target {
    /// To `row` and those after it.
    Consecutive,
    /// To the next of [`Layout::listed_rows`], counted from `row`.
    Listed,
    /// All lanes are on `row`.
    Single,
}

/// A step whose columns lie among eight adjacent ones, so that one load and one permutation fetch them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub(super) struct Window {
    /// The first of the eight, from the slice's origin.
    pub(super) column: u32,
    /// Three bits for each lane, which say which of them it takes; then the mask.
    pub(super) picks: u32,
}

impl Window {
    /// The picks of a step in which lane `i` takes element `i`.
    pub(super) const STRAIGHT: u32 = 0o76543210 | (ALL_LANES as u32) << 24;

    #[inline(always)]
    pub(super) fn mask(self) -> u8 {
        (self.picks >> 24) as u8
    }
}

impl Layout {
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.slices[..])
            + size_of_val(&self.windows[..])
            + size_of_val(&self.near_columns[..])
            + size_of_val(&self.far_columns[..])
            + size_of_val(&self.masks[..])
            + size_of_val(&self.listed_rows[..])
            + size_of_val(&self.prefetches[..])
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.slices.shrink_to_fit();
        self.windows.shrink_to_fit();
        self.near_columns.shrink_to_fit();
        self.far_columns.shrink_to_fit();
        self.masks.shrink_to_fit();
        self.listed_rows.shrink_to_fit();
    }
}

/// A part finishes the rows `start.row..end.row`, and has what lies before `end` of the next.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub(super) start: Boundary,
    pub(super) end: Boundary,
}

impl Share {
    pub(super) fn of(cells: &[Boundary]) -> Self {
        Self { start: cells[0], end: cells[cells.len() - 1] }
    }

    /// Those of a row's entries that are this part's.
    #[inline]
    pub(super) fn entries(self, offsets: RowOffsets<'_>, row: usize) -> Range<usize> {
        let end: usize = if row < self.end.row { offsets.start(row + 1) } else { self.end.entry };
        offsets.start(row).max(self.start.entry)..end
    }
}
