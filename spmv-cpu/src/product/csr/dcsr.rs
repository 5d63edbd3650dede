//! SpMV over only the rows that have entries. With beta = 1 it never visits the others.

use std::ops::Range;

use spmv_core::format::{Dcsr, RowOffsets};
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Result, Scalar};

use super::rows::Rows;
use super::spmv::row_sum;
use crate::product::operands::SharedY;
use crate::product::output::Output;
use crate::product::parts::{PARTS, part_count};
use crate::product::{Algorithm, Call, Kernel, Setup};
use crate::simd::{Element, Routine, Vector, dispatch, prefetch};

/// How many listed rows ahead y is asked for, because the processor cannot foresee the gaps.
const LEAD: usize = 16;

pub(crate) fn dcsr() -> Kernel {
    let info = KernelInfo::new("cpu-dcsr", "visits only the rows that have entries");
    Kernel::new(info.with_parameter(PARTS), prepare, prepare)
}

struct Compressed {
    dcsr: Dcsr,
    parts: Vec<Part>,
}

struct Part {
    /// Its share of the listed rows.
    listed: Range<usize>,
    /// The rows of y among which those lie.
    y_rows: Range<usize>,
}

fn prepare<T: Element>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    let dcsr = Dcsr::new(RowOffsets(setup.matrix.offsets()))?;
    let count: usize = part_count(setup, 16);
    let listed = |part: usize| RowOffsets(&dcsr.offsets).row_of(setup.matrix.nnz() * part / count);
    let y_row = |part: usize| match part {
        0 => 0,
        _ => dcsr.rows.get(listed(part)).map_or(setup.matrix.rows(), |&row| row as usize),
    };
    let part =
        |part: usize| Part { listed: listed(part)..listed(part + 1), y_rows: y_row(part)..y_row(part + 1) };
    Ok(Box::new(Compressed { parts: (0..count).map(part).collect(), dcsr }))
}

impl<T: Element> Algorithm<T> for Compressed {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { matrix, executor, alpha, x, beta, .. } = call;
        let y = SharedY::new(&mut call.y);
        executor.for_each(&mut self.parts, |Part { listed, y_rows }| {
            let ends: &[u32] = &self.dcsr.offsets[listed.start + 1..=listed.end];
            let output = Output::new(y.row(0), y.shape.row_step(), 1, alpha, beta, false);
            let rows = Rows::new(matrix, x, self.dcsr.offsets[listed.start] as usize, ends, output);
            let routine = ListedRows { rows, numbers: &self.dcsr.rows[listed.clone()] };
            // SAFETY: the plan checked the operands against this matrix, whose rows the parts divide among them.
            unsafe {
                if beta != T::ONE {
                    y_rows
                        .clone()
                        .map(|row| y.row(row))
                        .for_each(|y| *y = if beta == T::ZERO { T::ZERO } else { beta * *y });
                }
                dispatch(executor.isa(), routine);
            }
        });
        Ok(())
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.dcsr.rows[..]) + size_of_val(&self.dcsr.offsets[..]) + size_of_val(&self.parts[..])
    }
}

/// Adds the product of each of `rows` to the row of the output that `numbers` gives.
struct ListedRows<'a, T> {
    rows: Rows<'a, T>,
    numbers: &'a [u32],
}

impl<T: Scalar> Routine<T> for ListedRows<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        let (rows, output) = (self.rows, self.rows.output);
        let y_at = |row: u32| output.start.wrapping_add(row as usize * output.step);
        let mut first: usize = rows.first_entry;
        for (index, (&end, &row)) in rows.ends.iter().zip(self.numbers).enumerate() {
            self.numbers.get(index + LEAD).inspect(|&&later| prefetch(y_at(later)));
            // SAFETY: the entries are those of a row, and its number is one of the output's.
            unsafe { *y_at(row) += output.alpha * row_sum(&rows, first, end as usize, rows.x_step) };
            first = end as usize;
        }
    }
}
