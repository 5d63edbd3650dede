//! cuSPARSE's generic API, opened at run time so that our own kernels work without it.

use std::ffi::{OsString, c_int, c_void};
use std::ptr::null_mut;

use cust::memory::DevicePointer;
use cust::stream::Stream;
use cust::sys::CUstream;
use libloading::Library;
use spmv_core::{Error, Result, Unsupported};

/// A handle or a descriptor.
pub(super) type Opaque = *mut c_void;
/// An address on the device.
type Address = u64;
/// The address of alpha or beta on the host.
type Factor = *const c_void;

#[repr(transparent)]
#[must_use]
pub(super) struct Status(c_int);

impl Status {
    pub(super) fn check(self, action: &str) -> Result<()> {
        match self.0 {
            0 => Ok(()),
            2 => Err(Error::OutOfMemory(format!("cuSPARSE cannot {action}"))),
            8 | 10 => Err(Unsupported::Other("cuSPARSE does not support this case".into()).into()),
            status => Err(Error::Backend(format!("cuSPARSE cannot {action}: status {status}"))),
        }
    }
}

macro_rules! functions {
    ($($field:ident = $symbol:literal($($argument:ty),*);)*) => {
        pub(super) struct Functions {
            $(pub(super) $field: unsafe extern "C" fn($($argument),*) -> Status,)*
        }

        impl Functions {
            fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of `cusparse.h`, version 12.
                Ok(unsafe { Self { $($field: *library.get($symbol)?,)* } })
            }
        }
    };
}

functions! {
    create = "cusparseCreate"(*mut Opaque);
    destroy = "cusparseDestroy"(Opaque);
    set_stream = "cusparseSetStream"(Opaque, CUstream);
    get_property = "cusparseGetProperty"(c_int, *mut c_int);
    coo_to_csr = "cusparseXcoo2csr"(Opaque, Address, c_int, c_int, Address, c_int);
    csr_to_coo = "cusparseXcsr2coo"(Opaque, Address, c_int, c_int, Address, c_int);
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
}

/// The library, and a handle bound to one stream.
pub(crate) struct Cusparse {
    pub(super) functions: Functions,
    pub(super) handle: Opaque,
}

// SAFETY: cuSPARSE lets threads share a handle whose settings do not change, and ours are set only once.
unsafe impl Send for Cusparse {}
// SAFETY: as above.
unsafe impl Sync for Cusparse {}

impl Cusparse {
    /// Opens the library that `SPMV_CUSPARSE` names, or the system's. The stream's context must be current.
    pub(crate) fn open(stream: &Stream) -> Result<Self> {
        let name = std::env::var_os("SPMV_CUSPARSE").unwrap_or_else(|| OsString::from("libcusparse.so.12"));
        let unavailable = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error::Unavailable(format!(
                "no cuSPARSE 12.3 or later ({cause}); SPMV_CUSPARSE can give its path"
            ))
        };
        // SAFETY: cuSPARSE's initialisers have no conditions. It stays loaded for good, because the CUDA
        // runtime inside it registers handlers for the process's exit.
        let library: &Library = Box::leak(Box::new(unsafe { Library::new(&name) }.map_err(unavailable)?));
        let functions = Functions::find(library).map_err(unavailable)?;
        let mut handle = null_mut();
        // SAFETY: the pointer is valid for the answer.
        unsafe { (functions.create)(&mut handle) }.check("start")?;
        let cusparse = Self { functions, handle };
        // SAFETY: both are live, and the executor keeps the stream for longer than the handle.
        unsafe { (cusparse.functions.set_stream)(handle, stream.as_inner()) }.check("take the stream")?;
        Ok(cusparse)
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

    pub(crate) fn version(&self) -> Result<String> {
        let part = |property: c_int| {
            let mut value = 0;
            // SAFETY: the pointer is valid for the answer.
            unsafe { (self.functions.get_property)(property, &mut value) }
                .check("give its version")
                .map(|()| value)
        };
        Ok(format!("{}.{}.{}", part(0)?, part(1)?, part(2)?))
    }
}

impl Drop for Cusparse {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and no plan that uses it outlives its executor.
        let _ = unsafe { (self.functions.destroy)(self.handle) };
    }
}
