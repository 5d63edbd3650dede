//! The ELL family: slices of lanes, each padded to one depth and stored step by step.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::{RowOffsets, check_padding};
use crate::Result;
use crate::memory::{reserve, tabulate};

/// Lanes that take their steps together. Step e of lane q is in slot `(start + e) * height + q`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The steps of all slices before it.
    pub start: u32,
    /// Its own steps.
    pub depth: u32,
    /// The position of its first row in the order.
    pub first: u32,
    /// Each row has 2^this adjacent lanes, which take its entries in turn.
    pub lane_bits: u32,
}

/// A layout of slices. Its constructors refuse one that is mostly padding.
#[derive(Clone, Debug)]
pub struct Sliced {
    /// The lanes in a slice.
    pub height: usize,
    /// The row at each position, unless the rows are in their own order.
    pub order: Option<Vec<u32>>,
    /// The slices, which cover the positions in turn.
    pub slices: Vec<Slice>,
}

impl Sliced {
    /// SELL-C-sigma (Kreutzer et al., 2014): slices of `height` rows, sorted within windows of `window`.
    pub fn sell(offsets: RowOffsets<'_>, height: usize, window: usize) -> Result<Self> {
        let order: Option<Vec<u32>> = (window > 1).then(|| longest_first(offsets, window)).transpose()?;
        Self::new(offsets, height, order, usize::MAX)
    }

    /// Slices of `height` lanes over all rows, longest first. A group's rows each get the fewest lanes that leave at
    /// most `threshold` entries to a lane, up to a slice.
    pub fn sorted(offsets: RowOffsets<'_>, height: usize, threshold: usize) -> Result<Self> {
        Self::new(offsets, height, Some(longest_first(offsets, usize::MAX)?), threshold)
    }

    fn new(
        offsets: RowOffsets<'_>,
        height: usize,
        order: Option<Vec<u32>>,
        threshold: usize,
    ) -> Result<Self> {
        let mut layout = Self { height, order, slices: Vec::new() };
        let group = |index: usize| index * height..offsets.rows().min((index + 1) * height);
        let longest: Vec<u32> = tabulate(offsets.rows().div_ceil(height), |index| {
            group(index).map(|position| offsets.length(layout.row(position))).max().unwrap_or(0) as u32
        })?;
        let mut steps: usize = 0;
        for (index, length) in longest.into_iter().enumerate() {
            let lanes: usize = (length as usize).div_ceil(threshold).next_power_of_two().min(height);
            let (depth, lane_bits): (u32, u32) = (length.div_ceil(lanes as u32), lanes.ilog2());
            reserve(&mut layout.slices, lanes)?;
            for first in group(index).step_by(height / lanes) {
                // Within the padding allowed, the steps fit 32 bits.
                layout.slices.push(Slice { start: steps as u32, depth, first: first as u32, lane_bits });
                steps += depth as usize;
            }
        }
        check_padding(steps * height, offsets.nnz())?;
        Ok(layout)
    }

    /// The number of slots, padding included.
    pub fn slots(&self) -> usize {
        self.slices.last().map_or(0, |last| last.start as usize + last.depth as usize) * self.height
    }

    /// The row at `position`.
    #[inline]
    pub fn row(&self, position: usize) -> usize {
        self.order.as_ref().map_or(position, |order| order[position] as usize)
    }

    /// The entries of a lane's row from its own first one. It takes every 2^`lane_bits`-th, one a step.
    #[inline]
    pub fn lane_entries(&self, offsets: RowOffsets<'_>, slice: Slice, lane: usize) -> Range<usize> {
        let position: usize = slice.first as usize + (lane >> slice.lane_bits);
        let row: Range<usize> =
            if position < offsets.rows() { offsets.entries(self.row(position)) } else { 0..0 };
        row.end.min(row.start + lane % (1 << slice.lane_bits))..row.end
    }

    /// Copies each entry's element of `from` to its place among the slice's `slots`, and leaves the padding.
    /// Only HYB's slice can be too shallow for them all.
    pub fn fill<E: Copy>(&self, offsets: RowOffsets<'_>, slice: Slice, from: &[E], slots: &mut [E]) {
        for lane in 0..self.height {
            let (steps, elements) =
                (slots.chunks_exact_mut(self.height), &from[self.lane_entries(offsets, slice, lane)]);
            let put = |(step, &element): (&mut [E], &E)| step[lane] = element;
            // The usual case compiles to a tighter loop.
            match slice.lane_bits {
                0 => steps.zip(elements).for_each(put),
                bits => steps.zip(elements.iter().step_by(1 << bits)).for_each(put),
            }
        }
    }
}

/// The rows, longest first within each window. Equal ones keep their order, and with it their locality.
fn longest_first(offsets: RowOffsets<'_>, window: usize) -> Result<Vec<u32>> {
    let mut order: Vec<u32> = tabulate(offsets.rows(), |row| row as u32)?;
    order
        .par_chunks_mut(window)
        .for_each(|rows| rows.par_sort_by_key(|&row| Reverse(offsets.length(row as usize))));
    Ok(order)
}
