//! A borrowed CSR matrix in device memory.

use spmv_core::format::{Pattern, RowOffsets};
use spmv_core::{Error, Result, Scalar};

use super::{DeviceSlice, Executor};

/// A borrowed matrix on the device, in the format of [`CsrView`](spmv_core::CsrView).
#[derive(Clone, Copy, Debug)]
pub struct DeviceCsrView<'a, T> {
    pub(super) cols: usize,
    pub(super) first_offset: u32,
    pub(super) offsets: &'a DeviceSlice<u32>,
    pub(super) columns: &'a DeviceSlice<u32>,
    pub(super) values: &'a DeviceSlice<T>,
    pub(super) executor: &'a Executor,
}

impl<'a, T: Scalar> DeviceCsrView<'a, T> {
    /// # Safety
    /// The arrays would pass [`CsrView::new`](spmv_core::CsrView::new), and the offsets start at 0.
    pub(crate) unsafe fn new(
        executor: &'a Executor,
        cols: usize,
        offsets: &'a DeviceSlice<u32>,
        columns: &'a DeviceSlice<u32>,
        values: &'a DeviceSlice<T>,
    ) -> Self {
        Self { cols, first_offset: 0, offsets, columns, values, executor }
    }

    /// The same pattern with other values.
    pub(crate) fn with_values(self, values: &'a DeviceSlice<T>) -> Result<Self> {
        if values.len() != self.nnz() {
            return Err(Error::Shape(format!("{} values for {} entries", values.len(), self.nnz())));
        }
        self.executor.admit(values).map(|()| Self { values, ..self })
    }

    /// Fails unless all of it is in the memory of `executor`.
    pub(crate) fn check_owner(self, executor: &Executor) -> Result<()> {
        executor.admit(self.offsets).and(executor.admit(self.columns)).and(executor.admit(self.values))
    }

    /// A copy of the offsets on the host, where layouts are planned.
    pub(crate) fn host_offsets(self) -> Result<Vec<u32>> {
        self.executor.to_vec(self.offsets)
    }

    /// Runs `work` on a copy of the offsets and columns on the host.
    pub(crate) fn with_host_pattern<R>(self, work: impl FnOnce(Pattern<'_>) -> Result<R>) -> Result<R> {
        let (offsets, columns): (Vec<u32>, Vec<u32>) =
            (self.host_offsets()?, self.executor.to_vec(self.columns)?);
        work(Pattern { offsets: RowOffsets(&offsets), columns: &columns, cols: self.cols })
    }

    /// The number of rows.
    pub fn rows(self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn cols(self) -> usize {
        self.cols
    }

    /// The number of stored entries.
    pub fn nnz(self) -> usize {
        self.values.len()
    }

    /// The value of the first offset, which need not be 0.
    pub fn first_offset(self) -> u32 {
        self.first_offset
    }

    /// The row offsets.
    pub fn offsets(self) -> &'a DeviceSlice<u32> {
        self.offsets
    }

    /// The column of each entry.
    pub fn columns(self) -> &'a DeviceSlice<u32> {
        self.columns
    }

    /// The value of each entry.
    pub fn values(self) -> &'a DeviceSlice<T> {
        self.values
    }
}
