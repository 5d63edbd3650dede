//! SpMM in which up to three rows share each load from X, and only the rows of X that will miss are prefetched.

mod encode;
mod fill;
mod layout;
mod misses;
mod multiply;
mod union;

use std::ops::Range;

use layout::{Header, Layout, Section};
use misses::CacheModel;
use multiply::Multiply;
use spmv_core::format::{Buffer, RowOffsets};
use spmv_core::product::{Boundary, Refresh};
use spmv_core::{Dense, KernelInfo, Result, Unsupported};

use super::cache::PREFETCH;
use super::operands::{CORE_CACHE, RowMajorX, SharedY, outgrows_cache, tile_for};
use super::output::Output;
use super::parts::{Division, PARTS};
use super::{Algorithm, Call, Kernel, Setup};
use crate::simd::{Element, dispatch_panels};

/// Starting a section costs as much as several short rows, so as many are joined as rows of Y fit into this.
const JOINED_ROW_BYTES: usize = 1024;
/// So many rows are whole nodes of a mesh, whether each has two, three or six unknowns.
const WHOLE_NODES: usize = 6;

pub(super) fn grouped() -> Kernel {
    let info: KernelInfo = KernelInfo::new(
        "cpu-grouped",
        "up to three rows share each row of X, which is prefetched if it will miss",
    );
    Kernel::new(info.with_parameter(PREFETCH).with_parameter(PARTS), prepare, prepare)
}

struct Grouped<T> {
    parts: Vec<Part<T>>,
    values: Buffer<T>,
    x: RowMajorX<T>,
}

struct Part<T> {
    entries: Range<usize>,
    layout: Layout,
    /// A section on its way to a column-major Y.
    tile: Option<Dense<T>>,
}

fn prepare<T: Element>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    if matrix.cols() > Header::LONGEST && RowOffsets(matrix.offsets()).longest() > Header::LONGEST {
        return Err(Unsupported::Other(format!("a row has over {} entries", Header::LONGEST)).into());
    }
    let row_bytes: usize = problem.k().saturating_mul(size_of::<T>());
    let prefetches: bool = info
        .setting(&PREFETCH)
        .map_or(matrix.cols().saturating_mul(row_bytes) > CORE_CACHE, |flag| flag == 1);
    let part = |cells: &[Boundary]| {
        let rows: Range<usize> = cells[0].row..cells[cells.len() - 1].row;
        let entries: Range<usize> = matrix.row_start(rows.start)..matrix.row_start(rows.end);
        Ok(Part { entries, layout: Layout::default(), tile: tile_for(problem)? })
    };
    let division: Division = Division::aligned(setup, 16, WHOLE_NODES);
    // Before the layouts, because these fail with an error if memory is short.
    let mut grouped: Grouped<T> = Grouped {
        parts: division.parts().map(part).collect::<Result<_>>()?,
        values: Buffer::zeroed_on(executor, matrix.nnz())?,
        x: RowMajorX::new(setup)?,
    };
    let mut jobs: Vec<(&mut Part<T>, &[Boundary])> = grouped.parts.iter_mut().zip(division.parts()).collect();
    executor.for_each(&mut jobs, |(part, cells)| {
        part.layout = encode::encode(matrix.into(), cells, prefetches.then(|| CacheModel::new(row_bytes)));
    });
    grouped.refresh(setup)?;
    Ok(Box::new(grouped))
}

impl<T: Element> Algorithm<T> for Grouped<T> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { executor, alpha, beta, .. } = call;
        let (x, y) = (self.x.of(call.x, executor, self.parts.len()), SharedY::new(&mut call.y));
        let k: usize = y.shape.cols();
        let streams: bool = outgrows_cache::<T>(y.shape.rows(), k);
        let joined: usize = (JOINED_ROW_BYTES / size_of::<T>() / k.max(1)).max(1);
        executor.for_each(&mut self.parts, |Part { entries, layout, tile, .. }| {
            let values: &[T] = &self.values[entries.clone()];
            let multiply = |bounds: &[Section; 2], output: &Output<T>| {
                let (x, x_step): (*const T, usize) = (x.as_slice().as_ptr(), x.shape().row_step());
                // SAFETY: the plan checked X against this matrix, and each output below has the section's rows.
                unsafe {
                    dispatch_panels(
                        executor.isa(),
                        &Multiply { layout, bounds, values, x, x_step, output },
                        k,
                    )
                }
            };
            let direct = |row: usize| Output::new(y.row(row), y.shape.row_step(), k, alpha, beta, streams);
            let (last, joined): (usize, usize) =
                (layout.sections.len() - 1, if tile.is_some() { 1 } else { joined });
            for first in (0..last).step_by(joined) {
                let bounds: &[Section; 2] =
                    &[layout.sections[first], layout.sections[last.min(first + joined)]];
                let (row, rows): (usize, usize) =
                    (bounds[0].row as usize, (bounds[1].row - bounds[0].row) as usize);
                if let Some(tile) = tile {
                    let sums: &mut [T] = &mut tile.as_mut_slice()[..rows * k];
                    multiply(bounds, &Output::scratch(sums, k));
                    // SAFETY: the parts divide Y's rows among them.
                    unsafe { y.update(row, alpha, sums, beta) };
                } else {
                    multiply(bounds, &direct(row));
                }
            }
            direct(0).finish();
        });
        Ok(())
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        let fill = |part: &mut Part<T>, slots: &mut [T]| fill::fill(&part.layout, setup.matrix, slots);
        // SAFETY: the parts divide the matrix's entries among them.
        unsafe {
            setup.executor.for_each_piece(
                &mut self.parts,
                &mut self.values,
                |part| part.entries.clone(),
                fill,
            )
        };
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let own = |part: &Part<T>| {
            part.layout.bytes() + part.tile.as_ref().map_or(0, |tile| size_of_val(tile.as_slice()))
        };
        size_of_val(&self.parts[..])
            + self.parts.iter().map(own).sum::<usize>()
            + size_of_val(&self.values[..])
            + self.x.bytes()
    }
}
