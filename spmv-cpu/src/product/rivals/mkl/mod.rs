//! Intel MKL's inspector-executor sparse BLAS, in each of its modes.

mod modes;
mod threads;

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

pub(super) use modes::kernels;
use modes::{Format, Mode};
use spmv_core::{CsrView, Layout, Refresh, Result, Unsupported};

use super::offsets::OffsetsFromZero;
use crate::mkl::ffi::{self, MklScalar};
use crate::mkl::memory;
use crate::product::{Algorithm, Call, Setup};

pub(super) fn version() -> String {
    memory::use_huge_pages();
    let mut buffer = [0u8; 256];
    // SAFETY: MKL writes at most the length given, which leaves a final zero.
    unsafe { ffi::MKL_Get_Version_String(buffer.as_mut_ptr().cast(), buffer.len() as c_int - 1) };
    CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().trim().to_owned()
}

/// Owns one of MKL's matrix handles.
struct Handle(ffi::Matrix);

// SAFETY: a handle is tied to no thread, and is used through `&mut` alone.
unsafe impl Send for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle came from MKL or is null, which MKL answers with a status that we can ignore.
        let _ = unsafe { ffi::mkl_sparse_destroy(self.0) };
    }
}

struct Mkl {
    handle: Handle,
    /// What the handle points into, besides the plan's matrix.
    offsets: OffsetsFromZero,
    operation: c_int,
    description: ffi::Description,
    layout: c_int,
    handle_bytes: usize,
    mode: Mode,
    block: Option<usize>,
    /// The time of the calls to MKL that made the handle.
    charged: Duration,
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
    let mut mkl = Mkl {
        handle: Handle(null_mut()),
        offsets: OffsetsFromZero::new(matrix),
        operation: if problem.is_transposed() && !is_symmetric && !mode.stores_transpose {
            ffi::TRANSPOSE
        } else {
            ffi::NON_TRANSPOSE
        },
        description: if is_symmetric { ffi::SYMMETRIC_FROM_LOWER } else { ffi::GENERAL },
        layout: if problem.x_layout() == Layout::RowMajor { ffi::ROW_MAJOR } else { ffi::COLUMN_MAJOR },
        handle_bytes: 0,
        mode,
        block,
        charged: Duration::ZERO,
    };
    memory::use_huge_pages();
    threads::pin_team(executor)?;
    threads::with_threads(executor, || -> Result<()> {
        let before: usize = memory::allocated_bytes();
        let start: Instant = Instant::now();
        mkl.create(matrix)?;
        mkl.convert(block, mode.stores_transpose)?;
        if mode.format != Format::Plain {
            mkl.optimize(problem.k(), problem.expected_calls())?;
        }
        mkl.charged = start.elapsed();
        mkl.handle_bytes = memory::allocated_bytes().saturating_sub(before);
        Ok(())
    })?;
    Ok(mkl)
}

impl Mkl {
    fn create<T: MklScalar>(&mut self, matrix: CsrView<'_, T>) -> Result<()> {
        let offsets: &[u32] = self.offsets.of(matrix);
        let (rows, cols) = (matrix.rows() as c_int, matrix.cols() as c_int);
        let (columns, values) = (matrix.columns().as_ptr(), matrix.values().as_ptr());
        // SAFETY: the arrays are a validated CSR whose indices fit `c_int`. The plan keeps them in place
        // for longer than the handle, and none of the functions that we call writes to them.
        unsafe {
            T::CREATE_CSR(
                &mut self.handle.0,
                ffi::INDEX_BASE_ZERO,
                rows,
                cols,
                offsets.as_ptr(),
                offsets[1..].as_ptr(),
                columns,
                values,
            )
        }
        .check("mkl_sparse_create_csr")
    }

    /// Replaces the handle by MKL's own copy, if that is to be in blocks or transposed.
    fn convert(&mut self, block: Option<usize>, transposes: bool) -> Result<()> {
        let operation: c_int = if transposes { ffi::TRANSPOSE } else { ffi::NON_TRANSPOSE };
        let (source, mut copy) = (self.handle.0, Handle(null_mut()));
        // SAFETY: the source is a live handle, and the result owns its arrays.
        unsafe {
            match block {
                Some(block) => ffi::mkl_sparse_convert_bsr(
                    source,
                    block as c_int,
                    ffi::ROW_MAJOR,
                    operation,
                    &mut copy.0,
                )
                .check("mkl_sparse_convert_bsr")?,
                None if transposes => ffi::mkl_sparse_convert_csr(source, operation, &mut copy.0)
                    .check("mkl_sparse_convert_csr")?,
                None => return Ok(()),
            }
        }
        self.handle = copy;
        Ok(())
    }

    fn optimize(&mut self, k: usize, expected_calls: usize) -> Result<()> {
        let (handle, calls) = (self.handle.0, expected_calls.clamp(1, c_int::MAX as usize) as c_int);
        // SAFETY: the handle is live.
        unsafe {
            match k {
                1 => ffi::mkl_sparse_set_mv_hint(handle, self.operation, self.description, calls)
                    .check("mkl_sparse_set_mv_hint")?,
                _ => ffi::mkl_sparse_set_mm_hint(
                    handle,
                    self.operation,
                    self.description,
                    self.layout,
                    k as c_int,
                    calls,
                )
                .check("mkl_sparse_set_mm_hint")?,
            }
            ffi::mkl_sparse_set_memory_hint(handle, ffi::MEMORY_AGGRESSIVE)
                .check("mkl_sparse_set_memory_hint")?;
            ffi::mkl_sparse_optimize(handle).check("mkl_sparse_optimize")
        }
    }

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
                (1, 1, 1) => T::MV(operation, call.alpha, self.handle.0, description, x, call.beta, y)
                    .check("mkl_sparse_mv"),
                // A handle optimised for vectors ignores strides, even in mkl_sparse_mm.
                (1, ..) => Err(Unsupported::Layout.into()),
                (k, ..) => T::MM(
                    operation,
                    call.alpha,
                    self.handle.0,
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
        threads::with_threads(call.executor, || self.multiply(call))
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        if self.block.is_none() {
            return Ok(Refresh::PrepareAgain);
        }
        // Choosing the size again would wait in rayon. Blocks are MKL's own copy, and point into nothing.
        let fresh: Self = build(setup, self.mode, self.block)?;
        let releasing: Instant = Instant::now();
        *self = fresh;
        self.charged += releasing.elapsed();
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.handle_bytes + self.offsets.bytes()
    }

    fn charged(&self) -> Option<Duration> {
        Some(self.charged)
    }
}
