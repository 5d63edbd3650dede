//! The host's side of `operands.cuh`.

use spmv_core::{DenseShape, Scalar};

use crate::device::{DevicePointer, mirror};
use crate::product::Call;

/// `Operands` of `operands.cuh`. Sizes and strides are at most 2^31 - 1, so they fit.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Operands<T: Scalar> {
    x: DevicePointer<T>,
    y: DevicePointer<T>,
    alpha: T,
    beta: T,
    rows: u32,
    k: u32,
    x_row_step: u32,
    x_column_step: u32,
    y_row_step: u32,
    y_column_step: u32,
}

mirror!(Operands<T> { x, y, alpha, beta, rows, k, x_row_step, x_column_step, y_row_step, y_column_step });

impl<T: Scalar> Operands<T> {
    pub(super) fn of(call: &Call<'_, T>) -> Self {
        let (x, y): (DenseShape, DenseShape) = (call.x.shape(), call.y.shape());
        Self {
            x: call.x.pointer(),
            y: call.y.pointer(),
            alpha: call.alpha,
            beta: call.beta,
            rows: y.rows() as u32,
            k: y.cols() as u32,
            x_row_step: x.row_step() as u32,
            x_column_step: x.column_step() as u32,
            y_row_step: y.row_step() as u32,
            y_column_step: y.column_step() as u32,
        }
    }
}
