//! Products that add into rows of Y named by columns: the transposed one and the symmetric one.
//!
//! So that threads cannot race, each owns a band of Y's rows, and goes through the blocks of the matrix that reach it.
//! Where all blocks reach all bands, that repeats work. So there the matrix is first cut into a few runs of rows, each
//! with a private window on Y, and a second pass sums the windows. The runs follow from the matrix and the problem,
//! and the bands change no sum, so the bits do not depend on the threads.

mod add;
mod mirror;
mod reach;

use std::ops::Range;

use add::AddRows;
use reach::{Block, reach_of, runs};
use spmv_core::format::Buffer;
use spmv_core::product::Refresh;
use spmv_core::{CsrView, Dense, KernelInfo, Layout, Parameter, Result, Scalar, Unsupported};

use super::operands::{NEAR_BYTES, RowMajorX, SharedY, row_major_zeros};
use super::parts::{PARTS, part_count};
use super::repeats::spread;
use super::{Algorithm, Call, Kernel, Setup};
use crate::simd::{Element, PanelRoutine, Portable, dispatch_panels};

/// The runs of rows. One adds straight into a row-major Y.
const RUNS: Parameter = Parameter::range("runs", 1, 64);
/// By default there are as many of these as the windows allow.
const RUN_COUNTS: [usize; 4] = [16, 8, 4, 2];
/// The windows may have one element for this many entries, unless they are two vectors.
const ENTRIES_PER_ELEMENT: usize = 4;
/// A matrix is banded if a block reaches at most one in this many rows of Y, on average.
const BANDED: usize = 16;
/// The most bands for a thread. Each costs a second visit to the blocks on its edge.
const MOST_BANDS: usize = 4;
/// The entries that are sampled for each band, to give the bands equal shares.
const SAMPLES: usize = 32;
/// The elements of Y that the second pass sums at a time.
const TILE: usize = 1024;

pub(super) fn scatter() -> Kernel {
    let info = KernelInfo::new("cpu-scatter", "the transposed product, straight from CSR");
    Kernel::new(info.with_parameter(RUNS).with_parameter(PARTS), prepare::<f32, false>, prepare::<f64, false>)
}

pub(super) fn symmetric() -> Kernel {
    let info = KernelInfo::new("cpu-symmetric", "reads only the lower triangle, and uses it both ways");
    Kernel::new(info.with_parameter(RUNS).with_parameter(PARTS), prepare::<f32, true>, prepare::<f64, true>)
}

struct Scatter<T, const SYMMETRIC: bool> {
    blocks: Vec<Block>,
    bands: Vec<Band>,
    /// None if the bands add straight into Y.
    windows: Vec<Window>,
    sums: Buffer<T>,
    /// The second pass: each part's rows of Y, and a tile to sum them in.
    shares: Vec<(Range<usize>, Dense<T>)>,
    x: RowMajorX<T>,
}

/// What one run adds into some rows of Y.
struct Band {
    blocks: Range<usize>,
    y_rows: Range<usize>,
    /// Its part of the run's window, if there is one.
    sums: Range<usize>,
}

struct Window {
    y_rows: Range<usize>,
    sums: Range<usize>,
}

fn prepare<T: Element, const SYMMETRIC: bool>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    if SYMMETRIC && !mirror::is_symmetric(matrix, executor) {
        return Err(Unsupported::NotSymmetric.into());
    }
    if !SYMMETRIC && !problem.is_transposed() {
        return Err(Unsupported::OnlyTranspose.into());
    }
    let (k, cols, threads): (usize, usize, usize) = (problem.k(), matrix.cols(), part_count(setup, 1));
    let blocks: Vec<Block> = reach::blocks(matrix, SYMMETRIC, executor);
    let narrowness: usize = narrowness(&blocks, cols);
    let run_count: usize =
        info.setting(&RUNS).unwrap_or_else(|| if narrowness > 0 { 1 } else { most_runs(matrix, &blocks, k) });
    let is_direct: bool = run_count == 1 && problem.y_layout() == Layout::RowMajor;
    let band_count: usize =
        part_count(setup, (narrowness / threads).clamp(1, MOST_BANDS)).div_ceil(run_count);

    let (mut bands, mut windows, mut len): (Vec<Band>, Vec<Window>, usize) = (Vec::new(), Vec::new(), 0);
    for run in runs(matrix, &blocks, run_count) {
        let y_rows: Range<usize> = if is_direct { 0..cols } else { reach_of(&blocks[run.clone()]) };
        let place = |row: usize| {
            if is_direct { 0 } else { len.saturating_add((row - y_rows.start).saturating_mul(k)) }
        };
        let edges: Vec<usize> = edges(matrix, &blocks[run.clone()], y_rows.clone(), band_count);
        bands.extend(edges.windows(2).map(|pair| Band {
            blocks: run.clone(),
            y_rows: pair[0]..pair[1],
            sums: place(pair[0])..place(pair[1]),
        }));
        let sums: Range<usize> = len..place(y_rows.end);
        len = sums.end;
        windows.extend((!is_direct).then_some(Window { y_rows, sums }));
    }
    let sums: Buffer<T> = Buffer::zeroed_on(executor, len.min(isize::MAX as usize))?;
    let share = |part: usize| {
        Ok((
            cols * part / threads..cols * (part + 1) / threads,
            row_major_zeros(cols.min(TILE.div_ceil(k)), k)?,
        ))
    };
    let shares = (0..if is_direct { 0 } else { threads }).map(share).collect::<Result<_>>()?;
    Ok(Box::new(Scatter::<T, SYMMETRIC> { blocks, bands, windows, sums, shares, x: RowMajorX::new(setup)? }))
}

