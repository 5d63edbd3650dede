//! One of the library's plans, of either operation and precision.

use pyo3::prelude::*;
use spmv_core::Operation;
use spmv_cpu::{CsrHandle, DenseView, DenseViewMut, Executor, product, triangular};

use crate::arrays::Array;
use crate::errors::raised;
use crate::matrix::{Matrix, Number, either};
use crate::problems::{self, Form, Operands};
use crate::threads::Threads;

/// What Python needs of a plan, whatever its types.
trait Call: Send + Sync {
    fn apply(&self, alpha: f64, x: &Bound<'_, PyAny>, beta: f64, y: &Bound<'_, PyAny>) -> PyResult<()>;

    fn set_values(&mut self, values: &Bound<'_, PyAny>, threads: &Threads) -> PyResult<()>;

    fn kernel(&self) -> String;
}

impl<T: Number, P: Operation> Call for spmv_core::Plan<'static, Executor, T, P> {
    fn apply(&self, alpha: f64, x: &Bound<'_, PyAny>, beta: f64, y: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, x): (Python<'_>, Array<T>) = (x.py(), Array::new(x)?);
        let mut y: Array<T> = Array::output(y, &x)?;
        let y_shape = y.shape;
        let x: DenseView<'_, T> = DenseView::new(x.elements(), x.shape).map_err(raised)?;
        let y: DenseViewMut<'_, T> = DenseViewMut::new(y.elements_mut(), y_shape).map_err(raised)?;
        py.detach(|| self.apply(T::from_f64(alpha), x, T::from_f64(beta), y)).map_err(raised)
    }

    fn set_values(&mut self, values: &Bound<'_, PyAny>, threads: &Threads) -> PyResult<()> {
        let array: Array<T> = Array::new(values)?;
        let elements: &[T] = array.elements();
        threads.set_up(values.py(), || self.set_values(elements))
    }

    fn kernel(&self) -> String {
        self.info().id()
    }
}

#[pyclass]
pub(crate) struct Plan(Box<dyn Call>);

#[pymethods]
impl Plan {
    #[staticmethod]
    fn product(
        py: Python<'_>,
        matrix: &Matrix,
        wishes: (String, usize),
        transposed: bool,
        operands: Operands,
        threads: &Threads,
    ) -> PyResult<Self> {
        let (kernel, problem) =
            (product::kernel(&wishes.0).map_err(raised)?, problems::product(wishes.1, transposed, operands));
        either!(&matrix.0, |matrix| Self::new(py, matrix, &kernel, &problem, threads))
    }

    #[staticmethod]
    fn triangular(
        py: Python<'_>,
        matrix: &Matrix,
        wishes: (String, usize),
        form: Form,
        operands: Operands,
        threads: &Threads,
    ) -> PyResult<Self> {
        let (kernel, problem) =
            (triangular::kernel(&wishes.0).map_err(raised)?, problems::triangular(wishes.1, form, operands));
        either!(&matrix.0, |matrix| Self::new(py, matrix, &kernel, &problem, threads))
    }

    fn apply(&self, alpha: f64, x: &Bound<'_, PyAny>, beta: f64, y: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.apply(alpha, x, beta, y)
    }

    fn set_values(&mut self, values: &Bound<'_, PyAny>, threads: &Threads) -> PyResult<()> {
        self.0.set_values(values, threads)
    }

    #[getter]
    fn kernel(&self) -> String {
        self.0.kernel()
    }
}

impl Plan {
    fn new<T: Number, P: Operation>(
        py: Python<'_>,
        matrix: &CsrHandle<'static, T>,
        kernel: &spmv_core::Kernel<Executor, P>,
        problem: &P,
        threads: &Threads,
    ) -> PyResult<Self> {
        Ok(Self(Box::new(threads.set_up(py, || kernel.prepare(matrix.clone(), problem, &threads.executor))?)))
    }
}

/// Refuses an id that names no kernel of the product.
#[pyfunction]
pub(crate) fn check_kernel(id: &str) -> PyResult<()> {
    product::kernel(id).map(drop).map_err(raised)
}
