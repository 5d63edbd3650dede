//! The threaded, vectorised backend of [`spmv_core::particles`], with the feature `particles`.

mod elementary;
mod partition;
mod step;

use std::mem;

use spmv_core::Result;
use spmv_core::particles::internal::Arrays;
use spmv_core::particles::{Beam, Model, Transport};

use crate::Executor;

/// The particles that a thread takes at a time.
const CHUNK: usize = 1 << 13;

/// Holds a beam in the host's memory, twice over for the partition.
#[derive(Debug)]
pub struct CpuTransport {
    beam: Beam,
    spare: Beam,
    executor: Executor,
}

impl CpuTransport {
    /// Without particles.
    pub fn new(executor: &Executor) -> Self {
        Self { beam: Beam::default(), spare: Beam::default(), executor: executor.clone() }
    }
}

fn copy(from: &Beam, to: &mut Beam, executor: &Executor) -> Result<()> {
    // The longest pieces, for which `memcpy` is at its best.
    let share: usize = from.len().div_ceil(executor.threads()).max(CHUNK);
    let mut shares: Vec<(usize, Arrays<'_>)> =
        to.resize(from.len())?.chunks(share).into_iter().enumerate().collect();
    executor.for_each(&mut shares, |(number, arrays)| arrays.copy_from(from, *number * share));
    Ok(())
}

impl spmv_core::particles::internal::Sealed for CpuTransport {}

impl Transport for CpuTransport {
    fn upload(&mut self, beam: &Beam) -> Result<()> {
        self.spare.resize(beam.len())?;
        copy(beam, &mut self.beam, &self.executor)
    }

    fn step(&mut self, model: &Model, number: u32) -> Result<()> {
        // Small enough that a few thousand particles are shared out too.
        let chunk: usize =
            self.beam.len().div_ceil(4 * self.executor.threads()).next_multiple_of(256).clamp(256, CHUNK);
        let mut chunks: Vec<Arrays<'_>> = self.beam.arrays().chunks(chunk);
        self.executor
            .for_each(&mut chunks, |chunk| step::step(model.constants(), number, chunk, &self.executor));
        Ok(())
    }

    fn partition(&mut self) -> Result<usize> {
        let census: partition::Census = partition::Census::take(self.beam.labels(), &self.executor);
        if !census.is_ordered {
            census.move_particles(&self.beam, self.spare.resize(self.beam.len())?, &self.executor);
            mem::swap(&mut self.beam, &mut self.spare);
        }
        Ok(census.finished())
    }

    fn download(&mut self, beam: &mut Beam) -> Result<()> {
        copy(&self.beam, beam, &self.executor)
    }

    fn bytes(&self) -> usize {
        2 * self.beam.len() * Beam::PARTICLE_BYTES
    }

    fn copy_arrays(&mut self) -> Result<()> {
        copy(&self.beam, &mut self.spare, &self.executor)
    }
}
