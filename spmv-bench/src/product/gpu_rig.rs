//! Runs GPU kernels on resident operands, timed by events on their stream.

use std::time::Duration;

use spmv_core::product::Trial;
use spmv_core::{Dense, Result};
use spmv_gpu::cust::memory::DeviceBuffer;
use spmv_gpu::product::Plan;
use spmv_gpu::{DeviceCsr, DeviceView, DeviceViewMut, Executor, Probe};

use super::rig::{Admitted, Rig, timed, verify};
use crate::device::{Element, Gpu};
use crate::registry::Kernel;
use crate::results::{Rejection, Transfers};
use crate::timing::Contestants;

pub(super) struct GpuRig<'a, T: Element> {
    executor: &'a Executor,
    trial: &'a Trial<'a, T>,
    host_y: &'a mut Dense<T>,
    /// Read before each call, if calls are cold.
    probe: Option<&'a Probe>,
    plans: Vec<Plan<'static, T>>,
    matrix: DeviceCsr<'static, T>,
    x: DeviceBuffer<T>,
    y: DeviceBuffer<T>,
    transfers: Transfers,
}

impl<'a, T: Element> GpuRig<'a, T> {
    pub(super) fn new(
        gpu: &'a Gpu,
        trial: &'a Trial<'a, T>,
        host_y: &'a mut Dense<T>,
        cold: bool,
    ) -> Result<Self> {
        let executor = gpu.executor()?;
        let (matrix, matrix_time) = timed(|| DeviceCsr::upload(executor, trial.matrix()))?;
        let (x, x_time) = timed(|| executor.upload(trial.x().as_slice()))?;
        let y = executor.upload(host_y.as_slice())?;
        let transfers =
            Transfers { matrix_ns: matrix_time.as_nanos() as f64, x_ns: x_time.as_nanos() as f64, y_ns: 0.0 };
        let probe = cold.then(|| gpu.probe()).transpose()?;
        Ok(Self { executor, trial, host_y, probe, plans: Vec::new(), matrix, x, y, transfers })
    }
}

impl<T: Element> Rig for GpuRig<'_, T> {
    fn admit(&mut self, kernel: &Kernel) -> Result<Admitted, Rejection> {
        let (trial, executor) = (self.trial, self.executor);
        let kernel = kernel.as_gpu().expect("a case has only its device's kernels");
        let (plan, setup) = timed(|| {
            let plan = kernel.prepare(&self.matrix, trial.problem(), executor)?;
            executor.synchronize().map(|()| plan)
        })?;
        let admitted = Admitted { contestant: self.plans.len(), setup, plan_bytes: plan.bytes() };
        self.plans.push(plan);
        trial.reset_y(self.host_y);
        executor.upload_to(self.host_y.as_slice(), &mut self.y)?;
        self.time(admitted.contestant, 1)?;
        let ((), y_time) = timed(|| executor.download(&self.y, self.host_y.as_mut_slice()))?;
        self.transfers.y_ns = y_time.as_nanos() as f64;
        verify(trial, self.host_y).map(|()| admitted)
    }

    fn transfers(&self) -> Option<Transfers> {
        Some(self.transfers)
    }
}

impl<T: Element> Contestants for GpuRig<'_, T> {
    fn time(&mut self, contestant: usize, calls: u64) -> Result<Duration> {
        let (plan, trial, y_shape) = (&mut self.plans[contestant], self.trial, self.host_y.shape());
        let x = DeviceView::new(&self.x, trial.x().shape())?;
        let mut call =
            || plan.apply(trial.alpha(), x, trial.beta(), DeviceViewMut::new(&mut self.y, y_shape)?);
        match self.probe {
            None => self.executor.time(|| (0..calls).try_for_each(|_| call())),
            Some(probe) => {
                (0..calls).map(|_| probe.read_memory().and_then(|_| self.executor.time(&mut call))).sum()
            }
        }
    }
}
