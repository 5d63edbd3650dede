//! A CSR matrix in device memory, as a plan holds it.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use spmv_core::{Csr, CsrHandle, CsrView, Error, MAX_SIZE, Result, Scalar};

use super::{CsrArrays, DeviceBuffer, DeviceCsrView, DeviceSlice, Executor};

/// A matrix on the device, in the format of [`CsrView`]. It either shares ownership of its arrays, and is
/// then `'static`, or borrows the caller's. A clone copies no array.
#[derive(Clone, Debug)]
pub struct DeviceCsr<'a, T> {
    cols: usize,
    first_offset: u32,
    // With an owner these live only as long as it does, so they are lent out only for as long as `self` is.
    offsets: &'a DeviceSlice<u32>,
    columns: &'a DeviceSlice<u32>,
    values: &'a DeviceSlice<T>,
    _owner: Option<Arc<CsrArrays<T>>>,
    /// What it was put in order from, if the caller's own entries are in another.
    assembled: Option<CsrHandle<'a, T>>,
    executor: Executor,
}

impl<T: Scalar> DeviceCsr<'static, T> {
    /// Copies a matrix to the device.
    pub fn upload(executor: &Executor, matrix: CsrView<'_, T>) -> Result<Self> {
        let (offsets, columns) = (executor.upload(matrix.offsets())?, executor.upload(matrix.columns())?);
        let arrays: CsrArrays<T> = CsrArrays { offsets, columns, values: executor.upload(matrix.values())? };
        // SAFETY: the matrix is valid, and its own first offset is put in place.
        Ok(Self {
            first_offset: matrix.offsets()[0],
            ..unsafe { Self::owning(executor, matrix.cols(), arrays) }
        })
    }

    /// The same for a matrix whose new values will come in the order that it was assembled from.
    pub(super) fn upload_assembled(executor: &Executor, matrix: CsrHandle<'static, T>) -> Result<Self> {
        Self::upload(executor, matrix.view()).map(|uploaded| Self { assembled: Some(matrix), ..uploaded })
    }

    /// # Safety
    /// The arrays are the executor's, would pass [`CsrView::new`], and the offsets start at 0.
    pub(crate) unsafe fn owning(executor: &Executor, cols: usize, arrays: CsrArrays<T>) -> Self {
        // SAFETY: a slice is device memory, which does not move with its buffer, and the owner keeps it unchanged.
        let (offsets, columns, values) = unsafe {
            (
                &*ptr::from_ref(&*arrays.offsets),
                &*ptr::from_ref(&*arrays.columns),
                &*ptr::from_ref(&*arrays.values),
            )
        };
        let (_owner, executor) = (Some(Arc::new(arrays)), executor.clone());
        Self { cols, first_offset: 0, offsets, columns, values, _owner, assembled: None, executor }
    }
}

impl<'a, T: Scalar> DeviceCsr<'a, T> {
    /// Borrows a matrix that is already on the device. Only the arrays' lengths are checked.
    ///
    /// # Safety
    /// The arrays would pass [`CsrView::new`].
    pub unsafe fn from_device(
        executor: &Executor,
        cols: usize,
        offsets: &'a DeviceSlice<u32>,
        columns: &'a DeviceSlice<u32>,
        values: &'a DeviceSlice<T>,
    ) -> Result<Self> {
        if !(1..=MAX_SIZE + 1).contains(&offsets.len()) || cols > MAX_SIZE {
            return Err(Error::InvalidMatrix(format!("{} offsets and {cols} columns", offsets.len())));
        }
        let matrix = Self {
            cols,
            first_offset: 0,
            offsets,
            columns,
            values,
            _owner: None,
            assembled: None,
            executor: executor.clone(),
        };
        matrix.view().check_owner(executor)?;
        let (first_offset, last_offset) = (matrix.offset(0)?, matrix.offset(matrix.rows())?);
        let nnz = last_offset.wrapping_sub(first_offset) as usize;
        if columns.len() != nnz || values.len() != nnz {
            return Err(Error::InvalidMatrix(format!(
                "the offsets span {nnz} entries, and the other arrays do not"
            )));
        }
        Ok(Self { first_offset, ..matrix })
    }

