//! The same for arrays on an NVIDIA GPU, each of which comes as a DLPack capsule. A plan's calls go on the caller's
//! stream. For all else, the package first waits for that stream, and the work is done when it returns.

mod cg;
mod plan;
mod tensor;

pub(crate) use cg::gpu_solve;
pub(crate) use plan::{GpuPlan, check_gpu_kernel};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use spmv_core::Scalar;
use spmv_gpu::{DeviceCsr, Executor};
use tensor::{FLOAT, INTEGER, Tensor, bits_of};

use crate::errors::raised;
use crate::matrix::Either;

/// One GPU, in the context that PyTorch and CuPy use.
#[pyclass(frozen)]
#[derive(Clone)]
pub(crate) struct Gpu {
    executor: Executor,
    ordinal: u32,
}

#[pymethods]
impl Gpu {
    #[new]
    fn new(py: Python<'_>, ordinal: u32) -> PyResult<Self> {
        Ok(Self { executor: py.detach(|| Executor::open_aside(ordinal)).map_err(raised)?, ordinal })
    }
}

/// It has its own copy of the arrays, so nothing that Python does later can reach the indices that were validated.
#[pyclass(frozen)]
pub(crate) struct GpuMatrix {
    rows: Either<DeviceCsr<'static, f32>, DeviceCsr<'static, f64>>,
    gpu: Gpu,
}

#[pymethods]
impl GpuMatrix {
    #[new]
    fn new(gpu: &Gpu, shape: (usize, usize), arrays: [Bound<'_, PyCapsule>; 3]) -> PyResult<Self> {
        let rows = match bits_of(&arrays[2])? {
            32 => Either::Single(copy(gpu, shape, &arrays)?),
            _ => Either::Double(copy(gpu, shape, &arrays)?),
        };
        Ok(Self { rows, gpu: gpu.clone() })
    }
}

/// A negative index becomes one that is out of range.
fn copy<T: Scalar>(
    gpu: &Gpu,
    shape: (usize, usize),
    [offsets, columns, values]: &[Bound<'_, PyCapsule>; 3],
) -> PyResult<DeviceCsr<'static, T>> {
    let (offsets, columns) =
        (Tensor::new(offsets, INTEGER, gpu)?.elements, Tensor::new(columns, INTEGER, gpu)?.elements);
    let (py, values) = (values.py(), Tensor::new(values, FLOAT, gpu)?.elements);
    py.detach(|| DeviceCsr::copy_of(&gpu.executor, shape, offsets, columns, values)).map_err(raised)
}
