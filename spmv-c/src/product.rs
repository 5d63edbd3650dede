//! `spmv_product`: a plan in either precision, and the one on the CPU.

use std::ffi::c_void;

use rayon::{ThreadBuilder, ThreadPoolBuilder};
use spmv_cpu::{
    CsrHandle, DenseShape, DenseView, DenseViewMut, Error, Executor, Plan, Result, Scalar, product,
};

use crate::problem::{F32, F64, Problem, array, operands};

pub(crate) struct Product(pub(crate) Box<dyn Call>);

/// # Safety
/// Each pointer is null, or has the elements that the problem says, in its precision.
pub(crate) trait Call {
    unsafe fn apply(&self, alpha: f64, x: *const c_void, beta: f64, y: *mut c_void) -> Result<()>;

    unsafe fn set_values(&mut self, values: *const c_void) -> Result<()>;
}

impl Product {
    /// # Safety
    /// The problem's arrays and stream are null, or as the header says.
    pub(crate) unsafe fn new(problem: &Problem, id: Option<&str>) -> Result<Self> {
        // SAFETY: the caller's condition, with the precision that the problem names.
        unsafe {
            match problem.precision {
                F64 => prepare::<f64>(problem, id),
                F32 => prepare::<f32>(problem, id),
                other => Err(Error::InvalidArgument(format!(
                    "precision is {other}, and must be SPMV_F64 or SPMV_F32"
                ))),
            }
        }
    }
}

/// # Safety
/// As for [`Product::new`], and the values are of this type.
unsafe fn prepare<T: Scalar>(problem: &Problem, id: Option<&str>) -> Result<Product> {
    let id: &str = id.unwrap_or(if problem.stream.is_null() { "cpu-auto" } else { "gpu-auto" });
    match id.split('-').next() {
        Some("gpu" | "cusparse") => cfg_select! {
            // SAFETY: the caller's conditions.
            feature = "cuda" => unsafe { crate::gpu::prepare::<T>(problem, id) },
            _ => Err(Error::Unavailable("this library was built without the feature `cuda`".into())),
        },
        // SAFETY: the caller's conditions.
        _ if problem.stream.is_null() => unsafe { Typed::<T>::prepare(problem, id) },
        _ => Err(Error::InvalidArgument(format!("there is a stream, and `{id}` is no kernel of the GPU"))),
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
    /// As for [`prepare`].
    unsafe fn prepare(problem: &Problem, id: &str) -> Result<Product> {
        let (statement, threads, kernel) = (problem.statement()?, problem.threads()?, product::kernel(id)?);
        let ((offsets, columns, values), size) = (problem.arrays::<T>()?, problem.size()?);
        // SAFETY: the caller's conditions.
        let (offsets, columns, values): (&[u32], &[u32], &[T]) = unsafe { (&*offsets, &*columns, &*values) };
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
        let ((x_shape, y_shape), (x, y)) = (self.shapes, operands::<T>((x, y), self.shapes)?);
        // SAFETY: the trait's conditions, and the two are apart.
        let (x, y): (&[T], &mut [T]) = unsafe { (&*x, &mut *y) };
        self.plan.apply(
            T::from_f64(alpha),
            DenseView::new(x, x_shape)?,
            T::from_f64(beta),
            DenseViewMut::new(y, y_shape)?,
        )
    }

    unsafe fn set_values(&mut self, values: *const c_void) -> Result<()> {
        // SAFETY: the trait's conditions.
        let values: &[T] = unsafe { &*array(values.cast(), self.entries, "values")? };
        set_up(self.threads, || self.plan.set_values(values))
    }
}
