//! The faer crate's product, which is serial whatever parallelism it is offered.

use std::time::Duration;

use spmv_core::faer::sparse::linalg::matmul::sparse_dense_matmul;
use spmv_core::faer::sparse::{SparseRowMatRef, SymbolicSparseRowMatRef};
use spmv_core::faer::traits::ComplexField;
use spmv_core::faer::{Accum, MatMut, MatRef, Par, Scale};
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Result, Scalar};

use super::FAER_NAMES;
use crate::offsets::OffsetsFromZero;
use crate::product::{Algorithm, Call, Kernel, Setup};

/// faer's own loop goes column by column, so k calls would add nothing.
pub(super) fn kernels() -> [Kernel; 2] {
    let info = |name: &'static str, summary: &'static str| KernelInfo::new(name, summary).serial();
    let [direct, stored] = FAER_NAMES;
    [
        Kernel::new(info(direct, "the faer crate's product"), prepare, prepare),
        Kernel::new(info(stored, "the faer crate's product by a stored transpose"), prepare, prepare)
            .only_on_transposed_copy(),
    ]
}

struct Faer {
    offsets: OffsetsFromZero,
    transposed: bool,
}

fn prepare<T: Scalar + ComplexField>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    Ok(Box::new(Faer {
        offsets: OffsetsFromZero::new(setup.matrix),
        transposed: setup.problem.is_transposed(),
    }))
}

impl<T: Scalar + ComplexField> Algorithm<T> for Faer {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { matrix, alpha, beta, .. } = call;
        let (x_shape, y_shape) = (call.x.shape(), call.y.shape());
        // SAFETY: the CSR is validated and its offsets start at 0. Each view's storage spans its shape,
        // whose stride keeps elements apart, and stays borrowed for the call.
        let (pattern, x, mut y) = unsafe {
            (
                SymbolicSparseRowMatRef::new_unchecked(
                    matrix.rows(),
                    matrix.cols(),
                    self.offsets.of(matrix),
                    None,
                    matrix.columns(),
                ),
                MatRef::from_raw_parts(
                    call.x.as_slice().as_ptr(),
                    x_shape.rows(),
                    x_shape.cols(),
                    x_shape.row_step() as isize,
                    x_shape.column_step() as isize,
                ),
                MatMut::from_raw_parts_mut(
                    call.y.as_mut_slice().as_mut_ptr(),
                    y_shape.rows(),
                    y_shape.cols(),
                    y_shape.row_step() as isize,
                    y_shape.column_step() as isize,
                ),
            )
        };
        let accumulate = if beta == T::ZERO { Accum::Replace } else { Accum::Add };
        if beta != T::ZERO && beta != T::ONE {
            y *= Scale(beta);
        }
        let a = SparseRowMatRef::new(pattern, matrix.values());
        if self.transposed {
            sparse_dense_matmul(y, accumulate, a.transpose(), x, alpha, Par::Seq);
        } else {
            sparse_dense_matmul(y, accumulate, a, x, alpha, Par::Seq);
        }
        Ok(())
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        self.offsets.bytes()
    }

    fn charged(&self) -> Option<Duration> {
        Some(Duration::ZERO)
    }
}
