//! The arrays of each of cuSPARSE's formats, and their descriptor.

use std::ffi::c_int;

use spmv_core::product::Refresh;
use spmv_core::{MAX_SIZE, Result, Scalar, Unsupported};

use super::blocks::Blocks;
use crate::DeviceCsrView;
use crate::cusparse::descriptors::{
    BASE_ZERO, COLUMN_MAJOR, Descriptor, INDEX_32_BIT, ROW_MAJOR, data_type, describe_csr, offsets_from_zero,
};
use crate::cusparse::{Cusparse, Functions, Opaque, Status};
use crate::device::{DeviceBuffer, DeviceSlice, bytes_of};
use crate::format::{RowOffsets, Sliced};
use crate::product::Setup;
use crate::product::shared::DeviceSliced;

/// cuSPARSE is a little faster on taller slices, so the default is the tallest that adds less than one slot in
/// this many to those of the lowest.
const NEGLIGIBLE: usize = 100;

pub(super) enum Storage<T: Scalar> {
    /// With offsets from 0, if the matrix is a range of rows.
    Csr {
        offsets: Option<DeviceBuffer<u32>>,
    },
    Coo {
        rows: DeviceBuffer<u32>,
    },
    Sell {
        offsets: DeviceBuffer<u32>,
        sliced: DeviceSliced<T>,
    },
    Bsr(Blocks<T>),
}

pub(super) fn address<E>(elements: &DeviceSlice<E>) -> u64 {
    elements.address()
}

pub(super) fn check_slots(slots: usize) -> Result<(), Unsupported> {
    (slots <= MAX_SIZE)
        .then_some(())
        .ok_or_else(|| Unsupported::Other(format!("{slots} slots are past 32-bit indices")))
}

impl<T: Scalar> Storage<T> {
    pub(super) fn csr(setup: Setup<'_, T>) -> Result<Self> {
        Ok(Self::Csr { offsets: offsets_from_zero(setup.matrix, setup.executor)? })
    }

    pub(super) fn coo(setup: Setup<'_, T>) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        if !(address(matrix.columns()) | address(matrix.values())).is_multiple_of(16) {
            return Err(Unsupported::Other("the matrix's arrays are not aligned to 16 bytes".into()).into());
        }
        let (moved, rows): (Option<DeviceBuffer<u32>>, DeviceBuffer<u32>) =
            (offsets_from_zero(setup.matrix, setup.executor)?, executor.allocate(matrix.nnz())?);
        let (cusparse, offsets): (&Cusparse, u64) =
            (executor.cusparse()?, address(moved.as_deref().unwrap_or(matrix.offsets())));
        let (entries, height): (c_int, c_int) = (matrix.nnz() as c_int, matrix.rows() as c_int);
        let _current = executor.enter()?;
        // SAFETY: the offsets count from 0, each entry has its word, and both live until the stream has finished.
        unsafe {
            (cusparse.functions.csr_to_coo)(
                cusparse.handle,
                offsets,
                entries,
                height,
                address(&rows),
                BASE_ZERO,
            )
        }
        .check("expand the rows")?;
        executor.synchronize().map(|()| Self::Coo { rows })
    }

    pub(super) fn sell(setup: Setup<'_, T>, height: Option<usize>) -> Result<Self> {
        let offsets: Vec<u32> = setup.matrix.host_offsets()?;
        let sliced_by = |height: usize| Sliced::sell(RowOffsets(&offsets), height, 1);
        let mut layout: Sliced = sliced_by(height.unwrap_or(32))?;
        if height.is_none() {
            let most: usize = layout.slots() + layout.slots() / NEGLIGIBLE;
            let taller = super::HEIGHT.values().skip(1).map_while(|height| sliced_by(height).ok());
            layout = taller.take_while(|taller| taller.slots() <= most).last().unwrap_or(layout);
        }
        check_slots(layout.slots())?;
        let starts = layout.slices.iter().map(|slice| slice.start * layout.height as u32);
        let offsets: Vec<u32> = starts.chain([layout.slots() as u32]).collect();
        Ok(Self::Sell {
            offsets: setup.executor.store(&offsets)?,
            sliced: DeviceSliced::new(setup, &layout)?,
        })
    }

    /// The values that a product with `matrix` reads.
    pub(super) fn values<'a>(&'a self, matrix: DeviceCsrView<'a, T>) -> &'a DeviceSlice<T> {
        match self {
            Self::Csr { .. } | Self::Coo { .. } => matrix.values(),
            Self::Sell { sliced, .. } => &sliced.slots.values,
            Self::Bsr(blocks) => &blocks.values,
        }
    }

    /// Describes `matrix`, which is the one that the storage was made for.
    pub(super) fn describe(&self, functions: &Functions, matrix: DeviceCsrView<'_, T>) -> Result<Descriptor> {
        let [rows, cols, nnz]: [i64; 3] =
            [matrix.rows(), matrix.cols(), matrix.nnz()].map(|size| size as i64);
        let (values, index, data): (u64, c_int, c_int) =
            (address(self.values(matrix)), INDEX_32_BIT, data_type::<T>());
        let describe = |create: &dyn Fn(*mut Opaque) -> Status| {
            Descriptor::new("describe the matrix", functions.destroy_sparse, create)
        };
        // SAFETY: the pointer is valid for the answer, and the rest are plain numbers.
        unsafe {
            match self {
                Self::Csr { offsets } => describe_csr(functions, matrix, offsets.as_deref()),
                Self::Coo { rows: row_of_each } => {
                    let (of_each, columns): (u64, u64) = (address(row_of_each), address(matrix.columns()));
                    describe(&|raw| {
                        (functions.create_coo)(
                            raw, rows, cols, nnz, of_each, columns, values, index, BASE_ZERO, data,
                        )
                    })
                }
                Self::Sell { offsets, sliced } => {
                    let (slots, height): (i64, i64) =
                        (sliced.slots.values.len() as i64, sliced.slices().height.into());
                    let (offsets, columns): (u64, u64) = (address(offsets), address(&sliced.slots.columns));
                    describe(&|raw| {
                        (functions.create_sell)(
                            raw, rows, cols, nnz, slots, height, offsets, columns, values, index, index,
                            BASE_ZERO, data,
                        )
                    })
                }
                Self::Bsr(blocks) => {
                    let (size, count): (i64, i64) = (blocks.rows.size as i64, blocks.rows.count as i64);
                    let (offsets, columns): (u64, u64) =
                        (address(&blocks.rows.offsets), address(&blocks.columns));
                    let order: c_int = if blocks.by_columns { COLUMN_MAJOR } else { ROW_MAJOR };
                    let (rows, cols): (i64, i64) = (rows / size, cols / size);
                    describe(&|raw| {
                        (functions.create_bsr)(
                            raw, rows, cols, count, size, size, offsets, columns, values, index, index,
                            BASE_ZERO, data, order,
                        )
                    })
                }
            }
        }
    }

    pub(super) fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        match self {
            Self::Csr { .. } | Self::Coo { .. } => Ok(Refresh::ReadsMatrix),
            Self::Sell { sliced, .. } => sliced.refresh(setup.matrix),
            Self::Bsr(blocks) => blocks.refresh(setup).map(|()| Refresh::Copied),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Csr { offsets } => offsets.as_ref().map_or(0, bytes_of),
            Self::Coo { rows } => bytes_of(rows),
            Self::Sell { offsets, sliced } => bytes_of(offsets) + sliced.bytes(),
            Self::Bsr(blocks) => blocks.bytes(),
        }
    }
}
