//! One of MKL's matrices.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use spmv_core::{CsrView, Result};

use super::ffi::{self, MklScalar};
use super::memory;
use crate::offsets::OffsetsFromZero;

pub(crate) struct Handle {
    pub(crate) raw: ffi::Matrix,
    /// What it points into, besides the matrix.
    offsets: Option<OffsetsFromZero>,
}

// SAFETY: a handle is tied to no thread, and is used through `&mut` alone.
unsafe impl Send for Handle {}

impl Handle {
    /// It points into `matrix`, which must stay in place for as long as MKL is given the handle. `offsets` are its own.
    pub(crate) fn new<T: MklScalar>(matrix: CsrView<'_, T>, offsets: OffsetsFromZero) -> Result<Self> {
        let (starts, mut raw): (*const u32, ffi::Matrix) = (offsets.of(matrix).as_ptr(), null_mut());
        let (rows, cols) = (matrix.rows() as c_int, matrix.cols() as c_int);
        let (columns, values) = (matrix.columns().as_ptr(), matrix.values().as_ptr());
        // SAFETY: the arrays are a validated CSR whose indices fit `c_int`, and no function that we call writes to them.
        let status = unsafe {
            T::CREATE_CSR(&mut raw, ffi::INDEX_BASE_ZERO, rows, cols, starts, starts.add(1), columns, values)
        };
        let handle: Self = Self { raw, offsets: Some(offsets) };
        status.check("mkl_sparse_create_csr").map(|()| handle)
    }

    /// MKL's own copy, if that is to be in blocks or transposed.
    ///
    /// # Safety
    /// The matrix is still in place.
    pub(crate) unsafe fn converted(self, block: Option<usize>, transposes: bool) -> Result<Self> {
        let operation: c_int = if transposes { ffi::TRANSPOSE } else { ffi::NON_TRANSPOSE };
        let mut copy: Self = Self { raw: null_mut(), offsets: None };
        // SAFETY: the source is a live handle, and the result owns its arrays.
        unsafe {
            match block {
                Some(block) => ffi::mkl_sparse_convert_bsr(
                    self.raw,
                    block as c_int,
                    ffi::ROW_MAJOR,
                    operation,
                    &mut copy.raw,
                )
                .check("mkl_sparse_convert_bsr")?,
                None if transposes => ffi::mkl_sparse_convert_csr(self.raw, operation, &mut copy.raw)
                    .check("mkl_sparse_convert_csr")?,
                None => return Ok(self),
            }
        }
        Ok(copy)
    }

    /// Lets MKL act on its hints, with all the memory that it wants.
    ///
    /// # Safety
    /// The matrix is still in place.
    pub(crate) unsafe fn optimize(&mut self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe {
            ffi::mkl_sparse_set_memory_hint(self.raw, ffi::MEMORY_AGGRESSIVE)
                .check("mkl_sparse_set_memory_hint")?;
            ffi::mkl_sparse_optimize(self.raw).check("mkl_sparse_optimize")
        }
    }

    /// Ours, beside MKL's own.
    pub(crate) fn bytes(&self) -> usize {
        self.offsets.as_ref().map_or(0, OffsetsFromZero::bytes)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle came from MKL or is null, which MKL answers with a status that we can ignore.
        let _ = unsafe { ffi::mkl_sparse_destroy(self.raw) };
    }
}

/// What a set-up with MKL took.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) time: Duration,
    /// What MKL holds more than before.
    pub(crate) bytes: usize,
}

impl Cost {
    pub(crate) fn of<R>(set_up: impl FnOnce() -> Result<R>) -> Result<(R, Self)> {
        let before: usize = memory::allocated_bytes();
        let start: Instant = Instant::now();
        let (made, time): (R, Duration) = (set_up()?, start.elapsed());
        Ok((made, Self { time, bytes: memory::allocated_bytes().saturating_sub(before) }))
    }
}

/// As MKL's hints take a number of calls.
pub(crate) fn hinted(calls: usize) -> c_int {
    calls.clamp(1, c_int::MAX as usize) as c_int
}
