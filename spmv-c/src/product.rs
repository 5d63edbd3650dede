//! `spmv_product`: a plan in either precision.

use std::ffi::c_void;
use std::slice;

use spmv_cpu::{DenseShape, DenseView, DenseViewMut, Error, Plan, Result, Scalar, product};

use crate::problem::{F32, F64, Problem, array, check};

pub(crate) struct Product(pub(crate) Box<dyn Call>);

/// # Safety
/// Each pointer is null, or has the elements that the problem says, in its precision.
pub(crate) trait Call {
    unsafe fn apply(&self, alpha: f64, x: *const c_void, beta: f64, y: *mut c_void) -> Result<()>;

    unsafe fn set_values(&mut self, values: *const c_void) -> Result<()>;
}

impl Product {
    /// # Safety
    /// The problem's arrays are null, or as the header says.
    pub(crate) unsafe fn new(problem: &Problem, id: &str) -> Result<Self> {
        // SAFETY: the caller's condition, with the precision that the problem names.
        unsafe {
            match problem.precision {
                F64 => Typed::<f64>::prepare(problem, id),
                F32 => Typed::<f32>::prepare(problem, id),
                other => Err(Error::InvalidArgument(format!(
                    "precision is {other}, and must be SPMV_F64 or SPMV_F32"
                ))),
            }
        }
    }
}

struct Typed<T> {
    plan: Plan<'static, T>,
    shapes: (DenseShape, DenseShape),
    entries: usize,
}

impl<T: Scalar> Typed<T> {
    /// # Safety
    /// As for [`Problem::matrix`].
    unsafe fn prepare(problem: &Problem, id: &str) -> Result<Product> {
        let (statement, executor, kernel) = (problem.statement()?, problem.executor()?, product::kernel(id)?);
        // SAFETY: the caller's conditions.
        let matrix = unsafe { problem.matrix::<T>() }?;
        let shapes: (DenseShape, DenseShape) =
            statement.operand_shapes(matrix.view().rows(), matrix.view().cols())?;
        Ok(Product(Box::new(Self {
            plan: kernel.prepare(matrix, &statement, &executor)?,
            shapes,
            entries: problem.entries()?,
        })))
    }
}

impl<T: Scalar> Call for Typed<T> {
    unsafe fn apply(&self, alpha: f64, x: *const c_void, beta: f64, y: *mut c_void) -> Result<()> {
        let ((x_shape, y_shape), y): (_, *mut T) = (self.shapes, y.cast());
        // SAFETY: the trait's conditions.
        let x: &[T] = unsafe { array(x.cast(), x_shape.span(), "x") }?;
        check(y, y_shape.span(), "y")?;
        if x.as_ptr().max(y) < x.as_ptr_range().end.min(y.wrapping_add(y_shape.span())) {
            return Err(Error::InvalidArgument("x and y overlap".into()));
        }
        // SAFETY: the trait's conditions, and the checks above.
        let y: &mut [T] = if y_shape.span() == 0 {
            &mut []
        } else {
            unsafe { slice::from_raw_parts_mut(y, y_shape.span()) }
        };
        self.plan.apply(
            T::from_f64(alpha),
            DenseView::new(x, x_shape)?,
            T::from_f64(beta),
            DenseViewMut::new(y, y_shape)?,
        )
    }

    unsafe fn set_values(&mut self, values: *const c_void) -> Result<()> {
        // SAFETY: the trait's conditions.
        self.plan.set_values(unsafe { array(values.cast(), self.entries, "values") }?)
    }
}
