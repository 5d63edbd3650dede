//! A beam on any device, and the kernels that take it through one phase.

use std::time::Duration;

use anyhow::{Result, ensure};
use spmv_core::particles::{Beam, Model, Serial, Transport};
use spmv_core::{Backend, KernelInfo};
use spmv_report::estimate::median;
use spmv_report::records::{Details, PlanCost, Rejection, Work};

use super::course::Course;
use super::kernels::TransportKernel;
use super::task::{ADD_BACK, COPY_NS, Phase};
use crate::device::Driver;
use crate::kernel::Kernel;
use crate::timing::{Timer, timed};
use crate::workload::{Operands, Prepared};

const COPIES: usize = 7;

pub(super) struct OnDevice<'a, D> {
    pub(super) driver: &'a D,
    pub(super) course: &'a Course,
    pub(super) phase: Phase,
}

impl<D: Driver> Operands for OnDevice<'_, D> {
    fn prepare<'a>(&'a self, kernel: &'a Kernel) -> Result<(Box<dyn Prepared + 'a>, Duration)> {
        let (&Self { driver, course, phase }, info) = (self, kernel.info());
        let (entry, executor): (TransportKernel<D::Backend>, _) = (kernel.entry(), driver.executor()?);
        let (transport, setup) = timed(|| (entry.start)(executor))?;
        Ok((
            Box::new(Tracker {
                transport,
                info,
                driver,
                course,
                phase,
                stepped: Beam::default(),
                add_back: 0,
            }),
            setup,
        ))
    }

    fn work(&self) -> Work {
        self.course.work(self.phase)
    }
}

struct Tracker<'a, D> {
    transport: Box<dyn Transport>,
    info: &'a KernelInfo,
    driver: &'a D,
    course: &'a Course,
    phase: Phase,
    /// Its own beam after all steps, where a partition starts from and a download goes to.
    stepped: Beam,
    add_back: usize,
}

/// The time of `work`: inside the pool, or between events on the stream.
fn time(
    driver: &impl Driver,
    kernel: &KernelInfo,
    work: impl FnOnce() -> spmv_core::Result<()> + Send,
) -> spmv_core::Result<Duration> {
    let executor = driver.executor()?;
    driver.run(kernel, true, || executor.time(work))
}

impl<D: Driver> Tracker<'_, D> {
    /// Restores the beam, and times `phase`.
    fn run(&mut self, phase: Phase) -> spmv_core::Result<Duration> {
        let Self { transport, info, driver, course, stepped, add_back, .. } = self;
        let (model, start, steps): (&Model, &Beam, u32) = (&course.model, &course.start, course.steps);
        match phase {
            Phase::Step | Phase::Both => time(*driver, info, || transport.upload(start))?,
            Phase::Partition => time(*driver, info, || transport.upload(stepped))?,
            Phase::Transfer => Duration::ZERO,
        };
        time(*driver, info, || match phase {
            Phase::Step => (0..steps).try_for_each(|number| transport.step(model, number)),
            Phase::Partition => transport.partition().map(|count| *add_back = count),
            Phase::Both => (0..steps).try_for_each(|number| {
                transport.step(model, number)?;
                transport.partition().map(|count| *add_back = count)
            }),
            Phase::Transfer => transport.upload(start).and_then(|()| transport.download(stepped)),
        })
    }

    fn beam_after(&mut self, phase: Phase) -> Result<Beam> {
        let mut beam: Beam = Beam::default();
        self.run(phase)?;
        self.transport.download(&mut beam)?;
        Ok(beam)
    }

    /// Holds `beam` and the latest add-back count to the reference's partition of `before`.
    fn check_partition(&self, before: &Beam, beam: &Beam) -> Result<()> {
        let (mut reference, mut expected): (Serial, Beam) = (Serial::default(), Beam::default());
        reference.upload(before)?;
        let count: usize = reference.partition()?;
        reference.download(&mut expected)?;
        require(self.add_back == count, format!("the add-back count is {}, and not {count}", self.add_back))?;
        require(*beam == expected, "the particles are not in the order of a stable partition".into())
    }
}

fn require(holds: bool, fault: String) -> Result<()> {
    ensure!(holds, Rejection::Wrong(fault));
    Ok(())
}

impl<D: Driver> Prepared for Tracker<'_, D> {
    fn verify(&mut self) -> Result<()> {
        if self.phase == Phase::Transfer {
            self.run(Phase::Transfer)?;
            return require(self.stepped == self.course.start, "the beam came back changed".into());
        }
        let beam: Beam =
            self.beam_after(if self.phase == Phase::Both { Phase::Both } else { Phase::Step })?;
        self.course.check(&beam).map_err(Rejection::Wrong)?;
        match self.phase {
            Phase::Both => self.check_partition(&beam, &beam),
            Phase::Partition => {
                self.stepped = beam;
                let beam: Beam = self.beam_after(Phase::Partition)?;
                self.check_partition(&self.stepped, &beam)
            }
            _ => Ok(()),
        }
    }

    fn cost(&self, setup_ns: f64) -> PlanCost {
        PlanCost { setup_ns, plan_bytes: self.transport.bytes(), padding: 0, choice: None }
    }

    fn details(&mut self) -> Result<Details> {
        let mut details: Details = Details::default();
        if matches!(self.phase, Phase::Partition | Phase::Both) {
            details.figures.insert(ADD_BACK.into(), self.add_back.into());
        }
        if self.phase == Phase::Partition {
            let copy =
                |_| Ok(time(self.driver, self.info, || self.transport.copy_arrays())?.as_nanos() as f64);
            details
                .figures
                .insert(COPY_NS.into(), median((0..COPIES).map(copy).collect::<Result<Vec<f64>>>()?).into());
        }
        Ok(details)
    }
}

impl<D: Driver> Timer for Tracker<'_, D> {
    fn time(&mut self, calls: u64) -> spmv_core::Result<Duration> {
        (0..calls).map(|_| self.run(self.phase)).sum()
    }
}
