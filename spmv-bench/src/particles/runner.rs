//! Takes one backend through one phase.

use std::rc::Rc;
use std::time::Duration;

use spmv_core::particles::{Beam, Model, Serial, Transport};
use spmv_core::{KernelInfo, Result};

use super::backend::Backend;
use super::course::Course;
use crate::device::Device;
use crate::results::{Details, Phase, Rejection};
use crate::statistics::median;
use crate::workload::Runner;

const COPIES: usize = 7;

pub(super) struct ParticleRunner<'a> {
    transport: Box<dyn Transport>,
    info: &'a KernelInfo,
    device: &'a Device,
    course: Rc<Course>,
    phase: Phase,
    /// Its own beam after all steps, where a partition starts from and a download goes to.
    stepped: Beam,
    add_back: usize,
}

impl<'a> ParticleRunner<'a> {
    pub(super) fn new(
        backend: &'a Backend,
        device: &'a Device,
        course: Rc<Course>,
        phase: Phase,
    ) -> Result<Self> {
        let transport: Box<dyn Transport> = (backend.start)(device)?;
        Ok(Self {
            transport,
            info: &backend.info,
            device,
            course,
            phase,
            stepped: Beam::default(),
            add_back: 0,
        })
    }

    /// Restores the beam, and times `phase`.
    fn run(&mut self, phase: Phase) -> Result<Duration> {
        let Self { transport, info, device, course, stepped, add_back, .. } = self;
        let (model, start, steps): (&Model, &Beam, u32) = (&course.model, &course.start, course.steps);
        match phase {
            Phase::Step | Phase::Both => device.time(info, || transport.upload(start))?,
            Phase::Partition => device.time(info, || transport.upload(stepped))?,
            Phase::Transfer => Duration::ZERO,
        };
        device.time(info, || match phase {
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
        self.transport.download(&mut beam).map(|()| beam)
    }

    /// Holds `beam` and the latest add-back count to the reference's partition of `before`.
    fn check_partition(&self, before: &Beam, beam: &Beam) -> Result<(), Rejection> {
        let (mut reference, mut expected): (Serial, Beam) = (Serial::default(), Beam::default());
        reference.upload(before)?;
        let count: usize = reference.partition()?;
        reference.download(&mut expected)?;
        require(self.add_back == count, format!("the add-back count is {}, and not {count}", self.add_back))?;
        require(*beam == expected, "the particles are not in the order of a stable partition".into())
    }
}

fn require(holds: bool, fault: String) -> Result<(), Rejection> {
    holds.then_some(()).ok_or(Rejection::Wrong(fault))
}

impl Runner for ParticleRunner<'_> {
    fn verify(&mut self) -> Result<(), Rejection> {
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

    fn call(&mut self) -> Result<Duration> {
        self.run(self.phase)
    }

    fn details(&mut self) -> Result<Details> {
        let copy = |_| {
            self.device.time(self.info, || self.transport.copy_arrays()).map(|time| time.as_nanos() as f64)
        };
        let copies: Option<Vec<f64>> = (self.phase == Phase::Partition)
            .then(|| (0..COPIES).map(copy).collect::<Result<_>>())
            .transpose()?;
        let add_back: Option<usize> =
            matches!(self.phase, Phase::Partition | Phase::Both).then_some(self.add_back);
        Ok(Details { add_back, copy_ns: copies.map(median), ..Details::default() })
    }

    fn bytes(&self) -> usize {
        self.transport.bytes()
    }
}
