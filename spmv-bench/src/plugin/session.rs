//! A host that holds one product's operands, and at most one plan for them.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use spmv_core::product::Problem;
use spmv_core::{CsrView, Dense, DenseView, Scalar};
use spmv_report::records::Rejection;

use super::abilities::{of_layout, of_precision};
use super::protocol::{Description, Job, Order};
use super::{Plugin, PluginKernel, Remote};

pub(crate) struct Session {
    remote: Remote,
    plugin: Arc<Plugin>,
}

impl Session {
    /// Skips what `kernel` does not declare. The host gets `threads` threads, on `cores` if there are any.
    pub(crate) fn open<T: Scalar>(
        kernel: &PluginKernel,
        (matrix, problem): (CsrView<'_, T>, &Problem),
        (alpha, x, beta): (T, DenseView<'_, T>, T),
        (threads, cores): (usize, &[usize]),
    ) -> Result<Self> {
        let (plugin, factors): (&Arc<Plugin>, [f64; 2]) = (&kernel.plugin, [alpha.to_f64(), beta.to_f64()]);
        kernel.admit(problem, alpha, beta)?;
        let is_same: bool = plugin.file.hash().is_ok_and(|hash| hash == plugin.hash);
        ensure!(is_same, Rejection::Failed("its file was replaced during the run".into()));
        let offsets: Vec<u32> = matrix.offsets().iter().map(|offset| offset - matrix.offsets()[0]).collect();
        let inputs: [&[u8]; 4] = [
            cast_slice(&offsets),
            cast_slice(matrix.columns()),
            cast_slice(matrix.values()),
            cast_slice(x.as_slice()),
        ];
        let job: Job = Job {
            rows: matrix.rows() as i32,
            cols: matrix.cols() as i32,
            entries: matrix.nnz() as i32,
            precision: of_precision(T::PRECISION).0 as i32,
            k: problem.k() as i32,
            layouts: [problem.x_layout(), problem.y_layout()].map(|layout| of_layout(layout).0 as i32),
            transpose: problem.is_transposed(),
            threads: threads as i32,
            expected_calls: problem.expected_calls().try_into().unwrap_or(i64::MAX),
            factors,
            is_cuda: kernel.is_cuda(),
            input_bytes: inputs.map(<[u8]>::len),
            y_bytes: problem.operand_shapes(matrix.rows(), matrix.cols())?.1.span() * size_of::<T>(),
        };
        let mut remote: Remote = Remote::start(plugin.time_limit, cores)?;
        remote.ask::<Description>(&Order::Load(plugin.file.path.clone()), &[])?;
        remote.ask::<()>(&Order::Hold(job), &inputs)?;
        Ok(Self { remote, plugin: plugin.clone() })
    }

    pub(crate) fn has(&self, kernel: &PluginKernel) -> bool {
        self.plugin == kernel.plugin
    }

    /// Gives the set-up's time, and the plan's bytes.
    pub(crate) fn prepare(&mut self, kernel: &PluginKernel) -> Result<(Duration, usize)> {
        self.remote.ask(&Order::Prepare { kernel: kernel.index, parameters: kernel.settings() }, &[])
    }

    /// One call. It is wrong if any input has changed since the host got it.
    pub(crate) fn call<T: Scalar>(&mut self, y: &mut Dense<T>) -> Result<()> {
        let before: Vec<T> = y.as_slice().to_vec();
        self.remote.exchange(&Order::Call, &[cast_slice(&before)], cast_slice_mut(y.as_mut_slice()))
    }

    /// A GPU's host empties the cache before each cold call. On the CPU that is left to the caller.
    pub(crate) fn time(&mut self, calls: u64, is_cold: bool) -> Result<Duration> {
        self.remote.ask(&Order::Time { calls, is_cold }, &[])
    }

    pub(crate) fn release(&mut self) -> Result<()> {
        self.remote.ask(&Order::Release, &[])
    }
}

impl PluginKernel {
    /// Skips what it does not declare.
    pub(crate) fn admit<T: Scalar>(&self, problem: &Problem, alpha: T, beta: T) -> Result<(), Rejection> {
        self.abilities.admit(problem, T::PRECISION, [alpha.to_f64(), beta.to_f64()])
    }
}