/// Whether many threads can share the transposed product with little repeated work.
pub(super) fn scales<T: Scalar>(Setup { matrix, problem, executor, .. }: Setup<'_, T>) -> bool {
    let blocks: Vec<Block> = reach::blocks(matrix, false, executor);
    narrowness(&blocks, matrix.cols()) > 0 || most_runs(matrix, &blocks, problem.k()) >= RUN_COUNTS[1]
}

/// How many times narrower a block's reach is than that of a matrix which only just counts as banded.
fn narrowness(blocks: &[Block], cols: usize) -> usize {
    let mean_reach: usize = blocks.iter().map(|block| block.reach.len()).sum::<usize>() / blocks.len();
    cols / BANDED / mean_reach.max(1)
}

/// As many runs as have small enough windows.
fn most_runs<T: Scalar>(matrix: CsrView<'_, T>, blocks: &[Block], k: usize) -> usize {
    let fits = |&count: &usize| {
        let rows: usize =
            runs(matrix, blocks, count).into_iter().map(|run| reach_of(&blocks[run]).len()).sum();
        let is_small: bool = rows.saturating_mul(k) <= matrix.nnz() / ENTRIES_PER_ELEMENT;
        count * count <= blocks.len() && (is_small || count * k == 2 && rows <= matrix.nnz())
    };
    RUN_COUNTS.into_iter().find(fits).unwrap_or(1)
}

/// The boundaries of up to `count` bands of `y_rows`, into which `run` adds about equally often.
fn edges<T: Scalar>(matrix: CsrView<'_, T>, run: &[Block], y_rows: Range<usize>, count: usize) -> Vec<usize> {
    let entries: Range<usize> = match (run.first(), run.last()) {
        (Some(first), Some(last)) if count > 1 => {
            matrix.row_start(first.rows.start)..matrix.row_start(last.rows.end)
        }
        _ => 0..0,
    };
    let columns: &[u32] = &matrix.columns()[entries];
    let mut sample: Vec<u32> =
        (0..count * SAMPLES).filter_map(|index| columns.get(spread(index, columns.len())).copied()).collect();
    sample.sort_unstable();
    let inner = sample
        .iter()
        .step_by(SAMPLES)
        .skip(1)
        .map(|&column| (column as usize).clamp(y_rows.start, y_rows.end));
    let mut edges: Vec<usize> = [y_rows.start].into_iter().chain(inner).chain([y_rows.end]).collect();
    edges.dedup();
    edges
}

