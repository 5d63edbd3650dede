//! A plan on a CUDA stream, for arrays in the device's memory.

use std::ffi::c_void;

use spmv_gpu::product::{self, Plan};
use spmv_gpu::spmv_core::Scalar;
use spmv_gpu::spmv_core::backend::Element;
use spmv_gpu::{DenseShape, DeviceCsr, DeviceSlice, DeviceView, DeviceViewMut, Error, Executor, Result};

use crate::problem::{Array, Problem, array, operands};
use crate::product::{Call, Product};

struct OnStream<T: Scalar> {
    plan: Plan<'static, T>,
    shapes: (DenseShape, DenseShape),
    entries: usize,
    executor: Executor,
}

/// # Safety
/// The array is on the executor's device, and other work on it is in the order of the stream.
unsafe fn slice<'a, E: Element>(executor: &Executor, array: Array<E>) -> &'a DeviceSlice<E> {
    // SAFETY: the caller's conditions.
    unsafe { executor.slice_from_raw(array.addr() as u64, array.len()) }
}

/// # Safety
/// The problem's arrays are null or as the header says, its values are of this type, and its stream outlives the product.
pub(crate) unsafe fn prepare<T: Scalar>(problem: &Problem, id: &str) -> Result<Product> {
    let (statement, kernel, size) = (problem.statement()?, product::kernel(id)?, problem.size()?);
    let (offsets, columns, values) = problem.arrays::<T>()?;
    // SAFETY: the caller's conditions.
    let (executor, matrix): (Executor, DeviceCsr<'static, T>) = unsafe {
        let gpu: Executor = Executor::from_raw_stream(problem.stream)?;
        let matrix =
            DeviceCsr::copy_of(&gpu, size, slice(&gpu, offsets), slice(&gpu, columns), slice(&gpu, values))?;
        (gpu, matrix)
    };
    let plan: Plan<'static, T> = kernel.prepare(matrix, &statement, &executor)?;
    if plan.permutation().is_some() {
        return Err(Error::InvalidArgument(format!("{id} takes its vectors in another order")));
    }
    executor.synchronize()?;
    let shapes: (DenseShape, DenseShape) = statement.operand_shapes(size.0, size.1)?;
    Ok(Product(Box::new(OnStream { plan, shapes, entries: values.len(), executor })))
}

impl<T: Scalar> Call for OnStream<T> {
    unsafe fn apply(&self, alpha: f64, x: *const c_void, beta: f64, y: *mut c_void) -> Result<()> {
        let (x, y): (Array<T>, Array<T>) = operands((x, y), self.shapes)?;
        // SAFETY: the trait's conditions, and the two are apart.
        let (x, y) =
            unsafe { (slice(&self.executor, x), self.executor.slice_from_raw_mut(y.addr() as u64, y.len())) };
        let (x, y) = (DeviceView::new(x, self.shapes.0)?, DeviceViewMut::new(y, self.shapes.1)?);
        self.plan.apply(T::from_f64(alpha), x, T::from_f64(beta), y)
    }

    unsafe fn set_values(&mut self, values: *const c_void) -> Result<()> {
        // SAFETY: the trait's conditions.
        self.plan.set_values(unsafe { slice(&self.executor, array(values.cast(), self.entries, "values")?) })
    }
}
