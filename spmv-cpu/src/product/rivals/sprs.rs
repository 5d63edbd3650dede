//! The sprs crate's products, which are serial and add into Y.

use std::time::Duration;

use spmv_core::ndarray::{
    ArrayView2, ArrayViewMut2, Ix2, LinalgScalar, ShapeBuilder, ShapeError, StrideShape,
};
use spmv_core::product::{Problem, Refresh};
use spmv_core::sprs::{CsMatViewI, MulAcc, prod};
use spmv_core::{DenseShape, Departure, Error, KernelInfo, Layout, Result, Scalar};

use super::{SPRS_NAMES, columns};
use crate::product::{Algorithm, Call, Kernel, Setup};

pub(super) fn kernels() -> [Kernel; 4] {
    let info = |name: &'static str, summary: &'static str| {
        let scaling: &str = "only adds A X to Y, so a call also scales Y and, if alpha is not 1, a copy of X";
        KernelInfo::new(name, summary).serial().with_departure(Departure::Allocates).with_departure(scaling)
    };
    let [direct, by_columns, stored, stored_by_columns] = SPRS_NAMES;
    let of_columns = |name, summary| info(name, summary).with_departure(Departure::NeedsSeveralColumns);
    [
        Kernel::new(info(direct, "the sprs crate's product"), prepare, prepare),
        Kernel::new(
            of_columns(by_columns, "the sprs crate's SpMV, once for each column"),
            |setup| columns::prepare(setup, prepare),
            |setup| columns::prepare(setup, prepare),
        ),
        Kernel::new(info(stored, "the sprs crate's product by a stored transpose"), prepare, prepare)
            .only_on_transposed_copy(),
        Kernel::new(
            of_columns(
                stored_by_columns,
                "the sprs crate's SpMV by a stored transpose, once for each column",
            ),
            |setup| columns::prepare(setup, prepare),
            |setup| columns::prepare(setup, prepare),
        )
        .only_on_transposed_copy(),
    ]
}

struct Sprs(Problem);

fn prepare<T: Scalar + MulAcc + LinalgScalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    Ok(Box::new(Sprs(*setup.problem)))
}

impl<T: Scalar + MulAcc + LinalgScalar> Algorithm<T> for Sprs {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { alpha, beta, .. } = call;
        let x = ArrayView2::from_shape(strides(call.x.shape()), call.x.as_slice()).map_err(shape_error)?;
        let scaled_x = (alpha != T::ONE).then(|| x.mapv(|element| alpha * element));
        let x = scaled_x.as_ref().map_or(x.view(), |scaled| scaled.view());
        let mut y =
            ArrayViewMut2::from_shape(strides(call.y.shape()), call.y.as_mut_slice()).map_err(shape_error)?;
        if beta == T::ZERO {
            y.fill(T::ZERO);
        } else if beta != T::ONE {
            y.mapv_inplace(|element| beta * element);
        }

        let a = CsMatViewI::from(call.matrix);
        let transposed = self.0.is_transposed();
        // sprs has its own product for one contiguous column.
        if let (1, Some(x), Some(y)) = (self.0.k(), x.as_slice(), y.as_slice_mut()) {
            if transposed {
                prod::mul_acc_mat_vec_csc(a.transpose_into(), x, y)
            } else {
                prod::mul_acc_mat_vec_csr(a, x, y)
            }
            return Ok(());
        }
        match (transposed, self.0.x_layout()) {
            (false, Layout::RowMajor) => prod::csr_mulacc_dense_rowmaj(a, x, y),
            (false, Layout::ColumnMajor) => prod::csr_mulacc_dense_colmaj(a, x, y),
            (true, Layout::RowMajor) => prod::csc_mulacc_dense_rowmaj(a.transpose_into(), x, y),
            (true, Layout::ColumnMajor) => prod::csc_mulacc_dense_colmaj(a.transpose_into(), x, y),
        }
        Ok(())
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        0
    }

    fn charged(&self) -> Option<Duration> {
        Some(Duration::ZERO)
    }
}

fn strides(shape: DenseShape) -> StrideShape<Ix2> {
    let size = (shape.rows(), shape.cols());
    // ndarray checks strides against the storage even when there is no element.
    if shape.rows() == 0 { size.into() } else { size.strides((shape.row_step(), shape.column_step())) }
}

fn shape_error(error: ShapeError) -> Error {
    Error::Backend(format!("ndarray refused an operand: {error}"))
}
