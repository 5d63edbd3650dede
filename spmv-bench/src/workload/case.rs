//! One task that several kernels do on one device.

use serde::de::DeserializeOwned;
use spmv_core::Extent;
use spmv_report::records::{Setting, Task};

use super::Workload;
use crate::device::Device;
use crate::kernel::Kernel;
use crate::options::Modes;
use crate::process::inside::StepReporter;

#[derive(Clone)]
pub(crate) struct Case<'a> {
    pub(crate) workload: &'static dyn Workload,
    pub(crate) task: Task,
    pub(crate) device: &'a Device,
    pub(crate) kernels: Vec<&'a Kernel>,
    pub(crate) modes: Modes,
    /// In a process whose crash another outlives.
    pub(crate) reporter: Option<&'a StepReporter>,
}

/// What a case takes, roughly.
pub(crate) struct Demand {
    /// Of the host's memory, at most.
    pub(crate) bytes: f64,
    /// Of one call on one thread.
    pub(crate) seconds: f64,
}

impl<'a> Case<'a> {
    /// With those of `kernels` that run on `device`.
    pub(crate) fn new(
        workload: &'static dyn Workload,
        task: Task,
        device: &'a Device,
        kernels: &'a [Kernel],
        modes: Modes,
    ) -> Self {
        let kernels: Vec<&Kernel> =
            kernels.iter().filter(|kernel| kernel.device == device.place().device()).collect();
        Self { workload, task, device, kernels, modes, reporter: None }
    }

    /// The task, as its workload's own type.
    pub(crate) fn axes<A: DeserializeOwned>(&self) -> A {
        self.task.parse().expect("its workload made it")
    }

    pub(crate) fn setting(&self) -> Setting {
        self.device.place().setting(self.task.clone())
    }

    /// How many of its kernels keep what they hold in the host's memory.
    pub(crate) fn kernels_on_host(&self) -> usize {
        self.device.as_cpu().map_or(0, |_| self.kernels.len())
    }

    /// The host memory that it needs at most, on an input of this size.
    pub(crate) fn memory(&self, extent: Extent) -> f64 {
        self.workload.demand(self, extent).bytes
    }

    /// Roughly how many seconds it takes, for telling the time left.
    pub(crate) fn effort(&self, extent: Extent, with_criterion: bool) -> f64 {
        let serial_call: f64 = self.workload.demand(self, extent).seconds;
        let call: f64 = serial_call / self.device.as_cpu().map_or(100, |cpu| cpu.pool().threads()) as f64;
        let criterion: f64 = if with_criterion { 0.2 + 11.0 * call } else { 0.0 };
        self.kernels.len() as f64
            * (2.0 * serial_call + self.modes.rounds as f64 * (0.01 + 2.0 * call) + criterion)
    }
}
