//! The host's side of `product.cuh`.

use crate::DeviceView;
use crate::device::{DevicePointer, DeviceSlice, mirror};
use crate::product::Call;
use spmv_core::Scalar;

/// `Product` of `product.cuh`. Sizes and strides are at most 2^31 - 1, so they fit.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Product<T: Scalar> {
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    values: DevicePointer<T>,
    x: DevicePointer<T>,
    y: DevicePointer<T>,
    alpha: T,
    beta: T,
    rows: u32,
    k: u32,
    x_row_step: u32,
    y_row_step: u32,
    y_column_step: u32,
}

mirror!(Product<T> { offsets, columns, values, x, y, alpha, beta, rows, k, x_row_step, y_row_step, y_column_step });

impl<T: Scalar> Product<T> {
    /// The product of `call`, reading `x` in place of the call's own.
    pub(crate) fn new(call: &Call<'_, T>, x: DeviceView<'_, T>) -> Self {
        let (matrix, y_shape) = (call.matrix, call.y.shape());
        let base = matrix.first_offset() as usize;
        Self {
            offsets: matrix.offsets().pointer(),
            columns: matrix.columns().pointer().wrapping_sub(base),
            values: matrix.values().pointer().wrapping_sub(base),
            x: x.pointer(),
            y: call.y.pointer(),
            alpha: call.alpha,
            beta: call.beta,
            rows: y_shape.rows() as u32,
            k: y_shape.cols() as u32,
            x_row_step: x.shape().row_step() as u32,
            y_row_step: y_shape.row_step() as u32,
            y_column_step: y_shape.column_step() as u32,
        }
    }

    /// The same product on other arrays of columns and values, counted from their start.
    pub(crate) fn with_entries(self, columns: &DeviceSlice<u32>, values: &DeviceSlice<T>) -> Self {
        Self { columns: columns.pointer(), values: values.pointer(), ..self }
    }

    /// The same entries in other rows.
    pub(crate) fn with_offsets(self, offsets: &DeviceSlice<u32>) -> Self {
        Self { offsets: offsets.pointer(), rows: offsets.len() as u32 - 1, ..self }
    }

    pub(crate) fn with_beta(self, beta: T) -> Self {
        Self { beta, ..self }
    }

    pub(crate) fn beta(&self) -> T {
        self.beta
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows as usize
    }

    /// Whether the rows of X, and those of Y if they are contiguous, are whole aligned packs of `width`.
    pub(crate) fn is_packed(&self, width: usize) -> bool {
        let is_aligned = |start: DevicePointer<T>, step: u32| {
            (start.as_raw() as usize).is_multiple_of(width * size_of::<T>())
                && (step as usize).is_multiple_of(width)
        };
        (self.k as usize).is_multiple_of(width)
            && is_aligned(self.x, self.x_row_step)
            && (self.y_column_step != 1 || is_aligned(self.y, self.y_row_step))
    }
}
