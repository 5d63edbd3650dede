//! The three arrays of a CSR matrix, in buffers of their own.

use spmv_core::{Result, Scalar};

use super::{DeviceBuffer, DeviceCsrView, Executor, bytes_of};

#[derive(Debug)]
pub(crate) struct CsrArrays<T> {
    pub(crate) offsets: DeviceBuffer<u32>,
    pub(crate) columns: DeviceBuffer<u32>,
    pub(crate) values: DeviceBuffer<T>,
}

impl<T: Scalar> CsrArrays<T> {
    /// With undefined contents.
    pub(crate) fn allocate(executor: &Executor, rows: usize, entries: usize) -> Result<Self> {
        Ok(Self {
            offsets: executor.allocate(rows + 1)?,
            columns: executor.allocate(entries)?,
            values: executor.allocate(entries)?,
        })
    }

    /// # Safety
    /// They are a valid square matrix, whose offsets start at 0.
    pub(crate) unsafe fn as_square<'a>(&'a self, executor: &'a Executor) -> DeviceCsrView<'a, T> {
        // SAFETY: the caller's condition.
        unsafe {
            DeviceCsrView::new(executor, self.offsets.len() - 1, &self.offsets, &self.columns, &self.values)
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.offsets) + bytes_of(&self.columns) + bytes_of(&self.values)
    }
}
