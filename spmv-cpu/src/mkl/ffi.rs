//! The few declarations that we need from `mkl_spblas.h`, `mkl_cblas.h`, `mkl_vml.h`, `mkl_service.h`, `i_malloc.h` and OpenMP, with 32-bit indices.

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

impl Description {
    pub(crate) fn triangular(is_upper: bool, is_unit: bool) -> Self {
        Self { kind: 23, fill: 40 + c_int::from(is_upper), diagonal: 50 + c_int::from(is_unit) }
    }
}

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

/// Declares the functions that exist once for each precision, as the constants of `MklScalar`. `T` is the element.
macro_rules! for_each_precision {
    ($($constant:ident = $single:ident | $double:ident: fn($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// The types of those functions.
        #[expect(clippy::upper_case_acronyms, reason = "each has its constant's name")]
        #[expect(non_camel_case_types, reason = "the same")]
        mod signature {
            use super::*;
            $(pub(crate) type $constant<T> = unsafe extern "C" fn($($argument),*) $(-> $result)?;)*
        }

        pub(crate) trait MklScalar: Scalar {
            $(const $constant: signature::$constant<Self>;)*
        }

        for_each_precision!(@impl f32, $($constant = $single($($argument),*) $(-> $result)?;)*);
        for_each_precision!(@impl f64, $($constant = $double($($argument),*) $(-> $result)?;)*);
    };
    (@impl $type:ty, $($constant:ident = $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        const _: () = {
            type T = $type;
            unsafe extern "C" {
                $(fn $name($(_: $argument),*) $(-> $result)?;)*
            }
            impl MklScalar for T {
                $(const $constant: signature::$constant<T> = $name;)*
            }
        };
    };
}

for_each_precision! {
    // The base, rows, columns, starts, ends, columns and values.
    CREATE_CSR = mkl_sparse_s_create_csr | mkl_sparse_d_create_csr:
        fn(*mut Matrix, c_int, c_int, c_int, *const u32, *const u32, *const u32, *const T) -> Status;
    // Each of these starts with the operation, alpha, the matrix and its description.
    MV = mkl_sparse_s_mv | mkl_sparse_d_mv: fn(c_int, T, Matrix, Description, *const T, T, *mut T) -> Status;
    DOTMV = mkl_sparse_s_dotmv | mkl_sparse_d_dotmv:
        fn(c_int, T, Matrix, Description, *const T, T, *mut T, *mut T) -> Status;
    MM = mkl_sparse_s_mm | mkl_sparse_d_mm:
        fn(c_int, T, Matrix, Description, c_int, *const T, c_int, c_int, T, *mut T, c_int) -> Status;
    TRSV = mkl_sparse_s_trsv | mkl_sparse_d_trsv: fn(c_int, T, Matrix, Description, *const T, *mut T) -> Status;
    TRSM = mkl_sparse_s_trsm | mkl_sparse_d_trsm:
        fn(c_int, T, Matrix, Description, c_int, *const T, c_int, c_int, *mut T, c_int) -> Status;
    // Each of these starts with the length.
    DOT = cblas_sdot | cblas_ddot: fn(c_int, *const T, c_int, *const T, c_int) -> T;
    COPY = cblas_scopy | cblas_dcopy: fn(c_int, *const T, c_int, *mut T, c_int);
    SCAL = cblas_sscal | cblas_dscal: fn(c_int, T, *mut T, c_int);
    AXPY = cblas_saxpy | cblas_daxpy: fn(c_int, T, *const T, c_int, *mut T, c_int);
    AXPBY = cblas_saxpby | cblas_daxpby: fn(c_int, T, *const T, c_int, T, *mut T, c_int);
    MUL = vsMul | vdMul: fn(c_int, *const T, *const T, *mut T);
}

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
    pub(crate) fn mkl_sparse_set_dotmv_hint(
        matrix: Matrix,
        operation: c_int,
        description: Description,
        calls: c_int,
    ) -> Status;
    pub(crate) fn mkl_sparse_set_sv_hint(
        matrix: Matrix,
        operation: c_int,
        description: Description,
        calls: c_int,
    ) -> Status;
    pub(crate) fn mkl_sparse_set_sm_hint(
        matrix: Matrix,
        operation: c_int,
        description: Description,
        layout: c_int,
        k: c_int,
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
