//! Conjugate gradients on the GPU.

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use spmv_core::Scalar;
use spmv_gpu::cg::{self, Settings};
use spmv_gpu::{DeviceCsr, DeviceSlice};

use super::tensor::{FLOAT, Tensor};
use super::{Gpu, GpuMatrix};
use crate::cg::{Ending, run};
use crate::errors::raised;
use crate::matrix::either;
use crate::problems::{self, Limits};

/// A vector, and a function that turns the r in it into z, and waits for that.
type Own<'py> = (Bound<'py, PyCapsule>, Py<PyAny>);

#[pyfunction]
pub(crate) fn gpu_solve(
    matrix: &GpuMatrix,
    vectors: [Bound<'_, PyCapsule>; 2],
    preconditioner: (String, Option<Own<'_>>),
    limits: Limits,
) -> PyResult<Ending> {
    let settings: Settings = problems::settings(&preconditioner.0, limits)?;
    either!(&matrix.rows, |rows| solve_in(&matrix.gpu, rows, &vectors, &settings, preconditioner.1.as_ref()))
}

fn solve_in<T: Scalar>(
    gpu @ Gpu { executor, .. }: &Gpu,
    matrix: &DeviceCsr<'static, T>,
    [b, x]: &[Bound<'_, PyCapsule>; 2],
    settings: &Settings,
    own: Option<&Own<'_>>,
) -> PyResult<Ending> {
    let (py, b): (Python<'_>, Tensor<'_, T>) = (b.py(), Tensor::new(b, FLOAT, gpu)?);
    let x: &mut DeviceSlice<T> = Tensor::new(x, FLOAT, gpu)?.into_output(&b)?;
    let own = own.map(|(shared, function)| {
        PyResult::Ok((Tensor::new(shared, FLOAT, gpu)?.into_output(&b)?, function))
    });
    let precondition = own.transpose()?.map(|(shared, function)| {
        move |r: &DeviceSlice<T>, z: &mut DeviceSlice<T>| {
            executor.copy(r, shared).and_then(|()| executor.synchronize()).map_err(raised)?;
            Python::attach(|py| function.call0(py))?;
            executor.copy(shared, z).map_err(raised)
        }
    });
    let mut solver = py.detach(|| cg::solver(executor, matrix, settings)).map_err(raised)?;
    py.detach(|| run(&mut solver, b.elements, x, precondition))
}
