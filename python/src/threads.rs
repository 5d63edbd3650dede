//! The threads of a plan.

use std::num::NonZeroUsize;
use std::thread;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use spmv_cpu::Executor;

use crate::errors::raised;

/// How many threads the process's affinity and CPU quota let it keep busy.
#[pyfunction]
pub(crate) fn available_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// A set-up uses rayon, whose global pool would be dead in a forked child. So each process makes pools of its own.
#[pyclass(frozen)]
pub(crate) struct Threads {
    pool: ThreadPool,
    pub(crate) executor: Executor,
}

#[pymethods]
impl Threads {
    #[new]
    fn new(count: usize) -> PyResult<Self> {
        let executor: Executor = Executor::unpinned(count).map_err(raised)?;
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("spmv-setup-{index}"))
            .build();
        Ok(Self { pool: pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?, executor })
    }
}

impl Threads {
    /// Runs `work` without the GIL, where it may use rayon.
    pub(crate) fn set_up<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> spmv_cpu::Result<R> + Send,
    ) -> PyResult<R> {
        py.detach(|| self.pool.install(work)).map_err(raised)
    }
}
