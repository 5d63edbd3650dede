//! cuSPARSE's generic API, opened at run time so that our own kernels work without it.

pub(crate) mod descriptors;

use std::ffi::{OsString, c_int, c_void};
use std::fmt;
use std::path::Path;
use std::ptr::null_mut;

use cust::sys::CUstream;
use libloading::Library;
use spmv_core::{Error, Precision, Result, Scalar, Unsupported};

use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer};

/// `cusparseSpMVOp` is experimental, and had other signatures before this.
const FIRST_WITH_OP: Version = Version([12, 8, 1]);
/// The transposed SpMV of 12.6.3 can add in what lies beyond x, such as the next column. This one was tested.
const FIRST_WITH_SOUND_TRANSPOSE: Version = Version([12, 9, 8]);

/// A handle or a descriptor.
pub(crate) type Opaque = *mut c_void;
/// An address on the device.
pub(crate) type Address = u64;
/// The address of alpha or beta on the host.
type Factor = *const c_void;

#[repr(transparent)]
#[must_use]
pub(crate) struct Status(c_int);

impl Status {
    pub(crate) fn check(self, action: &str) -> Result<()> {
        match self.0 {
            0 => Ok(()),
            2 => Err(Error::OutOfMemory(format!("cuSPARSE cannot {action}"))),
            8 | 10 => Err(Unsupported::Other("cuSPARSE does not support this case".into()).into()),
            status => Err(Error::Backend(format!("cuSPARSE cannot {action}: status {status}"))),
        }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Version([c_int; 3]);

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch]: [c_int; 3] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}

macro_rules! functions {
    ($name:ident: $($field:ident = $symbol:literal($($argument:ty),*);)*) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name {
            $(pub(crate) $field: unsafe extern "C" fn($($argument),*) -> Status,)*
        }

        impl $name {
            fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of the library's header, in the versions for which `open` looks for it.
                Ok(unsafe { Self { $($field: *library.get($symbol)?,)* } })
            }
        }
    };
}
pub(crate) use functions;

/// The one of a library's two functions that takes elements of this type.
pub(crate) fn of_precision<T: Scalar, F>(single: F, double: F) -> F {
    match T::PRECISION {
        Precision::F32 => single,
        Precision::F64 => double,
        other => unreachable!("NVIDIA's libraries have not been bound for {other}"),
    }
}

