//! The devices that cases run on, with their limits as measured in this run.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
#[cfg(feature = "cuda")]
mod nan;
mod place;

use std::time::Duration;

pub(crate) use cpu::{Ballast, Cpu, MKL_SPIN, all_cores};
pub(crate) use place::Place;
use spmv_core::{KernelInfo, Result};
#[cfg(feature = "cuda")]
pub(crate) use {
    gpu::Gpu,
    nan::{fill_with_nan, nans},
    spmv_gpu::PageLock,
};

use crate::results::Limits;
use crate::timing::timed;

pub(crate) use spmv_core::Scalar as Element;

pub(crate) enum Device {
    Cpu(Cpu),
    #[cfg(feature = "cuda")]
    Gpu(Gpu),
}

impl Device {
    pub(crate) fn open(place: Place) -> anyhow::Result<Self> {
        match place {
            Place::Cpu { threads, isa } => Ok(Self::Cpu(Cpu::new(threads, isa)?)),
            #[cfg(feature = "cuda")]
            Place::Gpu => Ok(Self::Gpu(Gpu::default())),
            #[cfg(not(feature = "cuda"))]
            Place::Gpu => anyhow::bail!("this build has no GPU kernels"),
        }
    }

    pub(crate) fn place(&self) -> Place {
        let pool = self.as_cpu().map(Cpu::executor);
        pool.map_or(Place::Gpu, |pool| Place::Cpu { threads: pool.threads(), isa: pool.isa() })
    }

    pub(crate) fn as_cpu(&self) -> Option<&Cpu> {
        match self {
            Self::Cpu(cpu) => Some(cpu),
            #[cfg(feature = "cuda")]
            Self::Gpu(_) => None,
        }
    }

    /// The time of `work`, which uses `kernel`: inside the pool, or between events on the stream.
    pub(crate) fn time(
        &self,
        kernel: &KernelInfo,
        work: impl FnOnce() -> Result<()> + Send,
    ) -> Result<Duration> {
        match self {
            Self::Cpu(cpu) => cpu.run(kernel, true, || timed(work)).map(|((), time)| time),
            #[cfg(feature = "cuda")]
            Self::Gpu(gpu) => gpu.executor()?.time(work),
        }
    }

    /// Fails if a kernel has left the device unusable. One that never opened is no kernel's fault.
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Cpu(_) => Ok(()),
            #[cfg(feature = "cuda")]
            Self::Gpu(gpu) => gpu.executor().map_or(Ok(()), spmv_gpu::Executor::synchronize),
        }
    }

    pub(crate) fn limits(&self) -> Result<Limits> {
        match self {
            Self::Cpu(cpu) => cpu.limits(),
            #[cfg(feature = "cuda")]
            Self::Gpu(gpu) => gpu.limits(),
        }
    }
}

/// Bytes a second in the fastest of a few passes: a ceiling, so disturbed passes do not count.
fn read_bandwidth(mut pass: impl FnMut() -> Result<(usize, Duration)>) -> Result<f64> {
    (0..5)
        .try_fold(0.0, |best: f64, _| pass().map(|(bytes, time)| best.max(bytes as f64 / time.as_secs_f64())))
}
