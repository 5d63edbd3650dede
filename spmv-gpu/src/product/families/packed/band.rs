//! The entries of a matrix that lie in a range of its columns.

use std::ops::Range;

use spmv_core::{Result, Scalar};

use super::format::{BUILD, BUILD_THREADS};
use crate::DeviceCsrView;
use crate::cub::Cub;
use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, bytes_of, mirror};
use crate::product::Setup;

/// `Band` of `packed_build.cu`.
#[repr(C)]
pub(super) struct Source {
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    first_column: u32,
}

mirror!(Source { offsets, columns, first_column });

/// `Measuring` of `packed_build.cu`.
#[repr(C)]
struct Measuring {
    band: Source,
    lengths: DevicePointer<u32>,
    rows: u32,
    end_column: u32,
}

mirror!(Measuring { band, lengths, rows, end_column } for "packed_build": "measure_band");

pub(super) struct Band {
    pub(super) entries: usize,
    first_column: u32,
    /// Its row offsets, unless they are the matrix's.
    offsets: Option<DeviceBuffer<u32>>,
}

impl Band {
    pub(super) fn new<T: Scalar>(
        Setup { matrix, executor, .. }: Setup<'_, T>,
        columns: Range<usize>,
    ) -> Result<Self> {
        let whole: Self = Self { entries: matrix.nnz(), first_column: columns.start as u32, offsets: None };
        if columns == (0..matrix.cols()) {
            return Ok(whole);
        }
        let mut lengths: DeviceBuffer<u32> = executor.filled(matrix.rows() + 1, 0)?;
        let job: Measuring = Measuring {
            band: whole.source(matrix),
            lengths: lengths.pointer(),
            rows: matrix.rows() as u32,
            end_column: columns.end as u32,
        };
        // SAFETY: there is a length for each row.
        unsafe { executor.function(&BUILD, "measure_band")?.launch_for(matrix.rows(), BUILD_THREADS, &job) }?;
        let entries: usize = Cub::new(executor).accumulate_to_total(&mut lengths)?;
        Ok(Self { entries, offsets: Some(lengths), ..whole })
    }

    pub(super) fn source<T: Scalar>(&self, matrix: DeviceCsrView<'_, T>) -> Source {
        let (offsets, columns) = (matrix.offsets().pointer(), matrix.columns().pointer());
        Source { offsets, columns, first_column: self.first_column }
    }

    pub(super) fn offsets<'a, T: Scalar>(&'a self, matrix: DeviceCsrView<'a, T>) -> &'a DeviceSlice<u32> {
        self.offsets.as_deref().unwrap_or(matrix.offsets())
    }

    pub(super) fn bytes(&self) -> usize {
        self.offsets.as_ref().map_or(0, bytes_of)
    }
}
