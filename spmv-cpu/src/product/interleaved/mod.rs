//! SpMM on four rows of like length at a time, so that short rows wait neither for additions nor for branches.

mod layout;
mod multiply;

use std::ops::Range;

use layout::{Group, HEIGHT, interleave, sort_into, windows};
use multiply::Multiply;
use spmv_core::format::{Buffer, RowOffsets};
use spmv_core::product::{Boundary, Partition, Refresh};
use spmv_core::{Dense, KernelInfo, Layout, Parameter, Result, Unsupported};

use super::operands::{RowMajorX, SharedY, outgrows_cache, row_major_zeros};
use super::output::Output;
use super::parts::{PARTS, part_count};
use super::{Algorithm, Call, Kernel, Setup};
use crate::simd::{Element, dispatch_panels};

/// How many neighbouring rows are sorted by length.
const WINDOW: Parameter = Parameter::choice("window", &[32, 128, 512]);

pub(super) fn interleaved() -> Kernel {
    let info: KernelInfo = KernelInfo::new("cpu-interleaved", "four rows of like length at a time");
    Kernel::new(info.with_parameter(WINDOW).with_parameter(PARTS), prepare, prepare)
}

struct Interleaved<T> {
    parts: Vec<Part<T>>,
    window: usize,
    columns: Buffer<u32>,
    values: Buffer<T>,
    x: RowMajorX<T>,
}

struct Part<T> {
    rows: Range<usize>,
    entries: Range<usize>,
    groups: Vec<Group>,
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
    let part = |pair: &[Boundary]| {
        let rows: Range<usize> = pair[0].row..pair[1].row;
        let needs_tile: bool = problem.y_layout() == Layout::ColumnMajor;
        Ok(Part {
            entries: offsets.start(rows.start)..offsets.start(rows.end),
            groups: vec![Group::default(); rows.len().div_ceil(HEIGHT)],
            tile: needs_tile.then(|| row_major_zeros(window.min(rows.len()), problem.k())).transpose()?,
            rows,
        })
    };
    let boundaries: Vec<Boundary> = Partition::MergePath.boundaries(matrix, part_count(setup, 16));
    let mut plan: Interleaved<T> = Interleaved {
        columns: Buffer::zeroed(matrix.nnz())?,
        values: Buffer::zeroed(matrix.nnz())?,
        parts: boundaries.windows(2).map(part).collect::<Result<_>>()?,
        window,
        x: RowMajorX::new(setup)?,
    };
    let encode = |part: &mut Part<T>, slots: &mut [u32]| {
        sort_into(&mut part.groups, offsets, part.rows.clone(), window);
        interleave(&part.groups, offsets, (part.rows.clone(), window), matrix.columns(), slots);
    };
    // SAFETY: the parts divide the matrix's entries among them.
    unsafe {
        executor.for_each_piece(&mut plan.parts, &mut plan.columns, |part| part.entries.clone(), encode)
    };
    plan.refresh(setup)?;
    Ok(Box::new(plan))
}

impl<T: Element> Algorithm<T> for Interleaved<T> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { matrix, executor, alpha, beta, .. } = call;
        let (x, y) = (self.x.of(call.x, executor, self.parts.len()), SharedY::new(&mut call.y));
        let k: usize = y.shape.cols();
        let streams: bool = outgrows_cache::<T>(y.shape.rows(), k);
        let direct = |row: usize| Output::new(y.row(row), y.shape.row_step(), k, alpha, beta, streams);
        executor.for_each(&mut self.parts, |Part { rows, groups, tile, .. }| {
            for (window, groups) in
                windows(rows.clone(), self.window).zip(groups.chunks(self.window / HEIGHT))
            {
                let entries: Range<usize> = matrix.row_start(window.start)..matrix.row_start(window.end);
                let mut sums: Option<&mut [T]> =
                    tile.as_mut().map(|tile| &mut tile.as_mut_slice()[..window.len() * k]);
                let multiply: Multiply<'_, T> = Multiply {
                    groups,
                    rows: window.len(),
                    columns: &self.columns[entries.clone()],
                    values: &self.values[entries],
                    x: x.as_slice().as_ptr(),
                    x_step: x.shape().row_step(),
                    output: sums
                        .as_mut()
                        .map_or_else(|| direct(window.start), |sums| Output::scratch(sums, k)),
                };
                // SAFETY: the plan checked X and Y against this matrix, and the parts divide Y's rows among them.
                unsafe {
                    dispatch_panels(executor.isa(), &multiply, k);
                    sums.inspect(|sums| y.update(window.start, alpha, sums, beta));
                }
            }
            direct(0).finish();
        });
        Ok(())
    }

    fn refresh(&mut self, Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Refresh> {
        let (offsets, window): (RowOffsets<'_>, usize) = (RowOffsets(matrix.offsets()), self.window);
        let fill = |part: &mut Part<T>, slots: &mut [T]| {
            interleave(&part.groups, offsets, (part.rows.clone(), window), matrix.values(), slots);
        };
        // SAFETY: the parts divide the matrix's entries among them.
        unsafe {
            executor.for_each_piece(&mut self.parts, &mut self.values, |part| part.entries.clone(), fill)
        };
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let own = |part: &Part<T>| {
            size_of_val(&part.groups[..]) + part.tile.as_ref().map_or(0, |tile| size_of_val(tile.as_slice()))
        };
        size_of_val(&self.parts[..])
            + self.parts.iter().map(own).sum::<usize>()
            + size_of_val(&self.columns[..])
            + size_of_val(&self.values[..])
            + self.x.bytes()
    }
}
