//! The host's side of `pattern.cuh`.

use spmv_core::Scalar;

use crate::DeviceCsrView;
use crate::device::{DevicePointer, WARP, mirror};

/// `Pattern` of `pattern.cuh`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Pattern {
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    rows: u32,
    cols: u32,
    entries: u32,
}

mirror!(Pattern { offsets, columns, rows, cols, entries });

impl Pattern {
    pub(crate) fn of<T: Scalar>(matrix: DeviceCsrView<'_, T>) -> Self {
        Self {
            offsets: matrix.offsets().pointer(),
            columns: matrix.columns().pointer(),
            rows: matrix.rows() as u32,
            cols: matrix.cols() as u32,
            entries: matrix.nnz() as u32,
        }
    }

    /// The threads that `for_each_entry` needs.
    pub(crate) fn entry_threads(self) -> usize {
        (self.entries as usize).div_ceil(8 * WARP) * WARP
    }
}
