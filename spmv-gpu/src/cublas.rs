//! The vector work of cuBLAS for the rival's conjugate gradients, opened at run time. Each factor and sum is the first
//! element of a slice on the device.

use std::ffi::{OsString, c_int};
use std::ptr::null_mut;

use cust::sys::CUstream;
use libloading::Library;
use spmv_core::{Error, MAX_SIZE, Result, Scalar};

use crate::cusparse::{Address, Opaque, functions, of_precision};
use crate::{DeviceSlice, Executor};

const ON_DEVICE: c_int = 1;
const NOT_TRANSPOSED: c_int = 0;
/// Its sum of matrices is three times as fast on columns of this height as on one long column.
const HEIGHT: c_int = 1024;

#[repr(transparent)]
#[must_use]
pub(crate) struct Status(c_int);

impl Status {
    fn check(self, action: &str) -> Result<()> {
        let failure = || Error::Backend(format!("cuBLAS cannot {action}: status {}", self.0));
        (self.0 == 0).then_some(()).ok_or_else(failure)
    }
}

functions! {
    Functions:
    create = "cublasCreate_v2"(*mut Opaque);
    destroy = "cublasDestroy_v2"(Opaque);
    set_stream = "cublasSetStream_v2"(Opaque, CUstream);
    set_pointer_mode = "cublasSetPointerMode_v2"(Opaque, c_int);
    dot_f32 = "cublasSdot_v2"(Opaque, c_int, Address, c_int, Address, c_int, Address);
    dot_f64 = "cublasDdot_v2"(Opaque, c_int, Address, c_int, Address, c_int, Address);
    add_f32 = "cublasSaxpy_v2"(Opaque, c_int, Address, Address, c_int, Address, c_int);
    add_f64 = "cublasDaxpy_v2"(Opaque, c_int, Address, Address, c_int, Address, c_int);
    combine_f32 = "cublasSgeam"(Opaque, c_int, c_int, c_int, c_int, Address, Address, c_int, Address, Address, c_int, Address, c_int);
    combine_f64 = "cublasDgeam"(Opaque, c_int, c_int, c_int, c_int, Address, Address, c_int, Address, Address, c_int, Address, c_int);
}

/// The library, and a handle bound to one stream. Its methods need the executor's context to be current.
pub(crate) struct Cublas {
    functions: Functions,
    handle: Opaque,
}

// SAFETY: cuBLAS lets threads share a handle whose settings do not change, and ours are set only once.
unsafe impl Send for Cublas {}
// SAFETY: as above.
unsafe impl Sync for Cublas {}

impl Executor {
    /// Opens the one in `SPMV_CUBLAS`, or else the system's, if need be.
    pub(crate) fn cublas(&self) -> Result<&Cublas> {
        self.library(1, || Cublas::open(self))
    }
}

/// The length that all the vectors have.
fn len<T, const N: usize>(vectors: [&DeviceSlice<T>; N]) -> c_int {
    assert!(vectors.iter().all(|vector| vector.len() == vectors[0].len() && vector.len() <= MAX_SIZE));
    vectors[0].len() as c_int
}

impl Cublas {
    fn open(executor: &Executor) -> Result<Self> {
        let name: Option<OsString> = std::env::var_os("SPMV_CUBLAS").filter(|name| !name.is_empty());
        let unavailable = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::Unavailable(format!("no cuBLAS 13 ({cause}); give its path in SPMV_CUBLAS"))
        };
        // SAFETY: its initialisers have no conditions, and like cuSPARSE it stays loaded for good.
        let library: Library =
            unsafe { Library::new(name.unwrap_or("libcublas.so.13".into())) }.map_err(unavailable)?;
        let (functions, mut handle) =
            (Functions::find(Box::leak(Box::new(library))).map_err(unavailable)?, null_mut());
        // SAFETY: the pointer is valid for the answer, and the executor keeps the stream for longer than the handle.
        unsafe {
            (functions.create)(&mut handle).check("start")?;
            let cublas: Self = Self { functions, handle };
            (cublas.functions.set_stream)(handle, executor.raw_stream().cast()).check("take the stream")?;
            (cublas.functions.set_pointer_mode)(handle, ON_DEVICE)
                .check("take the device's numbers")
                .map(|()| cublas)
        }
    }

    /// `sum = x' y`.
    pub(crate) fn dot<T: Scalar>(
        &self,
        x: &DeviceSlice<T>,
        y: &DeviceSlice<T>,
        sum: &mut DeviceSlice<T>,
    ) -> Result<()> {
        let dot = of_precision::<T, _>(self.functions.dot_f32, self.functions.dot_f64);
        // SAFETY: the vectors have that length, and there is a sum.
        unsafe { dot(self.handle, len([x, y]), x.address(), 1, y.address(), 1, sum[..1].address()) }
            .check("sum")
    }

    /// `y += factor x`.
    pub(crate) fn add<T: Scalar>(
        &self,
        factor: &DeviceSlice<T>,
        x: &DeviceSlice<T>,
        y: &mut DeviceSlice<T>,
    ) -> Result<()> {
        let add = of_precision::<T, _>(self.functions.add_f32, self.functions.add_f64);
        // SAFETY: the vectors have that length, and there is a factor.
        unsafe { add(self.handle, len([x, y]), factor[..1].address(), x.address(), 1, y.address(), 1) }
            .check("add")
    }

    /// `y = alpha x + beta y`.
    pub(crate) fn combine<T: Scalar>(
        &self,
        (alpha, x): (&DeviceSlice<T>, &DeviceSlice<T>),
        (beta, y): (&DeviceSlice<T>, &mut DeviceSlice<T>),
    ) -> Result<()> {
        let (combine, len) =
            (of_precision::<T, _>(self.functions.combine_f32, self.functions.combine_f64), len([x, y]));
        let (alpha, beta, whole): (Address, Address, c_int) =
            (alpha[..1].address(), beta[..1].address(), len / HEIGHT);
        let parts = [(0, HEIGHT, whole), (whole * HEIGHT, len % HEIGHT, 1)];
        parts.into_iter().filter(|&(_, rows, cols)| rows * cols > 0).try_for_each(|(first, rows, cols)| {
            let [x, y]: [Address; 2] = [x, y].map(|vector| vector[first as usize..].address());
            // SAFETY: both parts are within the vectors, and the result may be the second operand.
            unsafe {
                combine(
                    self.handle,
                    NOT_TRANSPOSED,
                    NOT_TRANSPOSED,
                    rows,
                    cols,
                    alpha,
                    x,
                    rows,
                    beta,
                    y,
                    rows,
                    y,
                    rows,
                )
            }
            .check("combine")
        })
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and no solver that uses it outlives its executor.
        let _ = unsafe { (self.functions.destroy)(self.handle) };
    }
}
