//! One trial's operands on one device, shared by all kernels of a case.

use std::time::Duration;

use spmv_core::product::Trial;
use spmv_core::{Dense, Result};

use super::cpu_rig::CpuRig;
use crate::device::{Device, Element};
use crate::registry::Kernel;
use crate::results::{Rejection, Transfers};
use crate::timing::Contestants;

/// A kernel that is prepared, and has given the right result.
#[derive(Clone, Copy)]
pub(super) struct Admitted {
    /// Its number among the rig's contestants.
    pub(super) contestant: usize,
    pub(super) setup: Duration,
    pub(super) plan_bytes: usize,
}

pub(super) trait Rig: Contestants {
    /// Prepares `kernel`, which is one for this device, and verifies one call of that very plan.
    fn admit(&mut self, kernel: &Kernel) -> Result<Admitted, Rejection>;

    fn transfers(&self) -> Option<Transfers> {
        None
    }
}

/// `y` is the host's copy of Y, with the trial's shape.
pub(super) fn rig<'a, T: Element>(
    device: &'a Device,
    trial: &'a Trial<'a, T>,
    y: &'a mut Dense<T>,
    cold: bool,
) -> Result<Box<dyn Rig + 'a>> {
    Ok(match device {
        Device::Cpu(cpu) => Box::new(CpuRig::new(cpu, trial, y, cold)?),
        #[cfg(feature = "cuda")]
        Device::Gpu(gpu) => Box::new(super::gpu_rig::GpuRig::new(gpu, trial, y, cold)?),
    })
}

pub(super) fn verify<T: Element>(trial: &Trial<'_, T>, y: &Dense<T>) -> Result<(), Rejection> {
    trial.check(y.view()).map_err(|mismatch| Rejection::Wrong(mismatch.to_string()))
}

/// The result of `work`, and its time by the host's clock.
pub(super) fn timed<R>(work: impl FnOnce() -> Result<R>) -> Result<(R, Duration)> {
    let start = std::time::Instant::now();
    Ok((work()?, start.elapsed()))
}
