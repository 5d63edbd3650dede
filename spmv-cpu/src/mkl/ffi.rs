//! The few declarations that we need from `mkl_spblas.h`, `mkl_service.h`, `i_malloc.h` and OpenMP, with 32-bit indices.

use std::ffi::{c_char, c_int, c_uint, c_void};

use intel_mkl_src as _;
use spmv_core::{Error, Result, Scalar, Unsupported};

pub(crate) type Matrix = *mut c_void;

pub(crate) const NON_TRANSPOSE: c_int = 10;
pub(crate) const TRANSPOSE: c_int = 11;
pub(crate) const ROW_MAJOR: c_int = 101;
pub(crate) const COLUMN_MAJOR: c_int = 102;
pub(crate) const INDEX_BASE_ZERO: c_int = 0;
pub(crate) const MEMORY_AGGRESSIVE: c_int = 81;

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Description {
    kind: c_int,
    fill: c_int,
    diagonal: c_int,
}

pub(crate) const GENERAL: Description = Description { kind: 20, fill: 42, diagonal: 50 };
pub(crate) const SYMMETRIC_FROM_LOWER: Description = Description { kind: 21, fill: 40, diagonal: 50 };

#[repr(transparent)]
#[must_use]
pub(crate) struct Status(c_int);

impl Status {
    pub(crate) fn check(self, function: &str) -> Result<()> {
        match self.0 {
            0 => Ok(()),
            2 => Err(Error::OutOfMemory(format!("in {function}"))),
            6 => Err(Unsupported::Other(format!("{function} does not support this case")).into()),
            status => Err(Error::Backend(format!("{function} failed with status {status}"))),
        }
    }
}

type CreateCsr<T> = unsafe extern "C" fn(
    *mut Matrix,
    c_int,
    c_int,
    c_int,
    *const u32,
    *const u32,
    *const u32,
    *const T,
) -> Status;
type Mv<T> = unsafe extern "C" fn(c_int, T, Matrix, Description, *const T, T, *mut T) -> Status;
type Mm<T> = unsafe extern "C" fn(
    c_int,
    T,
    Matrix,
    Description,
    c_int,
    *const T,
    c_int,
    c_int,
    T,
    *mut T,
    c_int,
) -> Status;

/// The functions that exist once for each precision.
pub(crate) trait MklScalar: Scalar {
    const CREATE_CSR: CreateCsr<Self>;
    const MV: Mv<Self>;
    const MM: Mm<Self>;
}

macro_rules! impl_mkl_scalar {
    ($type:ty, $create_csr:ident, $mv:ident, $mm:ident) => {
        unsafe extern "C" {
            fn $create_csr(
                matrix: *mut Matrix,
                base: c_int,
                rows: c_int,
                cols: c_int,
                starts: *const u32,
                ends: *const u32,
                columns: *const u32,
                values: *const $type,
            ) -> Status;
            fn $mv(
                operation: c_int,
                alpha: $type,
                matrix: Matrix,
                description: Description,
                x: *const $type,
                beta: $type,
                y: *mut $type,
            ) -> Status;
            fn $mm(
                operation: c_int,
                alpha: $type,
                matrix: Matrix,
                description: Description,
                layout: c_int,
                x: *const $type,
                k: c_int,
                x_stride: c_int,
                beta: $type,
                y: *mut $type,
                y_stride: c_int,
            ) -> Status;
        }

        impl MklScalar for $type {
            const CREATE_CSR: CreateCsr<Self> = $create_csr;
            const MV: Mv<Self> = $mv;
            const MM: Mm<Self> = $mm;
        }
    };
}

impl_mkl_scalar!(f32, mkl_sparse_s_create_csr, mkl_sparse_s_mv, mkl_sparse_s_mm);
impl_mkl_scalar!(f64, mkl_sparse_d_create_csr, mkl_sparse_d_mv, mkl_sparse_d_mm);

pub(crate) type Malloc = unsafe extern "C" fn(usize) -> *mut c_void;
pub(crate) type Calloc = unsafe extern "C" fn(usize, usize) -> *mut c_void;
pub(crate) type Realloc = unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void;

unsafe extern "C" {
    pub(crate) static mut i_malloc: Malloc;
    pub(crate) static mut i_calloc: Calloc;
    pub(crate) static mut i_realloc: Realloc;

    pub(crate) fn mkl_sparse_destroy(matrix: Matrix) -> Status;
    pub(crate) fn mkl_sparse_convert_csr(source: Matrix, operation: c_int, result: *mut Matrix) -> Status;
    pub(crate) fn mkl_sparse_convert_bsr(
        source: Matrix,
        block: c_int,
        block_layout: c_int,
        operation: c_int,
        result: *mut Matrix,
    ) -> Status;
    pub(crate) fn mkl_sparse_set_mv_hint(
        matrix: Matrix,
        operation: c_int,
        description: Description,
        calls: c_int,
    ) -> Status;
    pub(crate) fn mkl_sparse_set_mm_hint(
        matrix: Matrix,
        operation: c_int,
        description: Description,
        layout: c_int,
        k: c_int,
        calls: c_int,
    ) -> Status;
    pub(crate) fn mkl_sparse_set_memory_hint(matrix: Matrix, policy: c_int) -> Status;
    pub(crate) fn mkl_sparse_optimize(matrix: Matrix) -> Status;

    pub(crate) fn MKL_Get_Version_String(buffer: *mut c_char, len: c_int);
    pub(crate) fn MKL_Mem_Stat(buffers: *mut c_int) -> i64;
    pub(crate) safe fn MKL_Free_Buffers();
    pub(crate) safe fn MKL_Get_Max_Threads() -> c_int;
    pub(crate) safe fn MKL_Set_Dynamic(enabled: c_int);
    pub(crate) safe fn MKL_Set_Num_Threads_Local(threads: c_int) -> c_int;

    pub(crate) safe fn omp_get_num_procs() -> c_int;
    pub(crate) safe fn omp_get_thread_num() -> c_int;
    /// Runs a parallel region. Intel's OpenMP exports this entry point of GCC's.
    pub(crate) fn GOMP_parallel(
        region: unsafe extern "C" fn(*mut c_void),
        data: *mut c_void,
        threads: c_uint,
        flags: c_uint,
    );
}