functions! {
    Functions:
    create = "cusparseCreate"(*mut Opaque);
    destroy = "cusparseDestroy"(Opaque);
    set_stream = "cusparseSetStream"(Opaque, CUstream);
    get_property = "cusparseGetProperty"(c_int, *mut c_int);
    coo_to_csr = "cusparseXcoo2csr"(Opaque, Address, c_int, c_int, Address, c_int);
    csr_to_coo = "cusparseXcsr2coo"(Opaque, Address, c_int, c_int, Address, c_int);
    transpose_size = "cusparseCsr2cscEx2_bufferSize"(Opaque, c_int, c_int, c_int, Address, Address, Address, Address, Address, Address, c_int, c_int, c_int, c_int, *mut c_void);
    transpose = "cusparseCsr2cscEx2"(Opaque, c_int, c_int, c_int, Address, Address, Address, Address, Address, Address, c_int, c_int, c_int, c_int, *mut c_void);
    create_kind = "cusparseCreateMatDescr"(*mut Opaque);
    destroy_kind = "cusparseDestroyMatDescr"(Opaque);
    blocks_size_f32 = "cusparseScsr2gebsr_bufferSize"(Opaque, c_int, c_int, c_int, Opaque, Address, Address, Address, c_int, c_int, *mut c_int);
    blocks_size_f64 = "cusparseDcsr2gebsr_bufferSize"(Opaque, c_int, c_int, c_int, Opaque, Address, Address, Address, c_int, c_int, *mut c_int);
    count_blocks = "cusparseXcsr2gebsrNnz"(Opaque, c_int, c_int, c_int, Opaque, Address, Address, Opaque, Address, c_int, c_int, *mut c_int, *mut c_void);
    fill_blocks_f32 = "cusparseScsr2gebsr"(Opaque, c_int, c_int, c_int, Opaque, Address, Address, Address, Opaque, Address, Address, Address, c_int, c_int, *mut c_void);
    fill_blocks_f64 = "cusparseDcsr2gebsr"(Opaque, c_int, c_int, c_int, Opaque, Address, Address, Address, Opaque, Address, Address, Address, c_int, c_int, *mut c_void);
    create_csr = "cusparseCreateCsr"(*mut Opaque, i64, i64, i64, Address, Address, Address, c_int, c_int, c_int, c_int);
    create_coo = "cusparseCreateCoo"(*mut Opaque, i64, i64, i64, Address, Address, Address, c_int, c_int, c_int);
    create_sell = "cusparseCreateSlicedEll"(*mut Opaque, i64, i64, i64, i64, i64, Address, Address, Address, c_int, c_int, c_int, c_int);
    create_bsr = "cusparseCreateBsr"(*mut Opaque, i64, i64, i64, i64, i64, Address, Address, Address, c_int, c_int, c_int, c_int, c_int);
    point_sparse = "cusparseSpMatSetValues"(Opaque, Address);
    destroy_sparse = "cusparseDestroySpMat"(Opaque);
    create_vector = "cusparseCreateDnVec"(*mut Opaque, i64, Address, c_int);
    destroy_vector = "cusparseDestroyDnVec"(Opaque);
    point_vector = "cusparseDnVecSetValues"(Opaque, Address);
    create_matrix = "cusparseCreateDnMat"(*mut Opaque, i64, i64, i64, Address, c_int, c_int);
    destroy_matrix = "cusparseDestroyDnMat"(Opaque);
    point_matrix = "cusparseDnMatSetValues"(Opaque, Address);
    spmv_size = "cusparseSpMV_bufferSize"(Opaque, c_int, Factor, Opaque, Opaque, Factor, Opaque, c_int, c_int, *mut c_void);
    spmv_preprocess = "cusparseSpMV_preprocess"(Opaque, c_int, Factor, Opaque, Opaque, Factor, Opaque, c_int, c_int, *mut c_void);
    spmv = "cusparseSpMV"(Opaque, c_int, Factor, Opaque, Opaque, Factor, Opaque, c_int, c_int, *mut c_void);
    spmm_size = "cusparseSpMM_bufferSize"(Opaque, c_int, c_int, Factor, Opaque, Opaque, Factor, Opaque, c_int, c_int, *mut c_void);
    spmm_preprocess = "cusparseSpMM_preprocess"(Opaque, c_int, c_int, Factor, Opaque, Opaque, Factor, Opaque, c_int, c_int, *mut c_void);
    spmm = "cusparseSpMM"(Opaque, c_int, c_int, Factor, Opaque, Opaque, Factor, Opaque, c_int, c_int, *mut c_void);
    set_attribute = "cusparseSpMatSetAttribute"(Opaque, c_int, *mut c_int, usize);
    spsv_create = "cusparseSpSV_createDescr"(*mut Opaque);
    spsv_destroy = "cusparseSpSV_destroyDescr"(Opaque);
    spsv_size = "cusparseSpSV_bufferSize"(Opaque, c_int, Factor, Opaque, Opaque, Opaque, c_int, c_int, Opaque, *mut c_void);
    spsv_analyse = "cusparseSpSV_analysis"(Opaque, c_int, Factor, Opaque, Opaque, Opaque, c_int, c_int, Opaque, *mut c_void);
    spsv = "cusparseSpSV_solve"(Opaque, c_int, Factor, Opaque, Opaque, Opaque, c_int, c_int, Opaque);
    spsv_update = "cusparseSpSV_updateMatrix"(Opaque, Opaque, Address, c_int);
    spsm_create = "cusparseSpSM_createDescr"(*mut Opaque);
    spsm_destroy = "cusparseSpSM_destroyDescr"(Opaque);
    spsm_size = "cusparseSpSM_bufferSize"(Opaque, c_int, c_int, Factor, Opaque, Opaque, Opaque, c_int, c_int, Opaque, *mut c_void);
    spsm_analyse = "cusparseSpSM_analysis"(Opaque, c_int, c_int, Factor, Opaque, Opaque, Opaque, c_int, c_int, Opaque, *mut c_void);
    spsm = "cusparseSpSM_solve"(Opaque, c_int, c_int, Factor, Opaque, Opaque, Opaque, c_int, c_int, Opaque);
    spsm_update = "cusparseSpSM_updateMatrix"(Opaque, Opaque, Address, c_int);
}

