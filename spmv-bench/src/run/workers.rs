//! Gets each order carried out, with as many workers as it takes.

use std::env;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use spmv_core::Extent;
use spmv_report::records::{Cases, Machine, Portrait, Rejection, Shape};

use super::Job;
use super::budget::{Budget, extent_of};
use super::progress::Progress;
use super::protocol::{AS_WORKER, Assignment, Order, Reply};
use super::start::build;
use crate::process::{Death, Process, TIME_TO_START, is_interrupted};
use crate::source::{Room, Source, say_once};
use crate::workloads::interpret;

/// A case is tried again once for each kernel, and this often for the points of a sweep.
const SPARE_ATTEMPTS: usize = 8;

pub(super) struct Workers {
    worker: Option<Process>,
    time_limit: Duration,
    pub(super) build: String,
}

impl Workers {
    pub(super) fn start(time_limit: Duration, progress: &Progress) -> Result<(Self, Machine)> {
        let mut workers: Self = Self { worker: None, time_limit, build: build()? };
        workers.hire(progress).map(|machine| (workers, machine))
    }

    fn hire(&mut self, progress: &Progress) -> Result<Machine> {
        let mut command: Command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).env(AS_WORKER, "1");
        let worker: &mut Process = self
            .worker
            .insert(Process::start(&mut command).context("cannot start a process for the kernels")?);
        worker.tell(&Order::Describe);
        match worker.hear(TIME_TO_START, progress) {
            Ok(Reply::Described(machine)) => Ok(*machine),
            Ok(_) => unreachable!("each order has its own reply"),
            Err(Death { cause, .. }) => bail!("the process for the kernels did not start: {cause}"),
        }
    }

    fn ask(&mut self, order: &Order, progress: &Progress) -> Result<Result<Reply, Death>> {
        if self.worker.is_none() {
            ensure!(build().is_ok_and(|now| now == self.build), "the executable was replaced during the run");
            self.hire(progress)?;
        }
        let worker: &mut Process = self.worker.as_mut().expect("one was just hired");
        worker.tell(order);
        Ok(worker.hear(self.time_limit, progress).inspect_err(|_| self.worker = None))
    }

    /// Loads the matrix if it fits. An edge list's size is known only once its lines are read.
    pub(super) fn load_within(
        &mut self,
        job: &Job<'_>,
        (extent, peak): (Extent, Extent),
        budget: &Budget,
        progress: &Progress,
    ) -> Result<Result<(Shape, Option<Portrait>), Rejection>> {
        if let Err(rejection) = budget.admit_matrix(job, extent, peak) {
            return Ok(Err(rejection));
        }
        let room: Room = Room::of(|extent| budget.admit_matrix(job, extent, extent).is_ok());
        let loaded = match self.ask(&Order::Load(job.source.within(room)), progress)? {
            Ok(Reply::Oversize(file)) => {
                let (extent, peak): (Extent, Extent) = job.part_of(job.source.extents_from(file.extent()));
                match budget.admit_matrix(job, extent, peak) {
                    Ok(()) => self.load(&job.source, progress)?,
                    Err(rejection) => Err(rejection),
                }
            }
            reply => loaded(&job.source, reply, progress),
        };
        Ok(loaded.and_then(|(shape, portrait)| {
            budget.admit_matrix(job, extent_of(&shape), Extent::default()).map(|()| (shape, portrait))
        }))
    }

    fn load(
        &mut self,
        source: &Source,
        progress: &Progress,
    ) -> Result<Result<(Shape, Option<Portrait>), Rejection>> {
        Ok(loaded(source, self.ask(&Order::Load(source.clone()), progress)?, progress))
    }

    /// Measures a case on the matrix that was loaded last. A kernel that ends the worker is recorded as failed,
    /// and the case starts again without it, after `begin`.
    pub(super) fn measure(
        &mut self,
        source: &Source,
        mut assignment: Assignment,
        begin: impl Fn() -> Result<()>,
        progress: &Progress,
    ) -> Result<Result<Cases, Rejection>> {
        loop {
            if self.worker.is_none() {
                let is_same = |(shape, _): (Shape, Option<Portrait>)| {
                    let is_same: bool = assignment.heading.input.shape == Some(shape);
                    is_same
                        .then_some(())
                        .ok_or_else(|| Rejection::Failed("the file changed during the run".into()))
                };
                if let Err(rejection) = self.load(source, progress)?.and_then(is_same) {
                    self.worker = None;
                    return Ok(Err(rejection));
                }
            }
            begin()?;
            let may_retry: bool = assignment.barred.len() < assignment.kernels.len() + SPARE_ATTEMPTS;
            match self.ask(&Order::Measure(assignment.clone().into()), progress)? {
                Ok(Reply::Measured(mut case)) => return case.interpret(interpret).map(|()| Ok(case)),
                Ok(_) => unreachable!("each order has its own reply"),
                Err(Death { kernel: Some(kernel), cause })
                    if may_retry && !is_interrupted() && !assignment.barred.contains_key(&kernel) =>
                {
                    progress.say(&format!("error: {kernel} {cause}; the case starts again without it"));
                    assignment.barred.insert(kernel, cause);
                }
                Err(Death { cause, .. }) => return Ok(Err(Rejection::Failed(format!("the case {cause}")))),
            }
        }
    }
}

fn loaded(
    source: &Source,
    reply: Result<Reply, Death>,
    progress: &Progress,
) -> Result<(Shape, Option<Portrait>), Rejection> {
    match reply {
        Ok(Reply::Loaded(shape, portrait, reading)) => {
            progress.aside(|| reading.as_deref().map(say_once));
            Ok((shape, portrait))
        }
        Ok(Reply::Unloadable(cause)) => Err(Rejection::Failed(cause)),
        Ok(_) => unreachable!("each order has its own reply"),
        Err(Death { cause, .. }) => Err(Rejection::Failed(format!("loading {} {cause}", source.text()))),
    }
}
