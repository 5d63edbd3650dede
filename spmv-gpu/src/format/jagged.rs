//! Cuts a matrix into slices of adjacent rows, each for one warp, that pad nothing.

use std::ops::Range;

use rayon::prelude::*;

use super::{CutRow, RowOffsets};

const WARP: usize = 32;
/// The rows that one thread of the host cuts into slices.
const STRETCH: usize = 1 << 15;
/// The depths that are tried on uneven rows.
const DEPTHS: [usize; 10] = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96];
/// What starting and finishing a slice costs, in steps.
const OVERHEAD: usize = 8;
/// A row that has a warp to itself may always be this deep, because cutting it costs a second launch.
const LEAST_CUT_DEPTH: usize = 48;

/// Where a slice starts, which is also where the one before it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JaggedSlice {
    /// The first unfinished row.
    pub row: u32,
    /// The first unused entry.
    pub entry: u32,
    /// The most entries for a lane. Each row has the fewest lanes that keep to it, and at least one.
    pub depth: u32,
}

/// Slices that either finish all their rows, or hold a piece of one row that fills the whole warp.
#[derive(Clone, Debug)]
pub struct Jagged {
    /// The slices, and then the end of the matrix.
    pub slices: Vec<JaggedSlice>,
    /// The rows that go on past a slice's end.
    pub cuts: Vec<CutRow>,
}

impl Jagged {
    /// Slices of at most `most_depth`, except that a row alone in its slice may have a depth of 48.
    pub fn new(offsets: RowOffsets<'_>, most_depth: usize) -> Self {
        let rows: usize = offsets.rows();
        let stretch =
            |index: usize| slices_of(offsets, index * STRETCH..rows.min((index + 1) * STRETCH), most_depth);
        let stretches: Vec<Vec<JaggedSlice>> =
            (0..rows.div_ceil(STRETCH)).into_par_iter().map(stretch).collect();
        let mut slices: Vec<JaggedSlice> = stretches.concat();
        slices.push(JaggedSlice { row: rows as u32, entry: offsets.nnz() as u32, depth: 0 });
        let unfinished = slices.windows(2).map(|pair| (pair[0].row == pair[1].row).then_some(pair[0].row));
        Self { cuts: CutRow::list(unfinished), slices }
    }
}

fn slices_of(offsets: RowOffsets<'_>, mut rows: Range<usize>, most_depth: usize) -> Vec<JaggedSlice> {
    let mut slices: Vec<JaggedSlice> = Vec::new();
    let mut entry: usize = offsets.start(rows.start);
    while !rows.is_empty() {
        let left: usize = offsets.start(rows.start + 1) - entry;
        let (taken, depth): (usize, usize) = if left > WARP * most_depth {
            let pieces: usize = left.div_ceil(WARP * most_depth.max(LEAST_CUT_DEPTH));
            (usize::from(pieces == 1), left.div_ceil(WARP * pieces))
        } else {
            let mut lengths: [usize; WARP] = [left; WARP];
            let count: usize = rows.len().min(WARP);
            (1..count).for_each(|index| lengths[index] = offsets.length(rows.start + index));
            fullest(&lengths[..count], most_depth)
        };
        slices.push(JaggedSlice { row: rows.start as u32, entry: entry as u32, depth: depth as u32 });
        rows.start += taken;
        entry = if taken == 0 { entry + WARP * depth } else { offsets.start(rows.start) };
    }
    slices
}

/// How many of the rows with these lengths to take, and at what depth, to get the most work out of a step.
fn fullest(lengths: &[usize], most_depth: usize) -> (usize, usize) {
    let (longest, total): (usize, usize) =
        (lengths.iter().copied().fold(1, usize::max), lengths.iter().sum());
    // Even rows keep a lane each, which also keeps their patterns alike.
    if longest <= most_depth && 2 * longest * lengths.len() <= 3 * total {
        return (lengths.len(), longest);
    }
    let deepest: usize = longest.min(most_depth);
    let fit = |depth: usize| {
        let (mut lanes, mut taken, mut work): (usize, usize, usize) = (0, 0, 0);
        for &length in lengths {
            lanes += if length <= depth { 1 } else { length.div_ceil(depth) };
            if lanes > WARP {
                break;
            }
            // Writing y counts like an entry.
            (taken, work) = (taken + 1, work + length + 1);
        }
        (work as f64 / (depth + OVERHEAD) as f64, taken, depth)
    };
    let shallower = DEPTHS.into_iter().take_while(|&depth| depth < deepest).map(fit);
    let (_, taken, depth) =
        shallower.fold(fit(deepest), |best, other| if other.0 > best.0 { other } else { best });
    (taken, depth)
}
