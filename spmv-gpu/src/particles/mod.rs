//! The GPU backend of [`spmv_core::particles`], with the features `cuda` and `particles`.

mod arrays;
mod partition;

use std::fmt;

use arrays::{DeviceBeam, Pointers};
use partition::Partition;
use spmv_core::Result;
use spmv_core::particles::internal::Constants;
use spmv_core::particles::{Beam, Model, Transport};

use crate::Executor;
use crate::device::{Function, image, mirror};

const STEP_THREADS: usize = 128;

mirror!(Constants {
    entry,
    exit,
    light_path,
    mass_per_metre,
    bethe,
    per_excitation_squared,
    fit,
    fit_scale,
    straggling,
    per_radiation_length,
    highland,
    key,
    tail_below
});

#[repr(C)]
struct Step {
    beam: Pointers,
    model: Constants,
    count: u32,
    number: u32,
}

mirror!(Step { beam, model, count, number } for "particles_step": "step_particles");

/// Holds a beam in device memory, twice over for the partition. A step only goes on the stream; the other calls wait
/// for that.
pub struct GpuTransport {
    beam: DeviceBeam,
    spare: DeviceBeam,
    step: Function,
    partition: Partition,
    executor: Executor,
}

impl GpuTransport {
    /// Without particles.
    pub fn new(executor: &Executor) -> Result<Self> {
        Ok(Self {
            beam: DeviceBeam::allocate(0, executor)?,
            spare: DeviceBeam::allocate(0, executor)?,
            step: executor.function(&image!("particles_step"), "step_particles")?,
            partition: Partition::new(0, executor)?,
            executor: executor.clone(),
        })
    }
}

impl spmv_core::particles::internal::Sealed for GpuTransport {}

impl Transport for GpuTransport {
    fn upload(&mut self, beam: &Beam) -> Result<()> {
        if self.beam.len() != beam.len() {
            // The old beam goes first, so that memory never holds both.
            *self = Self::new(&self.executor)?;
            let allocate = || DeviceBeam::allocate(beam.len(), &self.executor);
            (self.beam, self.spare, self.partition) =
                (allocate()?, allocate()?, Partition::new(beam.len(), &self.executor)?);
        }
        self.beam.upload(beam, &self.executor)
    }

    fn step(&mut self, model: &Model, number: u32) -> Result<()> {
        let count: usize = self.beam.len();
        let step: Step =
            Step { beam: self.beam.pointers(), model: *model.constants(), count: count as u32, number };
        // SAFETY: each array has `count` elements.
        unsafe { self.step.launch_for(count, STEP_THREADS, &step) }
    }

    fn partition(&mut self) -> Result<usize> {
        self.partition.run(&mut self.beam, &mut self.spare, &self.executor)
    }

    fn download(&mut self, beam: &mut Beam) -> Result<()> {
        self.beam.download(beam, &self.executor)
    }

    fn bytes(&self) -> usize {
        2 * self.beam.len() * Beam::PARTICLE_BYTES + self.partition.bytes()
    }

    fn copy_arrays(&mut self) -> Result<()> {
        self.beam.copy_to(&mut self.spare, &self.executor)
    }
}

impl fmt::Debug for GpuTransport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("GpuTransport").field("particles", &self.beam.len()).finish_non_exhaustive()
    }
}