    /// A range of rows as a matrix of its own, without copying. Waits for the stream, to read two offsets.
    pub fn row_range(&self, rows: Range<usize>) -> Result<Self> {
        if rows.start > rows.end || rows.end > self.rows() {
            return Err(Error::Shape(format!("rows {rows:?} of a matrix with {} rows", self.rows())));
        }
        let (first_offset, last_offset) = (self.offset(rows.start)?, self.offset(rows.end)?);
        let entries = (first_offset - self.first_offset) as usize..(last_offset - self.first_offset) as usize;
        Ok(Self {
            first_offset,
            offsets: &self.offsets[rows.start..=rows.end],
            columns: &self.columns[entries.clone()],
            values: &self.values[entries],
            assembled: None,
            ..self.clone()
        })
    }

    /// The caller's `values` in the matrix's order, if the caller's own is another.
    pub(crate) fn reorder(&self, values: &DeviceSlice<T>) -> Result<Option<DeviceBuffer<T>>> {
        let Some(assembled) = &self.assembled else { return Ok(None) };
        assembled.reorder(&self.executor.to_vec(values)?)?.map(|sums| self.executor.store(&sums)).transpose()
    }

    fn offset(&self, row: usize) -> Result<u32> {
        Ok(self.executor.to_vec(&self.offsets[row..=row])?[0])
    }

    /// The matrix, borrowed.
    pub fn view(&self) -> DeviceCsrView<'_, T> {
        let &Self { cols, first_offset, offsets, columns, values, ref executor, .. } = self;
        DeviceCsrView { cols, first_offset, offsets, columns, values, executor }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.view().rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of stored entries.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// The value of the first offset, which need not be 0.
    pub fn first_offset(&self) -> u32 {
        self.first_offset
    }

    /// The row offsets.
    pub fn offsets(&self) -> &DeviceSlice<u32> {
        self.offsets
    }

    /// The column of each entry.
    pub fn columns(&self) -> &DeviceSlice<u32> {
        self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &DeviceSlice<T> {
        self.values
    }
}

impl<'a, T: Scalar> From<&DeviceCsr<'a, T>> for DeviceCsr<'a, T> {
    fn from(matrix: &DeviceCsr<'a, T>) -> Self {
        matrix.clone()
    }
}

impl<'a, T: Scalar> From<DeviceCsrView<'a, T>> for DeviceCsr<'a, T> {
    fn from(view: DeviceCsrView<'a, T>) -> Self {
        let DeviceCsrView { cols, first_offset, offsets, columns, values, executor } = view;
        Self {
            cols,
            first_offset,
            offsets,
            columns,
            values,
            _owner: None,
            assembled: None,
            executor: executor.clone(),
        }
    }
}

impl<'a, T: Scalar> From<&DeviceCsrView<'a, T>> for DeviceCsr<'a, T> {
    fn from(view: &DeviceCsrView<'a, T>) -> Self {
        (*view).into()
    }
}

/// A matrix on the host or on the device, as [`plan`](crate::plan) takes it.
pub trait IntoDeviceCsr<'a, T> {
    /// The matrix itself if it is on the device, and otherwise a copy in the executor's memory.
    fn into_device(self, executor: &Executor) -> Result<DeviceCsr<'a, T>>;
}

impl<'a, T: Scalar> IntoDeviceCsr<'a, T> for &Csr<T> {
    fn into_device(self, executor: &Executor) -> Result<DeviceCsr<'a, T>> {
        DeviceCsr::upload(executor, self.view())
    }
}

impl<'a, T: Scalar> IntoDeviceCsr<'a, T> for CsrView<'_, T> {
    fn into_device(self, executor: &Executor) -> Result<DeviceCsr<'a, T>> {
        DeviceCsr::upload(executor, self)
    }
}

impl<'a, T: Scalar> IntoDeviceCsr<'a, T> for &DeviceCsr<'a, T> {
    fn into_device(self, _: &Executor) -> Result<DeviceCsr<'a, T>> {
        Ok(self.clone())
    }
}

impl<'a, T: Scalar> IntoDeviceCsr<'a, T> for DeviceCsr<'a, T> {
    fn into_device(self, _: &Executor) -> Result<DeviceCsr<'a, T>> {
        Ok(self)
    }
}

impl<'a, T: Scalar> IntoDeviceCsr<'a, T> for DeviceCsrView<'a, T> {
    fn into_device(self, _: &Executor) -> Result<DeviceCsr<'a, T>> {
        Ok(self.into())
    }
}
