//! One of the GPU's plans, of either operation and precision.

use std::ptr::without_provenance_mut;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use spmv_core::{Kernel, Operation, Plan, Scalar};
use spmv_gpu::{DeviceCsr, DeviceView, DeviceViewMut, Executor, product, triangular};

use super::tensor::{FLOAT, Tensor};
use super::{Gpu, GpuMatrix};
use crate::errors::raised;
use crate::matrix::either;
use crate::problems::{self, Form, Operands};

/// A factor, and an array.
type Term<'py> = (f64, Bound<'py, PyCapsule>);

/// What Python needs of a plan, whatever its types.
trait Call: Send + Sync {
    fn call(&self, gpu: &Gpu, stream: usize, terms: &[Term<'_>; 2]) -> PyResult<()>;

    fn refresh(&mut self, gpu: &Gpu, values: &Bound<'_, PyCapsule>) -> PyResult<()>;

    fn kernel(&self) -> String;
}

impl<T: Scalar, P: Operation> Call for Plan<'static, Executor, T, P> {
    fn call(&self, gpu: &Gpu, stream: usize, [(alpha, x), (beta, y)]: &[Term<'_>; 2]) -> PyResult<()> {
        let (py, x, y): (Python<'_>, Tensor<'_, T>, Tensor<'_, T>) =
            (x.py(), Tensor::new(x, FLOAT, gpu)?, Tensor::new(y, FLOAT, gpu)?);
        let (shape, alpha, beta) = (y.shape, T::from_f64(*alpha), T::from_f64(*beta));
        let y: DeviceViewMut<'_, T> = DeviceViewMut::new(y.into_output(&x)?, shape).map_err(raised)?;
        let x: DeviceView<'_, T> = DeviceView::new(x.elements, x.shape).map_err(raised)?;
        // SAFETY: the package gives the library's current stream on this device, in whose order the arrays are used.
        py.detach(|| unsafe { self.apply_on(without_provenance_mut(stream), alpha, x, beta, y) })
            .map_err(raised)
    }

    fn refresh(&mut self, gpu: &Gpu, values: &Bound<'_, PyCapsule>) -> PyResult<()> {
        let elements = Tensor::new(values, FLOAT, gpu)?.elements;
        values.py().detach(|| self.set_values(elements)).map_err(raised)
    }

    fn kernel(&self) -> String {
        self.info().id()
    }
}

#[pyclass]
pub(crate) struct GpuPlan(Box<dyn Call>, Gpu);

#[pymethods]
impl GpuPlan {
    #[staticmethod]
    fn product(
        py: Python<'_>,
        matrix: &GpuMatrix,
        wishes: (String, usize),
        transposed: bool,
        operands: Operands,
    ) -> PyResult<Self> {
        let (kernel, problem) =
            (product::kernel(&wishes.0), problems::product(wishes.1, transposed, operands));
        py.detach(|| either!(&matrix.rows, |rows| Self::new(&matrix.gpu, rows, &kernel?, &problem)))
            .map_err(raised)
    }

    #[staticmethod]
    fn triangular(
        py: Python<'_>,
        matrix: &GpuMatrix,
        wishes: (String, usize),
        form: Form,
        operands: Operands,
    ) -> PyResult<Self> {
        let (kernel, problem) =
            (triangular::kernel(&wishes.0), problems::triangular(wishes.1, form, operands));
        py.detach(|| either!(&matrix.rows, |rows| Self::new(&matrix.gpu, rows, &kernel?, &problem)))
            .map_err(raised)
    }

    fn apply(&self, stream: usize, x: Term<'_>, y: Term<'_>) -> PyResult<()> {
        self.0.call(&self.1, stream, &[x, y])
    }

    fn set_values(&mut self, values: &Bound<'_, PyCapsule>) -> PyResult<()> {
        self.0.refresh(&self.1, values)
    }

    #[getter]
    fn kernel(&self) -> String {
        self.0.kernel()
    }
}

impl GpuPlan {
    fn new<T: Scalar, P: Operation>(
        gpu: &Gpu,
        matrix: &DeviceCsr<'static, T>,
        kernel: &Kernel<Executor, P>,
        problem: &P,
    ) -> spmv_core::Result<Self> {
        let plan: Plan<'static, Executor, T, P> = kernel.prepare(matrix, problem, &gpu.executor)?;
        // Python has no way to put vectors in such a kernel's order.
        if plan.permutation().is_some() {
            return Err(spmv_core::Error::InvalidArgument(format!(
                "{} takes its vectors in another order",
                plan.info().id()
            )));
        }
        // A later call may be captured in a graph, which cannot wait for the set-up.
        gpu.executor.synchronize().map(|()| Self(Box::new(plan), gpu.clone()))
    }
}

/// Refuses an id that names no GPU kernel of the product.
#[pyfunction]
pub(crate) fn check_gpu_kernel(id: &str) -> PyResult<()> {
    product::kernel(id).map(drop).map_err(raised)
}
