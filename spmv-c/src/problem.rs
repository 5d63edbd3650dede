//! `spmv_problem`, and the arrays that C hands over.

use std::ffi::c_void;
use std::{ptr, thread};

use spmv_cpu::{DenseShape, Error, Layout, Result};

pub(crate) const F64: i32 = 1;
pub(crate) const F32: i32 = 2;
const ROW_MAJOR: i32 = 4;
const COLUMN_MAJOR: i32 = 8;

#[repr(C)]
pub(crate) struct Problem {
    rows: i32,
    cols: i32,
    entries: i32,
    pub(crate) precision: i32,
    offsets: *const u32,
    columns: *const u32,
    values: *const c_void,
    k: i32,
    x_layout: i32,
    y_layout: i32,
    transpose: i32,
    threads: i32,
    expected_calls: i64,
    parameters: *const i64,
    pub(crate) stream: *mut c_void,
}

impl Problem {
    pub(crate) fn size(&self) -> Result<(usize, usize)> {
        Ok((count(self.rows, "rows")?, count(self.cols, "cols")?))
    }

    /// The offsets, columns and values, if they are of this type.
    pub(crate) fn arrays<T>(&self) -> Result<(Array<u32>, Array<u32>, Array<T>)> {
        let (rows, entries): (usize, usize) = (self.size()?.0, count(self.entries, "entries")?);
        // A negative index becomes one that is out of range.
        let (offsets, columns) =
            (array(self.offsets, rows + 1, "offsets")?, array(self.columns, entries, "columns")?);
        Ok((offsets, columns, array(self.values.cast(), entries, "values")?))
    }

    pub(crate) fn statement(&self) -> Result<spmv_cpu::Problem> {
        if !self.parameters.is_null() {
            let cause: &str =
                "parameters are for plugins, and must be NULL; an id sets a kernel's parameters";
            return Err(Error::InvalidArgument(cause.into()));
        }
        let problem = spmv_cpu::Problem::new(count(self.k, "k")?.max(1))
            .with_layouts(layout(self.x_layout)?, layout(self.y_layout)?)
            .with_transpose(self.transpose != 0);
        Ok(match count(self.expected_calls, "expected_calls")? {
            0 => problem,
            calls => problem.with_expected_calls(calls),
        })
    }

    pub(crate) fn threads(&self) -> Result<usize> {
        let available: usize = thread::available_parallelism().map_or(1, usize::from);
        count(self.threads, "threads")
            .map(|threads| if threads == 0 { available } else { threads.min(available) })
    }
}

fn count(number: impl Into<i64>, name: &str) -> Result<usize> {
    let number: i64 = number.into();
    number
        .try_into()
        .map_err(|_| Error::InvalidArgument(format!("{name} is {number}, and must not be negative")))
}

fn layout(number: i32) -> Result<Layout> {
    match number {
        0 | ROW_MAJOR => Ok(Layout::RowMajor),
        COLUMN_MAJOR => Ok(Layout::ColumnMajor),
        _ => Err(Error::InvalidArgument(format!(
            "a layout is {number}, and must be SPMV_ROW_MAJOR or SPMV_COLUMN_MAJOR"
        ))),
    }
}

/// An array in the memory of the host or of the device. It is aligned and not null.
pub(crate) type Array<E> = *mut [E];

/// Refuses a pointer that cannot be that of `len` elements.
pub(crate) fn array<E>(start: *const E, len: usize, name: &str) -> Result<Array<E>> {
    if len > 0 && (start.is_null() || !start.is_aligned() || len > isize::MAX as usize / size_of::<E>()) {
        return Err(Error::InvalidArgument(format!("{name} is NULL, misaligned or too long")));
    }
    Ok(ptr::slice_from_raw_parts_mut(if len == 0 { ptr::dangling_mut() } else { start.cast_mut() }, len))
}

/// X and Y, which must not overlap.
pub(crate) fn operands<T>(
    (x, y): (*const c_void, *mut c_void),
    (x_shape, y_shape): (DenseShape, DenseShape),
) -> Result<(Array<T>, Array<T>)> {
    let (x, y): (Array<T>, Array<T>) =
        (array(x.cast(), x_shape.span(), "x")?, array(y.cast(), y_shape.span(), "y")?);
    let end = |array: Array<T>| array.addr().saturating_add(array.len() * size_of::<T>());
    if x.addr().max(y.addr()) < end(x).min(end(y)) {
        return Err(Error::InvalidArgument("x and y overlap".into()));
    }
    Ok((x, y))
}
