//! The functions of `include/spmv.h`.

#[cfg(feature = "cuda")]
mod gpu;
mod problem;
mod product;
mod status;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

use problem::Problem;
use product::Product;
use spmv_cpu::{Error, Result};
use status::guarded;

fn given<P>(pointer: Option<P>, name: &str) -> Result<P> {
    pointer.ok_or_else(|| Error::InvalidArgument(format!("{name} is NULL")))
}

/// Prepares a product.
///
/// # Safety
/// Each pointer is null or is what the header says, and so are those in the problem.
#[unsafe(no_mangle)]
unsafe extern "C" fn spmv_prepare(
    problem: *const Problem,
    kernel: *const c_char,
    product: *mut *mut Product,
) -> c_int {
    // SAFETY: the caller's conditions.
    guarded(|| unsafe {
        given((!product.is_null()).then_some(product), "product")?.write(null_mut());
        let id = (!kernel.is_null()).then(|| CStr::from_ptr(kernel).to_string_lossy());
        product.write(Box::into_raw(Box::new(Product::new(
            given(problem.as_ref(), "problem")?,
            id.as_deref(),
        )?)));
        Ok(())
    })
}

/// Computes `Y = alpha op(A) X + beta Y`.
///
/// # Safety
/// Each pointer is null or is what the header says.
#[unsafe(no_mangle)]
unsafe extern "C" fn spmv_apply(
    product: *const Product,
    alpha: f64,
    x: *const c_void,
    beta: f64,
    y: *mut c_void,
) -> c_int {
    // SAFETY: the caller's conditions.
    guarded(|| unsafe { given(product.as_ref(), "product")?.0.apply(alpha, x, beta, y) })
}

/// Gives a product new values.
///
/// # Safety
/// Each pointer is null or is what the header says, and no other thread uses the product.
#[unsafe(no_mangle)]
unsafe extern "C" fn spmv_set_values(product: *mut Product, values: *const c_void) -> c_int {
    // SAFETY: the caller's conditions.
    guarded(|| unsafe { given(product.as_mut(), "product")?.0.set_values(values) })
}

/// Releases a product.
///
/// # Safety
/// It is null, or came from `spmv_prepare` and is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn spmv_free(product: *mut Product) {
    guarded(|| {
        // SAFETY: the caller's conditions.
        drop((!product.is_null()).then(|| unsafe { Box::from_raw(product) }));
        Ok(())
    });
}
