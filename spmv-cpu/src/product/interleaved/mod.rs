//! SpMM on four rows of like length at a time, so that short rows wait neither for additions nor for branches.

mod layout;
mod multiply;

use std::ops::Range;

use layout::{Group, HEIGHT, interleave, windows};
use multiply::{LEAD, Multiply};
use spmv_core::format::{Buffer, RowOffsets};
use spmv_core::product::Refresh;
use spmv_core::{Dense, KernelInfo, Layout, Parameter, Result, Unsupported};

use super::cache::PREFETCH;
use super::csr::prefetches_x;
use super::operands::{NEAR_BYTES, RowMajorX, SharedY, outgrows_cache, row_major_zeros};
use super::output::Output;
use super::parts::{PARTS, part_count};
use super::{Algorithm, Call, Kernel, Setup};
use crate::simd::{Element, dispatch_panels};

/// How many neighbouring rows are sorted by length.
const WINDOW: Parameter = Parameter::choice("window", &[32, 128, 512]);
/// Whether the rows are visited in clusters, if the matrix is square and Y is row-major. It changes no bit.
const CLUSTER: Parameter = Parameter::range("cluster", 0, 1);

pub(super) fn interleaved() -> Kernel {
    let info: KernelInfo = KernelInfo::new("cpu-interleaved", "four rows of like length at a time");
    Kernel::new(
        [WINDOW, CLUSTER, PREFETCH, PARTS].into_iter().fold(info, KernelInfo::with_parameter),
        prepare,
        prepare,
    )
}

struct Interleaved<T> {
    parts: Vec<Part<T>>,
    window: usize,
    prefetches: bool,
    /// Followed by [`LEAD`] zeros.
    columns: Buffer<u32>,
    values: Buffer<T>,
    x: RowMajorX<T>,
}

struct Part<T> {
    /// In the order of visits, as the entries are.
    places: Range<usize>,
    entries: Range<usize>,
    groups: Vec<Group>,
    /// Each window's first entry.
    starts: Vec<u32>,
    /// A window on its way to a column-major Y.
    tile: Option<Dense<T>>,
}

fn prepare<T: Element>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let (window, offsets): (usize, RowOffsets<'_>) =
        (info.setting(&WINDOW).unwrap_or(128), RowOffsets(matrix.offsets()));
    let needs_tile: bool = problem.y_layout() == Layout::ColumnMajor;
    let clusters: bool = info.setting(&CLUSTER) == Some(1) && matrix.rows() == matrix.cols() && !needs_tile;
    let order: Option<Buffer<u32>> =
        clusters.then(|| super::clusters::clustered(matrix.into(), executor)).transpose()?;
    let reordered: Option<Buffer<u32>> =
        order.as_ref().map(|order| offsets_in(order, offsets)).transpose()?;
    let visited: RowOffsets<'_> = reordered.as_deref().map_or(offsets, RowOffsets);
    let count: usize = part_count(setup, 16);
    let first_place = |part: usize| {
        let steps: usize = (matrix.rows() + matrix.nnz()) * part / count;
        // Rows and entries count alike. An element's address gives its place.
        visited.0.partition_point(|offset| {
            let place: usize = visited.0.element_offset(offset).expect("it is one of them");
            place + visited.start(place) < steps
        })
    };
    let part = |part: usize| {
        let places: Range<usize> = first_place(part)..first_place(part + 1);
        Ok(Part {
            entries: visited.start(places.start)..visited.start(places.end),
            groups: Vec::new(),
            starts: Vec::new(),
            tile: needs_tile.then(|| row_major_zeros(window.min(places.len()), problem.k())).transpose()?,
            places,
        })
    };
    let is_x_far: bool = matrix.cols().saturating_mul(problem.k()) > NEAR_BYTES / size_of::<T>();
    let mut plan: Interleaved<T> = Interleaved {
        columns: Buffer::zeroed_on(executor, matrix.nnz() + LEAD)?,
        values: Buffer::zeroed_on(executor, matrix.nnz())?,
        parts: (0..count).map(part).collect::<Result<_>>()?,
        window,
        prefetches: info
            .setting(&PREFETCH)
            .map_or_else(|| is_x_far && (clusters || prefetches_x(matrix, problem.k())), |on| on == 1),
        x: RowMajorX::new(setup)?,
    };
    let encode = |part: &mut Part<T>, slots: &mut [u32]| {
        let row_at = |place: usize| order.as_ref().map_or(place, |order| order[place] as usize);
        part.groups = layout::groups(offsets, (part.places.clone(), window), row_at);
        part.starts = part.places.clone().step_by(window).map(|place| visited.start(place) as u32).collect();
        interleave(&part.groups, offsets, matrix.columns(), slots);
    };
    // SAFETY: the parts divide the matrix's entries among them.
    unsafe {
        executor.for_each_piece(&mut plan.parts, &mut plan.columns, |part| part.entries.clone(), encode)
    };
    plan.refresh(setup)?;
    Ok(Box::new(plan))
}

