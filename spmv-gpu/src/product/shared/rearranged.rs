//! A matrix's values in another pattern, on the device.

use spmv_core::{Result, Scalar};

use super::{Direction, Index};
use crate::device::{DeviceBuffer, bytes_of};
use crate::format::Rearranged;
use crate::{DeviceCsrView, Executor};

pub(crate) struct DeviceRearranged<T: Scalar> {
    pub(crate) offsets: DeviceBuffer<u32>,
    pub(crate) columns: DeviceBuffer<u32>,
    pub(crate) values: DeviceBuffer<T>,
    sources: Index<T>,
}

impl<T: Scalar> DeviceRearranged<T> {
    /// Fills `layout`, which was made from the pattern of `matrix`.
    pub(crate) fn new(
        executor: &Executor,
        matrix: DeviceCsrView<'_, T>,
        layout: &Rearranged,
    ) -> Result<Self> {
        let mut rearranged = Self {
            offsets: executor.store(&layout.offsets)?,
            columns: executor.store(&layout.columns)?,
            values: executor.allocate(layout.sources.len())?,
            sources: Index::new(executor, &layout.sources)?,
        };
        rearranged.refresh(matrix)?;
        Ok(rearranged)
    }

    pub(crate) fn refresh(&mut self, matrix: DeviceCsrView<'_, T>) -> Result<()> {
        // SAFETY: the sources are entries of this matrix's pattern, and there is a value for each.
        unsafe { self.sources.apply(Direction::Gather, matrix.values().into(), (&mut self.values).into()) }
    }

    /// # Safety
    /// The layout is one of entries, not of blocks, and its columns are below `cols`.
    pub(crate) unsafe fn as_csr<'a>(&'a self, executor: &'a Executor, cols: usize) -> DeviceCsrView<'a, T> {
        // SAFETY: such a layout is a valid CSR whose offsets start at 0.
        unsafe { DeviceCsrView::new(executor, cols, &self.offsets, &self.columns, &self.values) }
    }

    pub(crate) fn bytes(&self) -> usize {
        [&self.offsets, &self.columns, &self.sources.index].map(bytes_of).iter().sum::<usize>()
            + bytes_of(&self.values)
    }
}
