//! `spmv_product`: a plan in either precision.

use std::ffi::c_void;
use std::slice;

use rayon::{ThreadBuilder, ThreadPoolBuilder};
use spmv_cpu::{
    CsrHandle, DenseShape, DenseView, DenseViewMut, Error, Executor, Plan, Result, Scalar, product,
};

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
    threads: usize,
}

impl<T: Scalar> Typed<T> {
    /// # Safety
    /// As for [`Problem::arrays`].
    unsafe fn prepare(problem: &Problem, id: &str) -> Result<Product> {
        let (statement, threads, kernel) = (problem.statement()?, problem.threads()?, product::kernel(id)?);
        // SAFETY: the caller's conditions.
        let ((offsets, columns, values), size) = (unsafe { problem.arrays::<T>() }?, problem.size()?);
        let plan: Plan<'static, T> = set_up(threads, || {
            // A copy, so that nothing which C does later can reach the indices that were validated.
            let matrix = CsrHandle::from_lines(size, true, offsets, columns, values)?.into_owned()?;
            kernel.prepare(matrix, &statement, &Executor::unpinned(threads)?)
        })?;
        let shapes: (DenseShape, DenseShape) = statement.operand_shapes(size.0, size.1)?;
        Ok(Product(Box::new(Self { plan, shapes, entries: values.len(), threads })))
    }
}

/// Runs `work` in a pool of its own. Rayon's global one would take every core, and be dead in a forked child.
fn set_up<R: Send>(threads: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_scoped(ThreadBuilder::run, |pool| pool.install(work))
        .map_err(|error| Error::Backend(format!("cannot start {threads} threads: {error}")))?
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
        let y: &mut [T] = match y_shape.span() {
            0 => &mut [],
            // SAFETY: the trait's conditions, and the checks above.
            span => unsafe { slice::from_raw_parts_mut(y, span) },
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
        let values: &[T] = unsafe { array(values.cast(), self.entries, "values") }?;
        set_up(self.threads, || self.plan.set_values(values))
    }
}