/// The offsets that the rows would have in `order`.
fn offsets_in(order: &[u32], offsets: RowOffsets<'_>) -> Result<Buffer<u32>> {
    let (mut reordered, mut entries): (Buffer<u32>, usize) = (Buffer::zeroed(order.len() + 1)?, 0);
    for (end, &row) in reordered[1..].iter_mut().zip(order) {
        entries += offsets.length(row as usize);
        *end = entries as u32;
    }
    Ok(reordered)
}

impl<T: Element> Algorithm<T> for Interleaved<T> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { executor, alpha, beta, .. } = call;
        let (x, y) = (self.x.of(call.x, executor, self.parts.len()), SharedY::new(&mut call.y));
        let k: usize = y.shape.cols();
        let streams: bool = outgrows_cache::<T>(y.shape.rows(), k);
        let direct = || Output::new(y.row(0), y.shape.row_step(), k, alpha, beta, streams);
        executor.for_each(&mut self.parts, |Part { places, groups, starts, tile, .. }| {
            let lists = groups.chunks(self.window / HEIGHT).zip(&*starts);
            for (window, (groups, &start)) in windows(places.clone(), self.window).zip(lists) {
                // With a tile, the rows are visited in their own order.
                let mut sums: Option<&mut [T]> =
                    tile.as_mut().map(|tile| &mut tile.as_mut_slice()[..window.len() * k]);
                let multiply: Multiply<'_, T> = Multiply {
                    groups,
                    columns: &self.columns[start as usize..],
                    values: &self.values[start as usize..],
                    x: x.as_slice().as_ptr(),
                    x_step: x.shape().row_step(),
                    output: sums
                        .as_mut()
                        .map_or_else(direct, |sums| Output::scratch(sums, k).starting_at(window.start)),
                    prefetches: self.prefetches,
                };
                // SAFETY: the plan checked X and Y against this matrix, and the parts divide Y's rows among them.
                unsafe {
                    dispatch_panels(executor.isa(), &multiply, k);
                    sums.inspect(|sums| y.update(window.start, alpha, sums, beta));
                }
            }
            direct().finish();
        });
        Ok(())
    }

    fn refresh(&mut self, Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Refresh> {
        let offsets: RowOffsets<'_> = RowOffsets(matrix.offsets());
        let fill = |part: &mut Part<T>, slots: &mut [T]| {
            interleave(&part.groups, offsets, matrix.values(), slots);
        };
        // SAFETY: the parts divide the matrix's entries among them.
        unsafe {
            executor.for_each_piece(&mut self.parts, &mut self.values, |part| part.entries.clone(), fill)
        };
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let own = |part: &Part<T>| {
            size_of_val(&part.groups[..])
                + size_of_val(&part.starts[..])
                + part.tile.as_ref().map_or(0, |tile| size_of_val(tile.as_slice()))
        };
        size_of_val(&self.parts[..])
            + self.parts.iter().map(own).sum::<usize>()
            + size_of_val(&self.columns[..])
            + size_of_val(&self.values[..])
            + self.x.bytes()
    }
}
