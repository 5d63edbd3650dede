//! NumPy's arrays, through the buffer protocol. An array cannot move or shrink while its buffer is held.

use std::ops::Range;
use std::slice;

use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use spmv_cpu::{DenseShape, Layout};

/// An array of one or two dimensions, without gaps.
pub(crate) struct Array<T> {
    buffer: PyBuffer<T>,
    pub(crate) shape: DenseShape,
}

impl<T: Element> Array<T> {
    pub(crate) fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let buffer: PyBuffer<T> = PyBuffer::get(object)?;
        let shape: DenseShape = match *buffer.shape() {
            [rows] if buffer.is_c_contiguous() => DenseShape::vector(rows),
            [rows, cols] if buffer.is_c_contiguous() => DenseShape::new(rows, cols, Layout::RowMajor),
            [rows, cols] if buffer.is_fortran_contiguous() => {
                DenseShape::new(rows, cols, Layout::ColumnMajor)
            }
            _ => return Err(PyValueError::new_err("an array must have one or two dimensions, and no gaps")),
        };
        Ok(Self { buffer, shape })
    }

    /// One that is to be written while `input` is read.
    pub(crate) fn output(object: &Bound<'_, PyAny>, input: &Self) -> PyResult<Self> {
        let output: Self = Self::new(object)?;
        let (own, other): (Range<usize>, Range<usize>) = (output.addresses(), input.addresses());
        if output.buffer.readonly() || own.start.max(other.start) < own.end.min(other.end) {
            return Err(PyValueError::new_err("the result must be writable, and apart from the input"));
        }
        Ok(output)
    }

    fn addresses(&self) -> Range<usize> {
        self.buffer.buf_ptr().addr()..self.buffer.buf_ptr().addr() + self.buffer.len_bytes()
    }

    /// As with NumPy's own functions, another thread that writes the array meanwhile gets unspecified numbers.
    pub(crate) fn elements(&self) -> &[T] {
        match self.buffer.item_count() {
            0 => &[],
            // SAFETY: the buffer is held, and has that many aligned elements without gaps.
            count => unsafe { slice::from_raw_parts(self.buffer.buf_ptr().cast(), count) },
        }
    }

    /// # Panics
    /// Unless it is an [`output`](Self::output).
    pub(crate) fn elements_mut(&mut self) -> &mut [T] {
        assert!(!self.buffer.readonly());
        match self.buffer.item_count() {
            0 => &mut [],
            // SAFETY: as in `elements`, and it is writable and apart from the call's input.
            count => unsafe { slice::from_raw_parts_mut(self.buffer.buf_ptr().cast(), count) },
        }
    }
}