functions! {
    CholeskyFunctions:
    create = "cusparseCreateCsric02Info"(*mut Opaque);
    destroy = "cusparseDestroyCsric02Info"(Opaque);
    size_f32 = "cusparseScsric02_bufferSize"(Opaque, c_int, c_int, Opaque, Address, Address, Address, Opaque, *mut c_int);
    size_f64 = "cusparseDcsric02_bufferSize"(Opaque, c_int, c_int, Opaque, Address, Address, Address, Opaque, *mut c_int);
    analyse_f32 = "cusparseScsric02_analysis"(Opaque, c_int, c_int, Opaque, Address, Address, Address, Opaque, c_int, *mut c_void);
    analyse_f64 = "cusparseDcsric02_analysis"(Opaque, c_int, c_int, Opaque, Address, Address, Address, Opaque, c_int, *mut c_void);
    factorise_f32 = "cusparseScsric02"(Opaque, c_int, c_int, Opaque, Address, Address, Address, Opaque, c_int, *mut c_void);
    factorise_f64 = "cusparseDcsric02"(Opaque, c_int, c_int, Opaque, Address, Address, Address, Opaque, c_int, *mut c_void);
}

functions! {
    OpFunctions:
    size = "cusparseSpMVOp_bufferSize"(Opaque, c_int, Opaque, Opaque, Opaque, Opaque, c_int, c_int, *mut usize);
    create_analysis = "cusparseSpMVOp_createDescr"(Opaque, *mut Opaque, c_int, Opaque, Opaque, Opaque, Opaque, c_int, c_int, *mut c_void);
    destroy_analysis = "cusparseSpMVOp_destroyDescr"(Opaque);
    create_plan = "cusparseSpMVOp_createPlan"(Opaque, Opaque, *mut Opaque, *const c_void, usize);
    destroy_plan = "cusparseSpMVOp_destroyPlan"(Opaque);
    multiply = "cusparseSpMVOp"(Opaque, Opaque, Factor, Factor, Opaque, Opaque, Opaque);
}

/// The one in `SPMV_CUSPARSE`, or else that of `ci/setup` in the checkout that built this, or else the system's.
/// NVIDIA's wheel looks for nvJitLink in its own folder.
fn library_name() -> OsString {
    let installed: Option<&str> = option_env!("SPMV_SETUP_CUSPARSE").filter(|path| Path::new(path).is_file());
    let chosen: Option<OsString> = std::env::var_os("SPMV_CUSPARSE").filter(|name| !name.is_empty());
    chosen.unwrap_or_else(|| installed.unwrap_or("libcusparse.so.12").into())
}

/// The library, and a handle bound to one stream.
pub(crate) struct Cusparse {
    pub(crate) functions: Functions,
    op_functions: Option<OpFunctions>,
    /// NVIDIA has deprecated these.
    cholesky_functions: Option<CholeskyFunctions>,
    pub(crate) handle: Opaque,
    pub(crate) version: Version,
    /// For what needs an address but no contents. Kept here, so that no set-up pays for allocating it.
    stand_in: DeviceBuffer<u8>,
}

// SAFETY: cuSPARSE lets threads share a handle whose settings do not change, and ours are set only once.
unsafe impl Send for Cusparse {}
// SAFETY: as above.
unsafe impl Sync for Cusparse {}

impl Executor {
    /// Opens the library if need be.
    pub(crate) fn cusparse(&self) -> Result<&Cusparse> {
        self.library(0, || Cusparse::open(self))
    }

    /// cuSPARSE's version, as `12.6.3`. Opens the library if need be.
    #[doc(hidden)]
    pub fn cusparse_version(&self) -> Result<String> {
        Ok(self.cusparse()?.version.to_string())
    }
}

