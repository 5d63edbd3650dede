//! The reference backend.

use std::mem;

use super::beam::{Arrays, Beam, IN_FLIGHT, LEFT, STOPPED};
use super::physics::step_particle;
use super::{Model, Transport};
use crate::Result;

/// Plain serial code, which the other backends are verified against and compared with.
#[derive(Clone, Debug, Default)]
pub struct Serial {
    beam: Beam,
    spare: Beam,
}

impl super::internal::Sealed for Serial {}

impl Transport for Serial {
    fn upload(&mut self, beam: &Beam) -> Result<()> {
        self.spare.resize(beam.len())?;
        self.beam.copy_from(beam)
    }

    fn step(&mut self, model: &Model, number: u32) -> Result<()> {
        let mut beam: Arrays<'_> = self.beam.arrays();
        (0..beam.labels.len()).for_each(|at| step_particle(model.constants(), number, &mut beam, at));
        Ok(())
    }

    fn partition(&mut self) -> Result<usize> {
        let (labels, ids, reals) = (self.beam.labels(), self.beam.ids(), self.beam.reals());
        let finished: usize = labels.iter().filter(|&&label| label != IN_FLIGHT).count();
        if !labels.is_sorted_by(|a, b| a >= b) {
            let with_label = |label: i32| (0..labels.len()).filter(move |&at| labels[at] == label);
            let mut spare: Arrays<'_> = self.spare.resize(labels.len())?;
            for (to, from) in [IN_FLIGHT, STOPPED, LEFT].into_iter().flat_map(with_label).enumerate() {
                (spare.labels[to], spare.ids[to]) = (labels[from], ids[from]);
                spare.reals.iter_mut().zip(reals).for_each(|(array, old)| array[to] = old[from]);
            }
            mem::swap(&mut self.beam, &mut self.spare);
        }
        Ok(finished)
    }

    fn download(&mut self, beam: &mut Beam) -> Result<()> {
        beam.copy_from(&self.beam)
    }

    fn bytes(&self) -> usize {
        2 * self.beam.len() * Beam::PARTICLE_BYTES
    }

    fn copy_arrays(&mut self) -> Result<()> {
        self.spare.copy_from(&self.beam)
    }
}
