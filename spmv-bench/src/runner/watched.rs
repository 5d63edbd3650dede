//! A prepared kernel whose every step is reported first, so that a crash or a hang falls on it alone.

use std::time::Duration;

use spmv_report::records::{Details, PlanCost, Rejection};

use crate::kernel::{Kernel, rejection};
use crate::process::inside::die;
use crate::timing::Timer;
use crate::workload::{Case, Operands, Prepared};

pub(crate) struct Watched<'a> {
    pub(super) id: String,
    pub(super) setup_ns: f64,
    case: &'a Case<'a>,
    prepared: Box<dyn Prepared + 'a>,
}

impl<'a> Watched<'a> {
    /// Unless it ended an earlier attempt at the case.
    pub(super) fn prepare(
        case: &'a Case<'a>,
        operands: &'a dyn Operands,
        kernel: &'a Kernel,
    ) -> Result<Self, Rejection> {
        let id: String = kernel.info().id();
        if let Some(cause) = case.reporter.and_then(|reporter| reporter.earlier_end(&id)) {
            return Err(Rejection::Failed(cause.to_owned()));
        }
        let (prepared, setup) = step(case, &id, || operands.prepare(kernel)).map_err(rejection)?;
        Ok(Self { id, setup_ns: setup.as_nanos() as f64, case, prepared })
    }

    pub(super) fn verify(&mut self) -> Result<(), Rejection> {
        step(self.case, &self.id, || self.prepared.verify()).map_err(rejection)
    }

    pub(super) fn cost(&self) -> PlanCost {
        self.prepared.cost(self.setup_ns)
    }

    pub(super) fn details(&mut self) -> Result<Details, Rejection> {
        step(self.case, &self.id, || self.prepared.details()).map_err(rejection)
    }
}

impl Timer for Watched<'_> {
    fn time(&mut self, calls: u64) -> spmv_core::Result<Duration> {
        step(self.case, &self.id, || self.prepared.time(calls))
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        self.case.reporter.inspect(|reporter| reporter.attend(Some(&self.id)));
    }
}

fn step<V, E>(case: &Case<'_>, kernel: &str, work: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
    let Some(reporter) = case.reporter else { return work() };
    reporter.attend(Some(kernel));
    // After some faults a CUDA context fails every call, which must not be blamed on the kernels that follow.
    work().inspect_err(|_| {
        if let Err(error) = case.device.check() {
            die(&format!("left the device unusable: {error}"));
        }
    })
}
