//! Substitution straight from the CSR, with no analysis.

use spmv_core::format::Buffer;
use spmv_core::triangular::TriangleView;
use spmv_core::{DenseShape, KernelInfo, Refresh, Result, Scalar};

use super::substitute::{Substitute, boxed, combine};
use super::{Kernel, Problem, Setup, Sweep};
use crate::algorithm::{Algorithm, Call};

pub(super) fn serial() -> Kernel {
    Kernel::new(
        KernelInfo::new("cpu-triangular-serial", "substitution straight from the CSR").serial(),
        prepare,
        prepare,
    )
}

struct Serial {
    problem: Problem,
    lengths: Buffer<u32>,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let lengths: Buffer<u32> =
        Sweep::measure(TriangleView::new(setup.matrix, setup.problem), setup.executor)?;
    let mut serial: Serial = Serial { problem: *setup.problem, lengths };
    serial.refresh(setup).and_then(|_| boxed(serial))
}

impl<T: Scalar> Substitute<T> for Serial {
    fn solve(&mut self, Call { matrix, alpha, x, mut y, .. }: Call<'_, T>) -> Result<()> {
        let sweep: Sweep<'_, T> = Sweep::new(TriangleView::new(matrix, &self.problem), &self.lengths);
        let (shape, is_transposed): (DenseShape, bool) = (y.shape(), self.problem.is_transposed());
        if is_transposed {
            combine(x, &mut y, |x, _| alpha * x);
        }
        let (y, row_step): (&mut [T], usize) = (y.as_mut_slice(), shape.row_step());
        for step in 0..sweep.steps() {
            let row: usize = sweep.flip(if is_transposed { sweep.steps() - 1 - step } else { step });
            let (columns, values) =
                (&matrix.columns()[sweep.others(row)], &matrix.values()[sweep.others(row)]);
            let (entries, inverse) = (columns.iter().zip(values), sweep.inverse(row)?);
            for side in 0..shape.cols() {
                let y: &mut [T] = &mut y[shape.offset(0, side)..];
                if is_transposed {
                    // The row is a column of the operator.
                    let solved: T = y[row * row_step] * inverse;
                    y[row * row_step] = solved;
                    for (&column, &value) in entries.clone() {
                        let rest: &mut T = &mut y[column as usize * row_step];
                        *rest = *rest - value * solved;
                    }
                } else {
                    let less =
                        |rest: T, (&column, &value): (&u32, &T)| rest - value * y[column as usize * row_step];
                    let (entries, wanted) = (entries.clone(), alpha * x.get(row, side));
                    let rest: T = if sweep.triangle.is_upper {
                        entries.rfold(wanted, less)
                    } else {
                        entries.fold(wanted, less)
                    };
                    y[row * row_step] = rest * inverse;
                }
            }
        }
        Ok(())
    }

    fn refresh(&mut self, Setup { matrix, problem, executor, .. }: Setup<'_, T>) -> Result<Refresh> {
        Sweep::new(TriangleView::new(matrix, problem), &self.lengths).check_diagonal(executor)?;
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.lengths)
    }
}
