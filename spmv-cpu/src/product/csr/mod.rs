//! Row split, nonzero split and merge path: three partitions of the caller's CSR around the same loops.

mod dcsr;
mod hints;
mod rows;
mod spmm;
mod spmv;

pub(super) use dcsr::dcsr;
use hints::Hints;
use rows::Rows;
use spmv_core::product::{Boundary, Partition, Refresh};
use spmv_core::{CsrView, Dense, DenseView, KernelInfo, Parameter, Result, Scalar, Unsupported};

use super::operands::{RowMajorX, SharedY, TILE_ROWS, row_major_zeros, tile_for};
use super::output::Output;
use super::parts::{Division, PARTS, part_count};
use super::{Algorithm, Call, Kernel, Setup};
use crate::Isa;
use crate::simd::{Element, dispatch, dispatch_panels};

/// How many entries before its use SpMM prefetches a row of X; 0 for not at all.
const LEAD: Parameter = Parameter::choice("lead", &[0, 16, 64]);

fn info(name: &'static str, summary: &'static str) -> KernelInfo {
    KernelInfo::new(name, summary).with_family("cpu-csr").with_parameter(PARTS)
}

pub(super) fn row_split() -> Kernel {
    Kernel::new(
        info("cpu-row-split", "equal row counts for each part"),
        |setup| prepare(setup, Partition::Rows),
        |setup| prepare(setup, Partition::Rows),
    )
}

pub(super) fn nonzero_split() -> Kernel {
    Kernel::new(
        info("cpu-nonzero-split", "equal entry counts for each part"),
        |setup| prepare(setup, Partition::Entries),
        |setup| prepare(setup, Partition::Entries),
    )
}

pub(super) fn merge_path() -> Kernel {
    Kernel::new(
        info("cpu-merge-path", "equal shares of rows plus entries").with_parameter(LEAD),
        |setup| prepare(setup, Partition::MergePath),
        |setup| prepare(setup, Partition::MergePath),
    )
}

/// Whether these kernels prefetch rows of X, unless an id says otherwise.
pub(super) fn prefetches_x<T: Scalar>(matrix: CsrView<'_, T>, k: usize) -> bool {
    Hints::choose(matrix, k).x_lead > 0
}

struct Partitioned<T> {
    parts: Vec<Part<T>>,
    x: RowMajorX<T>,
    hints: Hints,
}

/// Finishes the rows `start.row..end.row`, and sums what it has of `end.row` into a carry.
struct Part<T> {
    start: Boundary,
    end: Boundary,
    /// Present if `end` cuts a row and leaves some of it here.
    carry: Option<Dense<T>>,
    /// Rows on their way to a column-major Y.
    tile: Option<Dense<T>>,
}

fn prepare<T: Element>(setup: Setup<'_, T>, partition: Partition) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, .. } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let part = |cells: &[Boundary]| {
        let (start, end) = (cells[0], cells[cells.len() - 1]);
        let cuts_row: bool = end.entry > start.entry.max(matrix.row_start(end.row));
        let carry: Option<Dense<T>> = cuts_row.then(|| row_major_zeros(1, problem.k())).transpose()?;
        Ok(Part { start, end, carry, tile: tile_for(problem)? })
    };
    let division: Division = match partition {
        Partition::MergePath => Division::new(setup, 16),
        _ => Division::of_parts(partition.boundaries(matrix, part_count(setup, 16))),
    };
    let parts = division.parts().map(part).collect::<Result<_>>()?;
    let hints: Hints = match setup.info.setting(&LEAD) {
        Some(x_lead) => Hints::with_lead(matrix, problem.k(), x_lead),
        None => Hints::choose(matrix, problem.k()),
    };
    Ok(Box::new(Partitioned { parts, x: RowMajorX::new(setup)?, hints }))
}