impl<T: Element, const SYMMETRIC: bool> Algorithm<T> for Scatter<T, SYMMETRIC> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { matrix, executor, alpha, beta, .. } = call;
        let (x, y) = (self.x.of(call.x, executor, self.bands.len().max(1)), SharedY::new(&mut call.y));
        let (k, is_direct): (usize, bool) = (x.shape().cols(), self.windows.is_empty());
        let is_small: bool = size_of_val(matrix.values()) <= NEAR_BYTES;
        let add = |Band { blocks, y_rows, .. }: &mut Band, window: &mut [T]| {
            let (sums, step, alpha, beta): (*mut T, usize, T, T) = match is_direct {
                true => (y.row(0), y.shape.row_step(), alpha, beta),
                false => (window.as_mut_ptr().wrapping_sub(y_rows.start * k), k, T::ONE, T::ZERO),
            };
            // Rows are scaled just before their first use, so that they come into the cache only once.
            let mut ready: usize = y_rows.start;
            // SAFETY: the band's rows are its own, in Y or in the window, and those that a block reaches have been
            // scaled. The plan checked the operands, and an executor has its instruction set.
            unsafe {
                for Block { rows, reach } in &self.blocks[blocks.clone()] {
                    if reach.start >= y_rows.end || reach.end <= y_rows.start {
                        continue;
                    }
                    let needed: usize = reach.end.clamp(ready, y_rows.end);
                    scale(sums, (step, k), ready..needed, beta);
                    ready = needed;
                    let (rows, band): (Range<usize>, Range<usize>) = (rows.clone(), y_rows.clone());
                    let is_inside: bool = reach.start >= band.start && reach.end <= band.end;
                    let (x, x_step): (*const T, usize) = (x.as_slice().as_ptr(), x.shape().row_step());
                    let routine = AddRows::<T, SYMMETRIC> {
                        matrix,
                        rows,
                        band,
                        is_small,
                        is_inside,
                        alpha,
                        x,
                        x_step,
                        sums,
                        step,
                    };
                    match (k, x_step, step) {
                        // With these as constants, no index is multiplied.
                        (1, 1, 1) => {
                            (&AddRows { x_step: 1, step: 1, ..routine }).run::<Portable<T, 1>, 1, false>(0, 1)
                        }
                        (1, ..) => (&routine).run::<Portable<T, 1>, 1, false>(0, 1),
                        _ => dispatch_panels(executor.isa(), &routine, k),
                    }
                }
                scale(sums, (step, k), ready..y_rows.end, beta);
            }
        };
        // SAFETY: the bands divide the windows among them.
        unsafe { executor.for_each_piece(&mut self.bands, &mut self.sums, |band| band.sums.clone(), add) };

        executor.for_each(&mut self.shares, |(rows, tile)| {
            let height: usize = TILE.div_ceil(k);
            for first in rows.clone().step_by(height) {
                let tile: &mut [T] = &mut tile.as_mut_slice()[..height.min(rows.end - first) * k];
                tile.fill(T::ZERO);
                self.windows.iter().for_each(|window| window.add_to(tile, first, k, &self.sums));
                // SAFETY: the shares divide the rows of Y among them.
                unsafe { y.update(first, alpha, tile, beta) };
            }
        });
        Ok(())
    }

    fn refresh(&mut self, Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Refresh> {
        // Zeros of opposite signs are equal, although their hashes are not.
        if SYMMETRIC && mirror::imbalance(matrix, executor) != 0 && !mirror::is_symmetric(matrix, executor) {
            return Err(Unsupported::NotSymmetric.into());
        }
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        let tiles: usize = self.shares.iter().map(|(_, tile)| size_of_val(tile.as_slice())).sum();
        size_of_val(&self.blocks[..])
            + size_of_val(&self.bands[..])
            + size_of_val(&self.windows[..])
            + size_of_val(&self.sums[..])
            + size_of_val(&self.shares[..])
            + tiles
            + self.x.bytes()
    }
}

/// Multiplies `k` elements of each of `rows` by `beta`, and does not read them if that is 0.
///
/// # Safety
/// They lie at `start`, with `step` from one row to the next, and no other thread uses them.
unsafe fn scale<T: Scalar>(start: *mut T, (step, k): (usize, usize), rows: Range<usize>, beta: T) {
    if beta == T::ONE || rows.is_empty() {
        return;
    }
    let (count, len): (usize, usize) = if step == k { (1, rows.len() * k) } else { (rows.len(), k) };
    for row in rows.take(count) {
        // SAFETY: the caller's conditions. Rows without gaps are taken as one.
        let own: &mut [T] = unsafe { std::slice::from_raw_parts_mut(start.wrapping_add(row * step), len) };
        match beta == T::ZERO {
            true => own.fill(T::ZERO),
            false => own.iter_mut().for_each(|element| *element = beta * *element),
        }
    }
}

impl Window {
    /// Adds whatever the window has of the rows in `tile`, which start at `first`.
    fn add_to<T: Scalar>(&self, tile: &mut [T], first: usize, k: usize, sums: &[T]) {
        let common: usize = first.max(self.y_rows.start);
        if let Some(totals) = tile.get_mut((common - first) * k..)
            && let Some(sums) = sums[self.sums.clone()].get((common - self.y_rows.start) * k..)
        {
            totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += sum);
        }
    }
}
