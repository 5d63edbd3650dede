//! The devices that cases run on. A workload is written once, over a [`Driver`].

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
mod place;

use std::any::Any;
use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::time::Duration;

pub(crate) use cpu::{Cpu, MKL_SPIN, all_cores};
pub(crate) use place::{CPU, GPU, Place};
use spmv_core::backend::{Element, Memory};
use spmv_core::product::Problem;
use spmv_core::{Backend, CsrView, Dense, DenseShape, KernelInfo, Plan, Result, Scalar};
use spmv_cpu::Executor;
use spmv_report::records::{Limits, Machine};

use crate::timing::Waits;

pub(crate) enum Device {
    Cpu(Cpu),
    #[cfg(feature = "cuda")]
    Gpu(gpu::Gpu),
}

/// Evaluates an expression with a [`Device`]'s own [`Driver`].
macro_rules! with_driver {
    ($device:expr, |$driver:ident| $body:expr) => {
        match $device {
            $crate::device::Device::Cpu($driver) => $body,
            #[cfg(feature = "cuda")]
            $crate::device::Device::Gpu($driver) => $body,
        }
    };
}
pub(crate) use with_driver;

pub(crate) type Slice<D, E> = <<D as Driver>::Backend as Memory>::Slice<E>;
pub(crate) type CsrOn<'a, D, T> = <<D as Driver>::Backend as Memory>::CsrHandle<'a, T>;
pub(crate) type Flush<'a> = Box<dyn Fn() -> Result<()> + Sync + 'a>;

/// What a benchmark needs of a device besides its [`Backend`]. The CPU copies nothing.
pub(crate) trait Driver {
    type Backend: Backend;
    /// The host's elements, where kernels can read them.
    type Shared<'a, E: Element>: Deref<Target = Slice<Self, E>> + Sync;
    type Output<T: Scalar>: Output<Self, T>;

    fn executor(&self) -> Result<&Self::Backend>;

    /// Runs `work`, which uses `kernel`, where a program would make its calls. If it `is_timed`, it first waits until
    /// the device is free.
    fn run<R: Send>(&self, kernel: &KernelInfo, is_timed: bool, work: impl FnOnce() -> R + Send) -> R;

    /// Waits until no other library's threads are spinning.
    fn wait_for_rivals(&self) {}

    /// What empties the caches, from inside [`run`](Self::run).
    fn cache_flush(&self) -> Result<Flush<'_>>;

    /// As measured in this run.
    fn limits(&self) -> Result<Limits>;

    /// Adds its hardware and its libraries' versions.
    fn describe(&self, machine: &mut Machine);

    /// Fails if this machine lacks what `kernel` needs.
    fn require(&self, _kernel: &KernelInfo) -> Result<()> {
        Ok(())
    }

    fn share<'a, E: Element>(&self, elements: &'a [E]) -> Result<Self::Shared<'a, E>>;

    fn share_matrix<'a, T: Scalar>(&self, matrix: CsrView<'a, T>) -> Result<CsrOn<'a, Self, T>>;

    /// Another handle on the same arrays.
    fn lend<'a, T: Scalar>(matrix: &'a CsrOn<'_, Self, T>) -> CsrOn<'a, Self, T>;

    fn part<E: Element>(elements: &Slice<Self, E>, range: Range<usize>) -> &Slice<Self, E>;

    fn to_host<'a, E: Element>(&self, elements: &'a Slice<Self, E>) -> Result<Cow<'a, [E]>>;

    fn output<T: Scalar>(&self, on_host: Dense<T>) -> Result<Self::Output<T>>;

    /// One product with X and Y in the caller's order, whatever order the plan works in.
    fn apply_in_caller_order<T: Scalar>(
        _executor: &Self::Backend,
        plan: &Plan<'_, Self::Backend, T, Problem>,
        (alpha, x, x_shape): Operand<T, &Slice<Self, T>>,
        (beta, y, y_shape): Operand<T, &mut Slice<Self, T>>,
    ) -> Result<()> {
        plan.apply(alpha, Self::Backend::view(x, x_shape)?, beta, Self::Backend::view_mut(y, y_shape)?)
    }
}

/// A factor, and a dense matrix.
pub(crate) type Operand<T, S> = (T, S, DenseShape);

/// A dense matrix that kernels write, and that the host checks.
pub(crate) trait Output<D: Driver + ?Sized, T: Scalar>: Send {
    fn on_device(&mut self) -> &mut Slice<D, T>;

    /// Has `fill` give it its content. Unless that `is_read`, NaN will do instead.
    fn reset(&mut self, is_read: bool, fill: impl FnOnce(&mut Dense<T>)) -> Result<()>;

    fn on_host(&mut self) -> Result<&Dense<T>>;

    /// How long a copy to the host's pageable memory took, if there was one.
    fn download_time(&self) -> Option<Duration> {
        None
    }
}

impl Device {
    pub(crate) fn open(place: Place) -> anyhow::Result<Self> {
        Ok(match place {
            Place::Cpu { threads, isa } => Self::Cpu(Cpu::new(Executor::pinned(threads)?.with_isa(isa)?)),
            Place::Gpu => cfg_select! {
                feature = "cuda" => Self::Gpu(gpu::Gpu::default()),
                _ => anyhow::bail!("this build has no GPU kernels"),
            },
        })
    }

    pub(crate) fn place(&self) -> Place {
        self.as_cpu().map_or(Place::Gpu, Cpu::place)
    }

    pub(crate) fn as_cpu(&self) -> Option<&Cpu> {
        with_driver!(self, |driver| (driver as &dyn Any).downcast_ref())
    }

    /// Gives the share of the time since its last call that a thread waited for its core. A GPU's times are its own,
    /// whatever the host's threads wait for.
    pub(crate) fn waits(&self) -> impl FnMut() -> f64 + use<> {
        let mut waits: Option<Waits> = self.as_cpu().map(|_| Waits::start());
        move || waits.as_mut().map_or(0.0, Waits::lap)
    }

    /// Fails if a kernel has left the device unusable. One that never opened is no kernel's fault.
    pub(crate) fn check(&self) -> Result<()> {
        with_driver!(self, |driver| driver.executor().map_or(Ok(()), Backend::synchronize))
    }
}

/// Bytes a second in the fastest of a few passes: a ceiling, so disturbed passes do not count.
fn read_bandwidth(mut pass: impl FnMut() -> Result<(usize, Duration)>) -> Result<f64> {
    (0..5)
        .try_fold(0.0, |best: f64, _| pass().map(|(bytes, time)| best.max(bytes as f64 / time.as_secs_f64())))
}
