//! The native half of the Python package. `spmv/_native.pyi` describes it, and the package's Python puts users' input
//! into the form that it takes. Whatever it is given, it raises an error and does not crash.

mod arrays;
mod cg;
mod errors;
#[cfg(feature = "cuda")]
mod gpu;
mod matrix;
mod plan;
mod problems;
mod threads;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        cg::solve,
        matrix::Matrix,
        plan::{Plan, check_kernel},
        threads::{Threads, available_threads},
    };

    #[cfg(feature = "cuda")]
    #[pymodule_export]
    use super::gpu::{Gpu, GpuMatrix, GpuPlan, check_gpu_kernel, gpu_solve};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
