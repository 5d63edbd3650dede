//! The particles workload: a beam in a slab, stepped, partitioned and copied.

mod backend;
mod course;
mod runner;
mod target;

use std::rc::Rc;

pub(crate) use backend::{Backend, backends, missing_backends};
use course::Course;
use runner::ParticleRunner;
use spmv_core::particles::Beam;
pub(crate) use target::{Scenario, Setup, Target};

use crate::registry::Kernel;
use crate::results::{Rejection, Tracking};
use crate::workload::{Case, Entry};

/// Prepares each kernel of `case`, and verifies it particle by particle.
pub(crate) fn enter<'a>(case: &Case<'a, Tracking>, target: &'a Target) -> Result<Entry<'a>, Rejection> {
    let (Tracking { particles, steps, phase }, device) = (case.task, case.device);
    let course: Rc<Course> = target.course(particles, steps)?;
    Ok(Entry::new(case, course.work(phase), |kernel| {
        let Kernel::Particles(backend) = kernel else {
            unreachable!("a case has only its workload's kernels")
        };
        Ok(Box::new(ParticleRunner::new(backend, device, course.clone(), phase)?))
    }))
}

/// The host memory of a case with `on_host` kernels there: the start, the reference's end, and the beams that are compared.
pub(crate) fn memory(particles: usize, on_host: usize) -> f64 {
    ((6 + 2 * on_host) * particles * Beam::PARTICLE_BYTES) as f64
}

pub(crate) fn serial_seconds(Tracking { particles, steps, .. }: Tracking) -> f64 {
    80e-9 * particles as f64 * f64::from(steps)
}
