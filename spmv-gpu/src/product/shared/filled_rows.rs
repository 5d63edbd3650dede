//! A matrix without its empty rows, found on the device.

use spmv_core::{Result, Scalar};

use super::Pattern;
use crate::cub::Cub;
use crate::device::{DeviceBuffer, DeviceCsrView, DevicePointer, Image, bytes_of, image, mirror};
use crate::product::Setup;

const IMAGE: Image = image!("filled_rows");
const THREADS: usize = 256;

/// `Listing` of `filled_rows.cu`.
#[repr(C)]
struct Listing {
    pattern: Pattern,
    places: DevicePointer<u32>,
    rows: DevicePointer<u32>,
    offsets: DevicePointer<u32>,
}

mirror!(Listing { pattern, places, rows, offsets } for "filled_rows": "filled_");

pub(crate) struct FilledRows {
    /// Their numbers.
    pub(crate) rows: DeviceBuffer<u32>,
    offsets: DeviceBuffer<u32>,
}

impl FilledRows {
    pub(crate) fn new<T: Scalar>(Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Self> {
        // SAFETY: there is a place for each row and for the end, and the list has the rows that were counted.
        let run = |name: &str, job: &Listing| unsafe {
            executor.function(&IMAGE, name)?.launch_for(matrix.rows() + 1, THREADS, job)
        };
        let (mut places, none): (DeviceBuffer<u32>, DevicePointer<u32>) =
            (executor.allocate(matrix.rows() + 1)?, DevicePointer::null());
        let marking: Listing =
            Listing { pattern: Pattern::of(matrix), places: places.pointer(), rows: none, offsets: none };
        run("filled_mark", &marking)?;
        let count: usize = Cub::new(executor).accumulate_to_total(&mut places)?;
        let filled: Self = Self { rows: executor.allocate(count)?, offsets: executor.allocate(count + 1)? };
        run(
            "filled_list",
            &Listing { rows: filled.rows.pointer(), offsets: filled.offsets.pointer(), ..marking },
        )?;
        Ok(filled)
    }

    /// The set-up with only these rows. Its matrix has the pattern that they were found in.
    pub(crate) fn only<'a, T: Scalar>(&'a self, setup: Setup<'a, T>) -> Setup<'a, T> {
        let Setup { matrix, executor, .. } = setup;
        // SAFETY: the offsets start at 0, and mark out the same rows of entries.
        let matrix = unsafe {
            DeviceCsrView::new(executor, matrix.cols(), &self.offsets, matrix.columns(), matrix.values())
        };
        Setup { matrix, ..setup }
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.rows) + bytes_of(&self.offsets)
    }
}
