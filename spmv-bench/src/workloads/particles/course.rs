//! What the reference makes of a beam, and holding a kernel's beam to that.

use rayon::prelude::*;
use spmv_core::Result;
use spmv_core::particles::internal::{Arrays, step_particle};
use spmv_core::particles::{Beam, IN_FLIGHT, Model};
use spmv_report::records::{Amount, Work};

use super::task::Phase;

/// A position or a momentum may be off by this share of its length.
const TOLERANCE: f64 = 1e-8;
/// Rounding can send a particle down another branch, so one in this many may differ.
const ONE_STRAY_IN: usize = 10_000;

pub(super) struct Course {
    pub(super) model: Model,
    pub(super) start: Beam,
    /// Until the last particle finishes, if that is sooner than was asked for.
    pub(super) steps: u32,
    /// In the order of the start.
    end: Beam,
    /// The steps that particles in flight took.
    particle_steps: u64,
}

impl Course {
    pub(super) fn new(model: Model, particles: usize, most_steps: u32) -> Result<Self> {
        let (start, mut end): (Beam, Beam) = (Beam::pencil(particles)?, Beam::pencil(particles)?);
        // Particles are independent, so threads change nothing.
        let follow = |mut chunk: Arrays<'_>| {
            let taken = (0..chunk.labels.len()).map(|at| {
                let mut steps: u32 = 0;
                while steps < most_steps && chunk.labels[at] == IN_FLIGHT {
                    step_particle(model.constants(), steps, &mut chunk, at);
                    steps += 1;
                }
                (steps, u64::from(steps))
            });
            taken.fold((0, 0), longest_and_sum)
        };
        let (steps, particle_steps): (u32, u64) =
            end.arrays().chunks(1024).into_par_iter().map(follow).reduce(|| (0, 0), longest_and_sum);
        Ok(Self { model, start, steps, end, particle_steps })
    }

    /// A step reads a particle and writes its reals. A partition reads the labels, and if need be moves everything.
    pub(super) fn work(&self, phase: Phase) -> Work {
        let (particles, each): (u64, u64) = (self.start.len() as u64, Beam::PARTICLE_BYTES as u64);
        let (stepping, labels): (u64, u64) = (self.particle_steps * (each + 6 * 8), 4 * particles);
        let (amount, compulsory_bytes): (Amount, u64) = match phase {
            Phase::Step => (Amount::ParticleSteps(self.particle_steps), stepping),
            Phase::Both => {
                (Amount::ParticleSteps(self.particle_steps), stepping + u64::from(self.steps) * labels)
            }
            Phase::Partition if self.end.labels().is_sorted_by(|a, b| a >= b) => {
                (Amount::ParticlesHandled(particles), labels)
            }
            Phase::Partition | Phase::Transfer => (Amount::ParticlesHandled(particles), 2 * each * particles),
        };
        Work { amount, compulsory_bytes, touched_bytes: compulsory_bytes.min(2 * each * particles) }
    }

    /// Compares each particle of `beam`, in whatever order, with the reference's after all steps.
    pub(super) fn check(&self, beam: &Beam) -> Result<(), String> {
        let mut is_seen: Vec<bool> = vec![false; self.end.len()];
        let is_new =
            |&id: &u32| is_seen.get_mut(id as usize).is_some_and(|is_seen| !std::mem::replace(is_seen, true));
        if beam.len() != self.end.len() || !beam.ids().iter().all(is_new) {
            return Err("the ids are no longer those of the start".into());
        }
        let strays: Vec<usize> =
            (0..beam.len()).into_par_iter().filter(|&at| !self.agrees(beam, at)).collect();
        match strays.first() {
            Some(&at) if strays.len() > beam.len() / ONE_STRAY_IN => Err(format!(
                "{} particles differ from the reference's, first the one with id {}",
                strays.len(),
                beam.ids()[at]
            )),
            _ => Ok(()),
        }
    }

    fn agrees(&self, beam: &Beam, at: usize) -> bool {
        let id: usize = beam.ids()[at] as usize;
        let is_near = |found: [&[f64]; 3], expected: [&[f64]; 3]| {
            let length: f64 = expected.iter().map(|axis| axis[id].abs()).sum();
            found
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found[at] - expected[id]).abs() <= TOLERANCE * length)
        };
        beam.labels()[at] == self.end.labels()[id]
            && is_near(beam.positions(), self.end.positions())
            && is_near(beam.momenta(), self.end.momenta())
    }
}

fn longest_and_sum(a: (u32, u64), b: (u32, u64)) -> (u32, u64) {
    (a.0.max(b.0), a.1 + b.1)
}

#[cfg(test)]
mod tests {
    use spmv_core::particles::{STOPPED, Slab};

    use super::*;

    #[test]
    fn a_beam_that_is_slightly_off_is_wrong() {
        let course = Course::new(Model::new(&Slab::default()).unwrap(), 50, 3).unwrap();
        assert_eq!((course.check(&course.end), course.steps, course.particle_steps), (Ok(()), 3, 150));
        let faults: [fn(Arrays<'_>); 5] = [
            |beam| beam.labels[7] = STOPPED,
            |beam| beam.ids[7] = 8,
            |beam| beam.reals[0][7] += 1e-9,
            |beam| beam.reals[5][7] *= 1.0 + 1e-7,
            |beam| beam.reals[3][7] = f64::NAN,
        ];
        for fault in faults {
            let mut beam = course.end.clone();
            fault(beam.arrays());
            assert!(course.check(&beam).is_err());
        }
    }
}
