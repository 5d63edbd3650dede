//! A checked copy of another library's matrix. `tidy.cu` has the device's side.

use spmv_core::{CsrHandle, MAX_SIZE, Result, Scalar};

use super::{CsrArrays, DeviceBuffer, DeviceCsr, DevicePointer, DeviceSlice, Executor, Image, image, mirror};

const IMAGE: Image = image!("tidy");
const THREADS: usize = 256;

/// `Checking` of `tidy.cu`.
#[repr(C)]
struct Checking {
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    is_untidy: DevicePointer<u32>,
    rows: u32,
    cols: u32,
    entries: u32,
}

mirror!(Checking { offsets, columns, is_untidy, rows, cols, entries } for "tidy": "check");

impl<T: Scalar> DeviceCsr<'static, T> {
    /// Copies and checks compressed rows that are on the device, and whose offsets start at 0. It waits for the stream.
    ///
    /// Sorted rows never leave the device. Rows that are unsorted or repeat a column are put in order on the host, and
    /// so are a plan's new values for them, which stay in the caller's order.
    pub fn copy_of(
        executor: &Executor,
        (rows, cols): (usize, usize),
        offsets: &DeviceSlice<u32>,
        columns: &DeviceSlice<u32>,
        values: &DeviceSlice<T>,
    ) -> Result<Self> {
        let (offsets, columns) = (executor.duplicate(offsets)?, executor.duplicate(columns)?);
        let copy: CsrArrays<T> = CsrArrays { offsets, columns, values: executor.duplicate(values)? };
        if is_tidy(executor, rows, cols, &copy)? {
            // SAFETY: that is the check.
            return Ok(unsafe { Self::owning(executor, cols, copy) });
        }
        let (offsets, columns) = (executor.to_vec(&copy.offsets)?, executor.to_vec(&copy.columns)?);
        let values: Vec<T> = executor.to_vec(&copy.values)?;
        Self::upload_assembled(
            executor,
            CsrHandle::from_lines((rows, cols), true, &offsets, &columns, &values)?.into_owned()?,
        )
    }
}

fn is_tidy<T: Scalar>(executor: &Executor, rows: usize, cols: usize, arrays: &CsrArrays<T>) -> Result<bool> {
    let entries: usize = arrays.columns.len();
    if rows.max(cols).max(entries) > MAX_SIZE
        || (arrays.offsets.len(), arrays.values.len()) != (rows + 1, entries)
    {
        return Ok(false);
    }
    let is_untidy: DeviceBuffer<u32> = executor.filled(1, 0)?;
    let job: Checking = Checking {
        offsets: arrays.offsets.pointer(),
        columns: arrays.columns.pointer(),
        is_untidy: is_untidy.pointer(),
        rows: rows as u32,
        cols: cols as u32,
        entries: entries as u32,
    };
    // SAFETY: the arrays have these lengths, and the function trusts nothing in them.
    unsafe { executor.function(&IMAGE, "check")?.launch_for(entries.max(rows + 1), THREADS, &job) }?;
    Ok(executor.to_vec(&is_untidy)?[0] == 0)
}
