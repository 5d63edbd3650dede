//! A triangle in the order of its levels, cut into recursive blocks.

use std::ops::Range;

use rayon::prelude::*;
use spmv_core::Result;
use spmv_core::format::{Pattern, Rearranged};
use spmv_core::memory::with_capacity;

/// A triangle on the diagonal, or a rectangle below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its rows.
    pub rows: Range<usize>,
    /// Its columns.
    pub cols: Range<usize>,
}

impl Block {
    /// Whether it is on the diagonal.
    pub fn is_triangle(&self) -> bool {
        self.rows == self.cols
    }
}

/// The blocks of a lower triangle in the order of their work, halved until a triangle has fewer rows than `limit`.
pub fn recursive_blocks(rows: usize, limit: usize) -> Vec<Block> {
    let halved = (0..).map(|times| rows.div_ceil(1 << times).max(1));
    let size: usize = halved.take(usize::BITS as usize).find(|&size| size < limit).unwrap_or(1);
    let span = |first: usize, end: usize| first * size..rows.min(end * size);
    let after = |solved: usize| {
        let width: usize = 1 << solved.trailing_zeros();
        let triangle: Block = Block { rows: span(solved - 1, solved), cols: span(solved - 1, solved) };
        [triangle, Block { rows: span(solved, solved + width), cols: span(solved - width, solved) }]
    };
    (1..=rows.div_ceil(size)).flat_map(after).filter(|block| !block.rows.is_empty()).collect()
}

/// One triangle of a square pattern, with its rows and columns renumbered so that it is a lower one.
#[derive(Debug)]
pub struct LevelOrdered {
    offsets: Vec<usize>,
    /// The new column and the original entry, sorted within each row.
    entries: Vec<(u32, u32)>,
}

impl LevelOrdered {
    /// `order` has each row once, and after all rows that it needs.
    pub fn new(pattern: Pattern<'_>, is_upper: bool, order: &[u32]) -> Result<Self> {
        let mut places: Vec<u32> = with_capacity(order.len())?;
        places.resize(order.len(), 0);
        (0..).zip(order).for_each(|(place, &row)| places[row as usize] = place);
        let own = |row: u32| {
            let all: Range<usize> = pattern.offsets.entries(row as usize);
            let is_before = |&column: &u32| if is_upper { column < row } else { column <= row };
            let edge: usize = all.start + pattern.columns[all.clone()].partition_point(is_before);
            if is_upper { edge..all.end } else { all.start..edge }
        };
        let mut offsets: Vec<usize> = with_capacity(order.len() + 1)?;
        offsets.push(0);
        order.iter().for_each(|&row| offsets.push(offsets[offsets.len() - 1] + own(row).len()));
        let mut entries: Vec<(u32, u32)> = with_capacity(offsets[order.len()])?;
        entries.par_extend(order.par_iter().flat_map_iter(|&row| {
            let mut renumbered: Vec<(u32, u32)> =
                own(row).map(|entry| (places[pattern.columns[entry] as usize], entry as u32)).collect();
            renumbered.sort_unstable();
            renumbered
        }));
        Ok(Self { offsets, entries })
    }

    /// The entries in a block, with its rows and columns counted from its first.
    pub fn cut(&self, Block { rows, cols }: &Block) -> Result<Rearranged> {
        let within = |row: usize| {
            let all: &[(u32, u32)] = &self.entries[self.offsets[row]..self.offsets[row + 1]];
            let from = |edge: usize| all.partition_point(|&(column, _)| (column as usize) < edge);
            &all[from(cols.start)..from(cols.end)]
        };
        let count: usize = rows.clone().map(|row| within(row).len()).sum();
        let (offsets, columns, sources) =
            (with_capacity(rows.len() + 1)?, with_capacity(count)?, with_capacity(count)?);
        let mut cut: Rearranged = Rearranged { offsets, columns, sources };
        cut.offsets.push(0);
        for entries in rows.clone().map(within) {
            cut.columns.extend(entries.iter().map(|&(column, _)| column - cols.start as u32));
            cut.sources.extend(entries.iter().map(|&(_, source)| source));
            cut.offsets.push(cut.columns.len() as u32);
        }
        Ok(cut)
    }
}
