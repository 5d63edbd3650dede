//! Runs GPU kernels on resident operands, timed by events on their stream.

use std::time::Duration;

use spmv_core::product::Trial;
use spmv_core::{Dense, Result};
use spmv_gpu::product::Plan;
use spmv_gpu::{DeviceBuffer, DeviceCsr, DeviceSlice, DeviceView, DeviceViewMut, Executor, Probe};

use super::apply_in_caller_order;
use super::rig::{Rig, Values, check};
use crate::device::{Element, Gpu, PageLock, fill_with_nan, nans};
use crate::registry::Kernel;
use crate::results::{PlanCost, Rejection, Transfers};
use crate::timing::{Contestants, timed};
use crate::workload::Admitted;

/// A smaller Y is copied too quickly to repay locking it.
const LEAST_BYTES_TO_LOCK: usize = 64 << 20;

pub(super) struct GpuRig<'a, T: Element> {
    executor: &'a Executor,
    trial: &'a Trial<'a, T>,
    host_y: &'a mut Dense<T>,
    host_y_lock: Option<PageLock>,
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
        let y = nans(executor, host_y.as_slice().len())?;
        let transfers =
            Transfers { matrix_ns: matrix_time.as_nanos() as f64, x_ns: x_time.as_nanos() as f64, y_ns: 0.0 };
        let probe = cold.then(|| gpu.probe()).transpose()?;
        Ok(Self {
            executor,
            trial,
            host_y,
            host_y_lock: None,
            probe,
            plans: Vec::new(),
            matrix,
            x,
            y,
            transfers,
        })
    }

    /// Only a copy to pageable memory is timed. A large Y is then locked, for the other kernels' checks.
    fn download_y(&mut self) -> Result<()> {
        let host_y: &mut [T] = self.host_y.as_mut_slice();
        let ((), time): ((), Duration) = timed(|| self.executor.download(&self.y, host_y))?;
        if self.host_y_lock.is_none() {
            self.transfers.y_ns = time.as_nanos() as f64;
            if size_of_val(host_y) >= LEAST_BYTES_TO_LOCK {
                // SAFETY: the rig borrows Y, and the executor that this thread opened, while it holds the lock.
                self.host_y_lock = unsafe { PageLock::new(self.executor, host_y) };
            }
        }
        Ok(())
    }
}

impl<T: Element> Rig for GpuRig<'_, T> {
    fn prepare(&mut self, kernel: &Kernel) -> Result<Admitted, Rejection> {
        let (trial, executor) = (self.trial, self.executor);
        let Kernel::Gpu(kernel) = kernel else {
            unreachable!("a case has only the kernels of its workload and device")
        };
        let (plan, setup) = timed(|| {
            let plan = kernel.prepare(&self.matrix, trial.problem(), executor)?;
            executor.synchronize().map(|()| plan)
        })?;
        let cost: PlanCost = PlanCost::new(setup, plan.bytes(), plan.padding(), [kernel.info(), plan.info()]);
        self.plans.push(plan);
        Ok(Admitted { contestant: self.plans.len() - 1, cost })
    }

    fn verify(&mut self, contestant: usize, values: Values) -> Result<(), Rejection> {
        let (trial, executor, plan) = (self.trial, self.executor, &mut self.plans[contestant]);
        if trial.beta() == T::ZERO {
            fill_with_nan(executor, &mut self.y)?;
        } else {
            trial.reset_y(self.host_y);
            executor.upload_to(self.host_y.as_slice(), &mut self.y)?;
        }
        let (x, y) = (DeviceView::new(&self.x, trial.x().shape())?, (&mut *self.y, self.host_y.shape()));
        apply_in_caller_order(plan, executor, trial.alpha(), x, trial.beta(), y)?;
        self.download_y()?;
        check(trial, values, self.host_y)
    }

    fn set_values(&mut self, contestant: usize, values: Values) -> Result<Duration> {
        let zeros =
            matches!(values, Values::Zeros).then(|| self.executor.upload(&vec![T::ZERO; self.matrix.nnz()]));
        let zeros: Option<DeviceBuffer<T>> = zeros.transpose()?;
        let values: &DeviceSlice<T> = zeros.as_deref().unwrap_or(self.matrix.values());
        timed(|| self.plans[contestant].set_values(values)).map(|((), time)| time)
    }

    fn clear(&mut self) {
        self.plans.clear();
    }

    fn transfers(&self) -> Option<Transfers> {
        Some(self.transfers)
    }
}

// A permuted kernel is timed on the same random vectors, read as if they were in its order.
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
