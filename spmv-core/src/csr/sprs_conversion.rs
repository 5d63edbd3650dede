//! Conversions from and to sprs. With 32-bit indices nothing is copied.

use std::ops::Deref;

use sprs::{CompressedStorage, CsMatBase, CsMatI, CsMatViewI, SpIndex};

use super::foreign::Lines;
use super::{Csr, CsrHandle, CsrView, invalid};
use crate::memory::{tabulate, within_limit};
use crate::{Error, Result, Scalar};

impl<T: Scalar> Csr<T> {
    /// Copies a sprs matrix of any index type, stored by rows or by columns.
    pub fn from_sprs<I: SpIndex, Offset: SpIndex>(matrix: CsMatViewI<'_, T, I, Offset>) -> Result<Self> {
        let (outer, inner) = (matrix.outer_dims(), matrix.inner_dims());
        within_limit(outer.max(inner) as u128, "rows or columns")?;
        let nnz = within_limit(matrix.nnz() as u128, "entries")?;
        let (offsets, indices, values) = matrix.into_raw_storage();
        let stored = Self::new(
            outer,
            inner,
            tabulate(outer + 1, |line| (offsets[line].index() - offsets[0].index()) as u32)?,
            tabulate(nnz, |entry| indices[entry].index() as u32)?,
            tabulate(nnz, |entry| values[entry])?,
        )?;
        if matrix.is_csr() { Ok(stored) } else { stored.view().transpose() }
    }

    /// Copies into a sprs matrix with its default `usize` indices.
    pub fn to_sprs(&self) -> sprs::CsMat<T> {
        CsMatViewI::from(self.view()).to_other_types()
    }
}

impl<'a, T, I, Offset> TryFrom<CsMatViewI<'a, T, I, Offset>> for CsrHandle<'a, T>
where
    T: Scalar,
    I: SpIndex + 'static,
    Offset: SpIndex + 'static,
{
    type Error = Error;

    fn try_from(matrix: CsMatViewI<'a, T, I, Offset>) -> Result<Self> {
        let (offsets, indices, values) = matrix.into_raw_storage();
        let start = |line: usize| offsets[line].index() - offsets[0].index();
        let lines = Lines { size: matrix.shape(), are_rows: matrix.is_csr(), offsets, indices, values };
        lines.into_handle(|line| start(line)..start(line + 1), I::index)
    }
}

impl<'a, T, I, Offset, Offsets, Indices, Values>
    TryFrom<&'a CsMatBase<T, I, Offsets, Indices, Values, Offset>> for CsrHandle<'a, T>
where
    T: Scalar,
    I: SpIndex + 'static,
    Offset: SpIndex + 'static,
    Offsets: Deref<Target = [Offset]>,
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    type Error = Error;

    fn try_from(matrix: &'a CsMatBase<T, I, Offsets, Indices, Values, Offset>) -> Result<Self> {
        matrix.view().try_into()
    }
}

fn require_rows(storage: CompressedStorage) -> Result<()> {
    match storage {
        CompressedStorage::CSR => Ok(()),
        CompressedStorage::CSC => invalid("it is stored by columns; `Csr::from_sprs` converts it".into()),
    }
}

impl<'a, T: Scalar> TryFrom<CsMatViewI<'a, T, u32>> for CsrView<'a, T> {
    type Error = Error;

    fn try_from(matrix: CsMatViewI<'a, T, u32>) -> Result<Self> {
        require_rows(matrix.storage())?;
        let (offsets, columns, values) = matrix.into_raw_storage();
        Self::new(matrix.rows(), matrix.cols(), offsets, columns, values)
    }
}

impl<'a, T: Scalar> TryFrom<CsMatViewI<'a, T, i32>> for CsrView<'a, T> {
    type Error = Error;

    fn try_from(matrix: CsMatViewI<'a, T, i32>) -> Result<Self> {
        require_rows(matrix.storage())?;
        let (offsets, columns, values) = matrix.into_raw_storage();
        Self::new(
            matrix.rows(),
            matrix.cols(),
            bytemuck::cast_slice(offsets),
            bytemuck::cast_slice(columns),
            values,
        )
    }
}

impl<T: Scalar> TryFrom<CsMatI<T, u32>> for Csr<T> {
    type Error = Error;

    fn try_from(matrix: CsMatI<T, u32>) -> Result<Self> {
        if matrix.is_csc() {
            return Self::from_sprs(matrix.view());
        }
        let (rows, cols) = matrix.shape();
        let (offsets, columns, values) = matrix.into_raw_storage();
        Self::new(rows, cols, offsets, columns, values)
    }
}

impl<'a, T: Scalar> From<CsrView<'a, T>> for CsMatViewI<'a, T, u32> {
    fn from(view: CsrView<'a, T>) -> Self {
        let shape = (view.rows(), view.cols);
        // SAFETY: `CsrView::new` checked what sprs requires: offsets that never decrease and span the
        // entries, and sorted columns within range.
        unsafe { Self::new_unchecked(CompressedStorage::CSR, shape, view.offsets, view.columns, view.values) }
    }
}

impl<T: Scalar> From<Csr<T>> for CsMatI<T, u32> {
    fn from(matrix: Csr<T>) -> Self {
        let shape = (matrix.rows(), matrix.cols);
        // SAFETY: a `Csr` passed the checks of `CsrView::new`, which are those that sprs requires.
        unsafe {
            Self::new_unchecked(CompressedStorage::CSR, shape, matrix.offsets, matrix.columns, matrix.values)
        }
    }
}
