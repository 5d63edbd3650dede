//! A plugin's kernel on a trial's operands. Its host makes the calls, and this process judges the results.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::Result;
use spmv_core::product::Trial;
use spmv_core::{Dense, Error, Scalar};
use spmv_report::records::{Details, PlanCost, Rejection};

use crate::device::{Cpu, Driver};
use crate::kernel::Kernel;
use crate::plugin::{PluginKernel, Remote, Session};
use crate::timing::Timer;
use crate::workload::{Case, Prepared};

/// The hosts that hold a trial's operands and no plan. Their libraries are loaded and their threads started, as ours
/// are when a set-up is timed.
#[derive(Default)]
pub(super) struct IdleHosts(RefCell<Vec<Session>>);

pub(super) struct Plugged<'a, T: Scalar> {
    /// It is given up on any error, since the operands may no longer be whole.
    session: Option<Session>,
    idle: &'a IdleHosts,
    case: &'a Case<'a>,
    trial: &'a Trial<'a, T>,
    kernel: &'a Kernel,
    is_timed: bool,
    plan_bytes: usize,
}

impl<'a, T: Scalar> Plugged<'a, T> {
    pub(super) fn prepare(
        (case, trial, idle): (&'a Case<'a>, &'a Trial<'a, T>, &'a IdleHosts),
        (kernel, entry): (&'a Kernel, &PluginKernel),
        is_timed: bool,
    ) -> Result<(Box<dyn Prepared + 'a>, Duration)> {
        entry.admit(trial.problem(), trial.alpha(), trial.beta())?;
        let waiting: Option<Session> =
            idle.0.borrow_mut().extract_if(.., |session| session.has(entry)).next();
        let session: Session = waiting.map_or_else(|| warmed_up(case, trial, entry), Ok)?;
        let mut plugged: Self =
            Self { session: Some(session), idle, case, trial, kernel, is_timed, plan_bytes: 0 };
        let (setup, plan_bytes): (Duration, usize) = plugged.in_host(|session| session.prepare(entry))?;
        plugged.plan_bytes = plan_bytes;
        Ok((Box::new(plugged), setup))
    }

    fn in_host<R>(&mut self, work: impl FnOnce(&mut Session) -> Result<R>) -> Result<R> {
        // This waits until the cores are free. The host is driven from outside the pool, which leaves it all of them.
        self.case.device.as_cpu().inspect(|cpu| cpu.run(self.kernel.info(), self.is_timed, || ()));
        let mut session: Session =
            self.session.take().ok_or(Rejection::Failed("its host has ended".into()))?;
        work(&mut session).inspect(|_| self.session = Some(session))
    }

    fn time_cold(&mut self, cpu: &Cpu, calls: u64) -> Result<Duration> {
        let flush = cpu.cache_flush()?;
        let cold_call = |_: u64| {
            cpu.run(self.kernel.info(), true, &flush)?;
            self.in_host(|session| session.time(1, true))
        };
        (0..calls).map(cold_call).sum()
    }
}

/// A new host, which has been through a plan's whole life once.
fn warmed_up<T: Scalar>(case: &Case<'_>, trial: &Trial<'_, T>, entry: &PluginKernel) -> Result<Session> {
    let cores: Vec<usize> = case.device.as_cpu().map_or(Vec::new(), |cpu| Remote::cores_of(cpu.pool()));
    let operands = (trial.alpha(), trial.x(), trial.beta());
    let mut session: Session =
        Session::open(entry, (trial.matrix(), trial.problem()), operands, (cores.len().max(1), &cores))?;
    session.prepare(entry)?;
    session.call(&mut trial.initial_y()?)?;
    session.release().map(|()| session)
}

impl<T: Scalar> Timer for Plugged<'_, T> {
    fn time(&mut self, calls: u64) -> spmv_core::Result<Duration> {
        let is_cold: bool = self.case.task.is_cold();
        let time: Result<Duration> = match self.case.device.as_cpu() {
            _ if calls == 0 => self.in_host(|_| Ok(Duration::ZERO)),
            Some(cpu) if is_cold => self.time_cold(cpu, calls),
            _ => self.in_host(|session| session.time(calls, is_cold)),
        };
        time.map_err(|error| Error::Backend(crate::kernel::rejection(error).reason().to_owned()))
    }
}

impl<T: Scalar> Prepared for Plugged<'_, T> {
    fn verify(&mut self) -> Result<()> {
        let (trial, mut y): (&Trial<'_, T>, Dense<T>) = (self.trial, self.trial.initial_y()?);
        self.in_host(|session| {
            session.call(&mut y)?;
            Ok(trial.check(y.view()).map_err(|mismatch| Rejection::Wrong(mismatch.to_string()))?)
        })
    }

    fn cost(&self, setup_ns: f64) -> PlanCost {
        PlanCost { setup_ns, plan_bytes: self.plan_bytes, padding: 0, choice: None }
    }

    /// The timed calls may have written to the inputs too.
    fn details(&mut self) -> Result<Details> {
        self.verify().map(|()| Details::default())
    }
}

impl<T: Scalar> Drop for Plugged<'_, T> {
    fn drop(&mut self) {
        if let Some(mut session) = self.session.take()
            && session.release().is_ok()
        {
            self.idle.0.borrow_mut().push(session);
        }
    }
}