impl Cusparse {
    /// The executor's context must be current.
    fn open(executor: &Executor) -> Result<Self> {
        let name: OsString = library_name();
        let unavailable = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error::Unavailable(format!(
                "no cuSPARSE 12.3 or later ({cause}); run `ci/setup cusparse`, or give its path in SPMV_CUSPARSE"
            ))
        };
        // SAFETY: cuSPARSE's initialisers have no conditions. It stays loaded for good, because the CUDA
        // runtime inside it registers handlers for the process's exit.
        let library: &Library = Box::leak(Box::new(unsafe { Library::new(&name) }.map_err(unavailable)?));
        let functions = Functions::find(library).map_err(unavailable)?;
        let mut version = Version([0; 3]);
        for (property, part) in (0..).zip(&mut version.0) {
            // SAFETY: the pointer is valid for the answer.
            unsafe { (functions.get_property)(property, part) }.check("give its version")?;
        }
        let op_functions = (version >= FIRST_WITH_OP).then(|| OpFunctions::find(library).ok()).flatten();
        let (mut handle, stand_in): (Opaque, DeviceBuffer<u8>) = (null_mut(), executor.allocate(256)?);
        // SAFETY: the pointer is valid for the answer.
        unsafe { (functions.create)(&mut handle) }.check("start")?;
        let cholesky_functions: Option<CholeskyFunctions> = CholeskyFunctions::find(library).ok();
        let cusparse = Self { functions, op_functions, cholesky_functions, handle, version, stand_in };
        // SAFETY: both are live, and the executor keeps the stream for longer than the handle.
        unsafe { (cusparse.functions.set_stream)(handle, executor.raw_stream().cast()) }
            .check("take the stream")?;
        Ok(cusparse)
    }

    pub(crate) fn op_functions(&self) -> Result<&OpFunctions> {
        self.op_functions.as_ref().ok_or_else(|| {
            Error::Unavailable(format!(
                "cuSPARSE {} lacks the cusparseSpMVOp of {FIRST_WITH_OP} and later; run `ci/setup cusparse`",
                self.version
            ))
        })
    }

    pub(crate) fn cholesky_functions(&self) -> Result<&CholeskyFunctions> {
        let lacking = || {
            Error::Unavailable(format!("cuSPARSE {} has no csric02; run `ci/setup cusparse`", self.version))
        };
        self.cholesky_functions.as_ref().ok_or_else(lacking)
    }

    pub(crate) fn require_sound_transpose(&self) -> Result<()> {
        (self.version >= FIRST_WITH_SOUND_TRANSPOSE).then_some(()).ok_or_else(|| {
            Error::Unavailable(format!(
                "the transposed SpMV of cuSPARSE {} may read past a column; run `ci/setup cusparse`",
                self.version
            ))
        })
    }

    pub(crate) fn stand_in(&self) -> Address {
        self.stand_in.pointer().as_raw()
    }

    /// `buffer` as an argument, which is not null even if cuSPARSE asked for no bytes.
    pub(crate) fn workspace(&self, buffer: &DeviceBuffer<u8>) -> *mut c_void {
        (if buffer.is_empty() { self.stand_in() } else { buffer.pointer().as_raw() }) as *mut c_void
    }

    /// Puts `cusparseXcoo2csr` on the stream, whose context must be current.
    ///
    /// # Safety
    /// `entries` sorted row indices below `rows` are at `indices`, and `offsets` has room for `rows + 1`.
    pub(crate) unsafe fn compress_rows(
        &self,
        indices: DevicePointer<u32>,
        entries: usize,
        rows: usize,
        offsets: DevicePointer<u32>,
    ) -> Result<()> {
        let (entries, rows): (c_int, c_int) = (entries as c_int, rows as c_int);
        // SAFETY: the caller's conditions. 0 is the base of the indices.
        unsafe {
            (self.functions.coo_to_csr)(self.handle, indices.as_raw(), entries, rows, offsets.as_raw(), 0)
        }
        .check("compress the rows")
    }
}

impl Drop for Cusparse {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and no plan that uses it outlives its executor.
        let _ = unsafe { (self.functions.destroy)(self.handle) };
    }
}
