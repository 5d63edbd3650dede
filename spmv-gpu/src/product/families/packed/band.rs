//! The entries of a matrix that lie in a range of its columns.

use std::ops::Range;

use spmv_core::{Result, Scalar};

use super::format::{BUILD, BUILD_THREADS};
use crate::DeviceCsrView;
use crate::device::{DeviceBuffer, DevicePointer, bytes_of, mirror};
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
    first_column: u32,
    /// Its row offsets, unless they are the matrix's.
    offsets: Option<DeviceBuffer<u32>>,
}

impl Band {
    /// The band, and its row offsets on the host.
    pub(super) fn new<T: Scalar>(
        Setup { matrix, executor, .. }: Setup<'_, T>,
        columns: Range<usize>,
    ) -> Result<(Self, Vec<u32>)> {
        let whole: Self = Self { first_column: columns.start as u32, offsets: None };
        if columns == (0..matrix.cols()) {
            return Ok((whole, matrix.host_offsets()?));
        }
        let mut lengths: DeviceBuffer<u32> = executor.filled(matrix.rows() + 1, 0)?;
        let job: Measuring = Measuring {
            band: whole.source(matrix),
            lengths: lengths.pointer(),
            rows: matrix.rows() as u32,
            end_column: columns.end as u32,
        };
        // SAFETY: there is a length for each row, and the download waits for the launch.
        unsafe { executor.function(&BUILD, "measure_band")?.launch_for(matrix.rows(), BUILD_THREADS, &job) }?;
        let mut offsets: Vec<u32> = executor.to_vec(&lengths)?;
        offsets.iter_mut().fold(0, |first, length| first + std::mem::replace(length, first));
        executor.upload_to(&offsets, &mut lengths)?;
        Ok((Self { offsets: Some(lengths), ..whole }, offsets))
    }

    pub(super) fn source<T: Scalar>(&self, matrix: DeviceCsrView<'_, T>) -> Source {
        let (offsets, columns) = (matrix.offsets().pointer(), matrix.columns().pointer());
        Source { offsets, columns, first_column: self.first_column }
    }

    pub(super) fn offsets<T: Scalar>(&self, matrix: DeviceCsrView<'_, T>) -> DevicePointer<u32> {
        self.offsets.as_deref().unwrap_or(matrix.offsets()).pointer()
    }

    pub(super) fn bytes(&self) -> usize {
        self.offsets.as_ref().map_or(0, bytes_of)
    }
}
