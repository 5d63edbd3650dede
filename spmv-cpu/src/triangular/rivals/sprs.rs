//! The sprs crate's substitution. It reads every entry of its matrix, so it is given a copy of the triangle alone.

use std::time::{Duration, Instant};

use spmv_core::format::Buffer;
use spmv_core::sprs::CsMatViewI;
use spmv_core::sprs::errors::LinalgError;
use spmv_core::sprs::linalg::trisolve;
use spmv_core::triangular::TriangleView;
use spmv_core::{Csr, DenseShape, Error, KernelInfo, Result, Scalar};

use super::SPRS_NAME;
use crate::algorithm::{Algorithm, Call};
use crate::triangular::substitute::{Substitute, boxed};
use crate::triangular::{Kernel, Problem, Setup, Triangle};

pub(super) fn kernel() -> Kernel {
    Kernel::new(
        KernelInfo::new(SPRS_NAME, "the sprs crate's solve, on a copy of the triangle").serial(),
        prepare,
        prepare,
    )
}

struct Sprs<T> {
    triangle: Csr<T>,
    problem: Problem,
    /// For a column of Y that is not contiguous.
    column: Buffer<T>,
    copying: Duration,
}

fn prepare<T: Scalar + Number>(
    Setup { matrix, problem, .. }: Setup<'_, T>,
) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let view: TriangleView<'_, T> = TriangleView::new(matrix, problem);
    let start: Instant = view.check_diagonal().map(|()| Instant::now())?;
    let (triangle, copying): (Csr<T>, Duration) = (view.to_csr()?, start.elapsed());
    boxed(Sprs { triangle, problem: *problem, column: Buffer::zeroed(matrix.rows())?, copying })
}

impl<T: Scalar + Number> Substitute<T> for Sprs<T> {
    fn solve(&mut self, Call { alpha, x, mut y, .. }: Call<'_, T>) -> Result<()> {
        let (stored, shape): (CsMatViewI<'_, T, u32>, DenseShape) = (self.triangle.view().into(), y.shape());
        let is_contiguous: bool = shape.row_step() == 1;
        for side in 0..shape.cols() {
            let own: &mut [T] = &mut y.as_mut_slice()[shape.offset(0, side)..];
            let column: &mut [T] = if is_contiguous { &mut own[..shape.rows()] } else { &mut self.column };
            let given = x.as_slice()[x.shape().offset(0, side)..].iter().step_by(x.shape().row_step());
            column.iter_mut().zip(given).for_each(|(rest, &x)| *rest = alpha * x);
            T::substitute(stored, &self.problem, column)
                .map_err(|error| Error::Backend(format!("sprs: {error}")))?;
            if !is_contiguous {
                own.iter_mut()
                    .step_by(shape.row_step())
                    .zip(&*self.column)
                    .for_each(|(y, &solved)| *y = solved);
            }
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.triangle.view().bytes() + size_of_val(&*self.column)
    }

    fn charged(&self) -> Option<Duration> {
        Some(self.copying)
    }
}

/// Spares naming the bounds of sprs's functions, which are another crate's traits.
trait Number: Sized {
    fn substitute(
        stored: CsMatViewI<'_, Self, u32>,
        problem: &Problem,
        column: &mut [Self],
    ) -> Result<(), LinalgError>;
}

macro_rules! impl_number {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn substitute(
                stored: CsMatViewI<'_, Self, u32>,
                problem: &Problem,
                column: &mut [Self],
            ) -> Result<(), LinalgError> {
                match (problem.triangle(), problem.is_transposed()) {
                    (Triangle::Lower, false) => trisolve::lsolve_csr_dense_rhs(stored, column),
                    (Triangle::Upper, false) => trisolve::usolve_csr_dense_rhs(stored, column),
                    (Triangle::Lower, true) => trisolve::usolve_csc_dense_rhs(stored.transpose_into(), column),
                    (Triangle::Upper, true) => trisolve::lsolve_csc_dense_rhs(stored.transpose_into(), column),
                }
            }
        }
    )*};
}

impl_number!(f32, f64);
