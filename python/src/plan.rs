//! One of the library's plans, of either operation and precision.

use pyo3::prelude::*;
use spmv_core::Operation;
use spmv_cpu::triangular::{self, Triangle};
use spmv_cpu::{CsrHandle, DenseView, DenseViewMut, Executor, Layout, Problem, product};

use crate::arrays::Array;
use crate::errors::raised;
use crate::matrix::{Matrix, Number, either};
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

/// The columns of the operands, and whether X and Y are in Fortran's order.
type Operands = (usize, bool, bool);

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
        let ((kernel, calls), (k, x_by_columns, y_by_columns)) = (wishes, operands);
        let problem: Problem = Problem::new(k).with_layouts(layout(x_by_columns), layout(y_by_columns));
        let problem: Problem = problem.with_transpose(transposed).with_expected_calls(calls);
        either!(&matrix.0, |matrix| Self::new(
            py,
            matrix,
            &product::kernel(&kernel).map_err(raised)?,
            &problem,
            threads
        ))
    }

    #[staticmethod]
    fn triangular(
        py: Python<'_>,
        matrix: &Matrix,
        wishes: (String, usize),
        form: (bool, bool, bool),
        operands: Operands,
        threads: &Threads,
    ) -> PyResult<Self> {
        let ((kernel, calls), (k, x_by_columns, y_by_columns)) = (wishes, operands);
        let (transposed, lower, unit_diagonal): (bool, bool, bool) = form;
        let problem = triangular::Problem::new(if lower { Triangle::Lower } else { Triangle::Upper })
            .with_unit_diagonal(unit_diagonal)
            .with_transpose(transposed)
            .with_columns(k, layout(x_by_columns), layout(y_by_columns))
            .with_expected_calls(calls);
        either!(&matrix.0, |matrix| Self::new(
            py,
            matrix,
            &triangular::kernel(&kernel).map_err(raised)?,
            &problem,
            threads
        ))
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

fn layout(is_by_columns: bool) -> Layout {
    if is_by_columns { Layout::ColumnMajor } else { Layout::RowMajor }
}

/// Refuses an id that names no kernel of the product.
#[pyfunction]
pub(crate) fn check_kernel(id: &str) -> PyResult<()> {
    product::kernel(id).map(drop).map_err(raised)
}
