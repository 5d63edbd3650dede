//! Divides rows into groups, and writes their patterns.

use std::ops::Range;

use spmv_core::format::Pattern;
use spmv_core::product::Boundary;

use super::layout::{HEIGHT, Header, Layout, Run, Section};
use super::misses::CacheModel;
use super::union::Union;
use crate::product::operands::TILE_ROWS;

/// Starting a run costs about as much as this many loads of a row of X.
const LOADS_PER_RUN: usize = 6;
/// The rows after one whose neighbours had too little in common, for which that is assumed.
const RESPITE: usize = 5;

/// No row is longer than [`Header::LONGEST`]. The groups of a cell do not depend on the cells before it.
pub(super) fn encode(matrix: Pattern<'_>, cells: &[Boundary], mut cache: Option<CacheModel>) -> Layout {
    let rows: Range<usize> = cells[0].row..cells[cells.len() - 1].row;
    let mut encoder: Encoder<'_> =
        Encoder { matrix, end: rows.start, layout: Layout::default(), union: Union::default(), next_try: 0 };
    let (mut row, mut group, mut section_end): (usize, u32, usize) = (rows.start, 0, 0);
    // The place of the last header in this section.
    let mut last: Option<usize> = None;
    let section = |layout: &Layout, row: usize, group: u32| Section {
        row: row as u32,
        group,
        miss: layout.misses.len() as u32,
        value: (matrix.offsets.start(row) - matrix.offsets.start(rows.start)) as u32,
        word: layout.words.len(),
    };
    while row < rows.end {
        if row == encoder.end {
            let next: usize = cells.partition_point(|cell| cell.row <= row);
            (encoder.end, encoder.next_try, section_end) = (cells[next].row, 0, 0);
        }
        if row + HEIGHT > section_end {
            encoder.layout.sections.push(section(&encoder.layout, row, group));
            (section_end, last) = (row + TILE_ROWS, None);
        }
        let height: usize = encoder.add_group(row, &mut last);
        if let Some(cache) = &mut cache {
            let entries: Range<usize> = matrix.offsets.start(row)..matrix.offsets.start(row + height);
            cache.visit(&matrix.columns[entries], &mut encoder.layout);
        }
        (row, group) = (row + height, group + 1);
    }
    let mut layout: Layout = encoder.layout;
    layout.sections.push(section(&layout, row, group));
    cache.inspect(|cache| cache.finish(&mut layout));
    layout.words.shrink_to_fit();
    layout
}

struct Encoder<'a> {
    matrix: Pattern<'a>,
    /// Of the cell.
    end: usize,
    layout: Layout,
    union: Union,
    /// The first row from which rows with different columns may be grouped.
    next_try: usize,
}

impl<'a> Encoder<'a> {
    /// Adds the group that starts at `row`, and returns its height. It may repeat the pattern at `last`.
    fn add_group(&mut self, row: usize, last: &mut Option<usize>) -> usize {
        let last_height: usize = last.map_or(0, |at| Header(self.layout.words[at]).height());
        let repeats: bool = last_height > 0 && self.repeats(row, last_height);
        let twins: usize = if repeats && last_height > 1 { last_height } else { self.twins(row) };
        let height: usize = if twins == 1 && self.is_worth_merging(row) { HEIGHT } else { twins };
        if let Some(at) = *last
            && repeats
            && height == last_height
        {
            self.layout.words[at] += Header::ONE_MORE_GROUP;
            return height;
        }
        *last = Some(self.layout.words.len());
        let (own, words): (&[u32], &mut Vec<u32>) = (self.columns(row), &mut self.layout.words);
        let from_row = |column: u32| column.wrapping_sub(row as u32);
        if height == twins {
            words.push(Header::new(height, if height == 1 { own.len() } else { 1 }).0);
            words.extend((height > 1).then(|| Run::new((1 << height) - 1, own.len()).0));
            words.extend(own.iter().copied().map(from_row));
        } else {
            words.push(Header::new(height, self.union.runs().count()).0);
            for (members, columns) in self.union.runs() {
                words.push(Run::new(members, columns.len()).0);
                words.extend(columns.iter().copied().map(from_row));
            }
        }
        height
    }

    fn columns(&self, row: usize) -> &'a [u32] {
        &self.matrix.columns[self.matrix.offsets.entries(row)]
    }

    /// Whether `height` rows from `row` are those before them, moved along the diagonal.
    fn repeats(&self, row: usize, height: usize) -> bool {
        let is_moved = |row: usize| {
            let (own, earlier): (&[u32], &[u32]) = (self.columns(row), self.columns(row - height));
            own.len() == earlier.len()
                && own
                    .iter()
                    .zip(earlier)
                    .fold(true, |all, (&own, &earlier)| all & (own == earlier + height as u32))
        };
        row + height <= self.end && (row..row + height).all(is_moved)
    }

    /// How many rows from `row` have the same columns, and enough of them to share.
    fn twins(&self, row: usize) -> usize {
        let own: &[u32] = self.columns(row);
        let is_twin = |&other: &usize| {
            let other: &[u32] = self.columns(other);
            own.len() >= LOADS_PER_RUN && other.first() == own.first() && other == own
        };
        1 + (row + 1..self.end.min(row + HEIGHT)).take_while(is_twin).count()
    }

    /// Whether a full group from `row` has enough in common, and parts no twins. If so, the union is its own.
    fn is_worth_merging(&mut self, row: usize) -> bool {
        if row < self.next_try || row + HEIGHT > self.end {
            return false;
        }
        let entries: usize = self.matrix.offsets.start(row + HEIGHT) - self.matrix.offsets.start(row);
        if entries < HEIGHT * LOADS_PER_RUN || (row + 1..row + HEIGHT).any(|other| self.twins(other) > 1) {
            return false;
        }
        self.union.merge(self.matrix, row);
        let loads: usize = self.union.runs().map(|(_, columns)| columns.len() + LOADS_PER_RUN).sum();
        if loads > entries {
            self.next_try = row + 1 + RESPITE;
        }
        loads <= entries
    }
}
