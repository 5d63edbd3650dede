//! The rows of Y that a kernel never visits.

use spmv_core::{Layout, Result, Scalar};

use super::Product;
use crate::device::{Function, Image, WARP, image, mirror};
use crate::product::Setup;

const IMAGE: Image = image!("scale");
const THREADS: usize = 512;

/// `Scaling` of `scale.cu`.
#[repr(C)]
struct Scaling<T: Scalar> {
    product: Product<T>,
    lanes: u32,
}

mirror!(Scaling<T> { product, lanes } for "scale": "scale_");

/// Scales Y in a launch of its own, if a kernel leaves rows out and beta is not 1.
pub(crate) struct EmptyRows {
    function: Option<Function>,
    lanes: usize,
}

impl EmptyRows {
    pub(crate) fn new<T: Scalar>(setup: Setup<'_, T>, has_any: bool) -> Result<Self> {
        let function = has_any.then(|| setup.executor.function_for::<T>(&IMAGE, "scale"));
        let is_row_major: bool = setup.problem.y_layout() == Layout::RowMajor;
        let lanes: usize = if is_row_major { setup.problem.k().next_power_of_two().min(WARP) } else { 1 };
        Ok(Self { function: function.transpose()?, lanes })
    }

    /// Puts any scaling on the stream, and returns the product that remains to be done.
    pub(crate) fn settle<T: Scalar>(&self, product: Product<T>) -> Result<Product<T>> {
        let Some(function) = self.function.as_ref().filter(|_| product.beta() != T::ONE) else {
            return Ok(product);
        };
        let job = Scaling { product, lanes: self.lanes as u32 };
        // SAFETY: the function touches only Y, within the rows and columns that `product` took from its view.
        unsafe { function.launch_for(product.rows() * self.lanes, THREADS, &job) }?;
        Ok(if product.beta() == T::ZERO { product } else { product.with_beta(T::ONE) })
    }
}