impl<T: Element> Algorithm<T> for Partitioned<T> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { matrix, executor, alpha, beta, .. } = call;
        let x = self.x.of(call.x, executor, self.parts.len());
        let y = SharedY::new(&mut call.y);
        let product = Product { matrix, x, isa: executor.isa(), hints: self.hints };
        // SAFETY: the plan checked the operands against this matrix, whose rows the parts divide among them.
        executor.for_each(&mut self.parts, |part| unsafe { part.run(&product, alpha, beta, y) });

        // In the parts' order, so that the bits do not depend on which thread finished first.
        for part in &self.parts {
            if let Some(carry) = &part.carry {
                // SAFETY: a cut row is a row of Y, and the other threads are done.
                unsafe { y.update(part.end.row, alpha, carry.as_slice(), T::ONE) };
            }
        }
        Ok(())
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        let scratch = self.parts.iter().flat_map(|part| [&part.carry, &part.tile]).flatten();
        size_of_val(&self.parts[..])
            + scratch.map(|rows| size_of_val(rows.as_slice())).sum::<usize>()
            + self.x.bytes()
    }
}

impl<T: Element> Part<T> {
    /// # Safety
    /// The part is one of `product`'s matrix, X and `y` fit that matrix, and no other thread uses the
    /// part's rows of `y`.
    unsafe fn run(&mut self, product: &Product<'_, T>, alpha: T, beta: T, y: SharedY<T>) {
        let (matrix, k) = (product.matrix, y.shape.cols());
        let first_entry =
            |row: usize| matrix.offsets()[0] as usize + self.start.entry.max(matrix.row_start(row));
        let ends = &matrix.offsets()[self.start.row + 1..=self.end.row];

        if let Some(tile) = &mut self.tile {
            for (row, ends) in (self.start.row..).step_by(TILE_ROWS).zip(ends.chunks(TILE_ROWS)) {
                let sums = &mut tile.as_mut_slice()[..ends.len() * k];
                // SAFETY: `sums` has a row for each end, and those rows of `y` are this part's.
                unsafe {
                    product.rows(first_entry(row), ends, Output::scratch(sums, k));
                    y.update(row, alpha, sums, beta);
                }
            }
        } else {
            let output = Output::new(
                y.row(self.start.row),
                y.shape.row_step(),
                k,
                alpha,
                beta,
                product.hints.stream_y,
            );
            // SAFETY: Y has no tile only if its rows are contiguous, and these rows are this part's.
            unsafe { product.rows(first_entry(self.start.row), ends, output) };
        }

        if let Some(carry) = &mut self.carry {
            let end = matrix.offsets()[0] + self.end.entry as u32;
            // SAFETY: the carry is one row, and the entries are those of this part in the row that it cuts.
            unsafe {
                product.rows(first_entry(self.end.row), &[end], Output::scratch(carry.as_mut_slice(), k))
            };
        }
    }
}

/// What all parts of a call share. The rows of `x` are contiguous.
struct Product<'a, T> {
    matrix: CsrView<'a, T>,
    x: DenseView<'a, T>,
    isa: Isa,
    hints: Hints,
}

impl<T: Element> Product<'_, T> {
    /// Multiplies consecutive runs of entries, from `first_entry` to each of `ends` in turn.
    ///
    /// # Safety
    /// Those positions never decrease and lie within the matrix's offsets, X has a row for each of its
    /// columns, `isa` is an executor's, and `output` is valid for one row for each end.
    unsafe fn rows(&self, first_entry: usize, ends: &[u32], output: Output<T>) {
        let rows =
            Rows { x_lead: self.hints.x_lead, ..Rows::new(self.matrix, self.x, first_entry, ends, output) };
        // SAFETY: the caller's conditions are those of `Rows`, and `spmv` gets only a contiguous x.
        unsafe {
            match self.x.shape().cols() {
                1 if rows.x_step == 1 => dispatch(self.isa, spmv::Spmv(rows)),
                k => dispatch_panels(self.isa, spmm::Spmm(rows), k),
            }
        }
        output.finish();
    }
}
