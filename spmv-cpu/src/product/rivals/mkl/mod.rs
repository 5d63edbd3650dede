//! Intel MKL's inspector-executor sparse BLAS, in each of its modes.

mod modes;

use std::ffi::{CStr, c_int};
use std::time::{Duration, Instant};

pub(super) use modes::kernels;
use modes::{Format, Mode};
use spmv_core::{Layout, Refresh, Result, Unsupported};

use crate::mkl::ffi::{self, MklScalar};
use crate::mkl::{Cost, Handle, hinted, memory};
use crate::mkl_threads::{set_up, with_threads};
use crate::offsets::OffsetsFromZero;
use crate::product::{Algorithm, Call, Setup};

pub(super) fn version() -> String {
    memory::use_huge_pages();
    let mut buffer = [0u8; 256];
    // SAFETY: MKL writes at most the length given, which leaves a final zero.
    unsafe { ffi::MKL_Get_Version_String(buffer.as_mut_ptr().cast(), buffer.len() as c_int - 1) };
    CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().trim().to_owned()
}

struct Mkl {
    handle: Handle,
    operation: c_int,
    description: ffi::Description,
    layout: c_int,
    mode: Mode,
    block: Option<usize>,
    /// That of the calls to MKL that made the handle.
    cost: Cost,
}

fn prepare<T: MklScalar>(setup: Setup<'_, T>, mode: Mode) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, .. } = setup;
    if mode.stores_transpose && !problem.is_transposed() {
        return Err(Unsupported::OnlyTranspose.into());
    }
    if matrix.nnz() == 0 {
        return Err(Unsupported::Empty.into());
    }
    if problem.x_layout() != problem.y_layout() {
        return Err(Unsupported::Layout.into());
    }
    if mode.format == Format::Symmetric && !matrix.is_symmetric() {
        return Err(Unsupported::NotSymmetric.into());
    }
    let block: Option<usize> = (mode.format == Format::Bsr).then(|| modes::block(setup)).transpose()?;
    Ok(Box::new(build(setup, mode, block)?))
}

fn build<T: MklScalar>(setup: Setup<'_, T>, mode: Mode, block: Option<usize>) -> Result<Mkl> {
    let Setup { matrix, problem, executor, .. } = setup;
    let is_symmetric: bool = mode.format == Format::Symmetric;
    let transposes: bool = problem.is_transposed() && !is_symmetric && !mode.stores_transpose;
    let operation: c_int = if transposes { ffi::TRANSPOSE } else { ffi::NON_TRANSPOSE };
    let description: ffi::Description = if is_symmetric { ffi::SYMMETRIC_FROM_LOWER } else { ffi::GENERAL };
    let layout: c_int =
        if problem.x_layout() == Layout::RowMajor { ffi::ROW_MAJOR } else { ffi::COLUMN_MAJOR };
    let (offsets, calls) = (OffsetsFromZero::new(matrix), hinted(problem.expected_calls()));
    // SAFETY: the plan keeps the matrix in place for longer than the handle, which is live.
    let (handle, cost): (Handle, Cost) = set_up(executor, || unsafe {
        let mut handle: Handle = Handle::new(matrix, offsets)?.converted(block, mode.stores_transpose)?;
        if mode.format != Format::Plain {
            match problem.k() as c_int {
                1 => ffi::mkl_sparse_set_mv_hint(handle.raw, operation, description, calls)
                    .check("mkl_sparse_set_mv_hint")?,
                k => ffi::mkl_sparse_set_mm_hint(handle.raw, operation, description, layout, k, calls)
                    .check("mkl_sparse_set_mm_hint")?,
            }
            handle.optimize()?;
        }
        Ok(handle)
    })?;
    Ok(Mkl { handle, operation, description, layout, mode, block, cost })
}

impl Mkl {
    fn multiply<T: MklScalar>(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let (x_shape, y_shape) = (call.x.shape(), call.y.shape());
        let (x, y) = (call.x.as_slice().as_ptr(), call.y.as_mut_slice().as_mut_ptr());
        let (x_stride, y_stride) = match self.layout {
            ffi::ROW_MAJOR => (x_shape.row_step() as c_int, y_shape.row_step() as c_int),
            _ => (x_shape.column_step() as c_int, y_shape.column_step() as c_int),
        };
        let Self { operation, description, layout, .. } = *self;
        // SAFETY: the handle is live, the plan checked the operands' shapes and layouts, and k and the
        // strides fit `c_int`.
        unsafe {
            match (x_shape.cols() as c_int, x_stride, y_stride) {
                (1, 1, 1) => T::MV(operation, call.alpha, self.handle.raw, description, x, call.beta, y)
                    .check("mkl_sparse_mv"),
                // A handle optimised for vectors ignores strides, even in mkl_sparse_mm.
                (1, ..) => Err(Unsupported::Layout.into()),
                (k, ..) => T::MM(
                    operation,
                    call.alpha,
                    self.handle.raw,
                    description,
                    layout,
                    x,
                    k,
                    x_stride,
                    call.beta,
                    y,
                    y_stride,
                )
                .check("mkl_sparse_mm"),
            }
        }
    }
}

// New values prepare it again. `mkl_sparse_?_update_values` discards what `mkl_sparse_optimize` built, and leaves a
// transposed copy as it was while it reports success.
impl<T: MklScalar> Algorithm<T> for Mkl {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        with_threads(call.executor, || self.multiply(call))
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        if self.block.is_none() {
            return Ok(Refresh::PrepareAgain);
        }
        // Choosing the size again would wait in rayon. Blocks are MKL's own copy, and point into nothing.
        let fresh: Self = build(setup, self.mode, self.block)?;
        let releasing: Instant = Instant::now();
        *self = fresh;
        self.cost.time += releasing.elapsed();
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.cost.bytes + self.handle.bytes()
    }

    fn charged(&self) -> Option<Duration> {
        Some(self.cost.time)
    }
}
