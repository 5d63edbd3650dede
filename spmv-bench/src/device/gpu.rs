//! The first GPU, opened when a case first needs it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::time::Duration;

use spmv_core::backend::Element;
use spmv_core::{CsrView, Dense, Error, KernelInfo, Result, Scalar, VectorOrder};
use spmv_gpu::product::Plan;
use spmv_gpu::{DeviceBuffer, DeviceCsr, DeviceSlice, DeviceView, DeviceViewMut, Executor, PageLock, Probe};
use spmv_report::records::{Limits, Machine};

use super::{Driver, Flush, Operand, Output, read_bandwidth};
use crate::timing::timed;

/// All ones is a NaN in any precision, which shows an element that is read too early or never written. Making it on
/// the device is far quicker than copying it from the host.
const NAN_BYTE: u8 = 0xff;
/// A smaller output is copied too quickly to repay locking it.
const LEAST_BYTES_TO_LOCK: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Gpu {
    executor: OnceCell<Result<Executor, String>>,
    probe: OnceCell<Probe>,
    limits: OnceCell<Limits>,
}

impl Gpu {
    fn probe(&self) -> Result<&Probe> {
        match self.probe.get() {
            Some(probe) => Ok(probe),
            None => Probe::new(self.executor()?).map(|probe| self.probe.get_or_init(|| probe)),
        }
    }
}

impl Driver for Gpu {
    type Backend = Executor;
    type Shared<'a, E: Element> = DeviceBuffer<E>;
    type Output<T: Scalar> = Mirrored<T>;

    fn executor(&self) -> Result<&Executor> {
        let opened = self.executor.get_or_init(|| Executor::open(0).map_err(|error| error.to_string()));
        opened.as_ref().map_err(|reason| Error::Unavailable(reason.clone()))
    }

    fn run<R: Send>(&self, _: &KernelInfo, _: bool, work: impl FnOnce() -> R + Send) -> R {
        work()
    }

    fn cache_flush(&self) -> Result<Flush<'_>> {
        let probe: &Probe = self.probe()?;
        Ok(Box::new(move || probe.read_memory().map(drop)))
    }

    fn limits(&self) -> Result<Limits> {
        const READS: usize = 8;
        const LAUNCHES: u32 = 1000;
        if let Some(limits) = self.limits.get() {
            return Ok(*limits);
        }
        let (executor, probe) = (self.executor()?, self.probe()?);
        let read_bandwidth = read_bandwidth(|| {
            let mut bytes = 0;
            let time = executor
                .time(|| (0..READS).try_for_each(|_| probe.read_memory().map(|read| bytes += read)))?;
            Ok((bytes, time))
        })?;
        let launches = || executor.time(|| (0..LAUNCHES).try_for_each(|_| probe.launch_nothing()));
        let launch: Duration = launches()?.min(launches()?) / LAUNCHES;
        let limits = Limits {
            read_bandwidth,
            cache_bytes: Some(probe.cache_bytes()),
            launch_ns: Some(launch.as_nanos() as f64),
        };
        Ok(*self.limits.get_or_init(|| limits))
    }

    fn describe(&self, machine: &mut Machine) {
        if let Ok(executor) = self.executor() {
            (machine.gpu, machine.cuda_driver) =
                (executor.device_name().ok(), executor.driver_version().ok());
            machine.rivals.extend(executor.cusparse_version().map(|version| ("cusparse".into(), version)));
        }
    }

    fn require(&self, kernel: &KernelInfo) -> Result<()> {
        spmv_gpu::product::require_library(kernel, self.executor()?)
    }

    fn share<'a, E: Element>(&self, elements: &'a [E]) -> Result<Self::Shared<'a, E>> {
        self.executor()?.upload(elements)
    }

    fn share_matrix<'a, T: Scalar>(&self, matrix: CsrView<'a, T>) -> Result<DeviceCsr<'a, T>> {
        DeviceCsr::upload(self.executor()?, matrix)
    }

    fn lend<'a, T: Scalar>(matrix: &'a DeviceCsr<'_, T>) -> DeviceCsr<'a, T> {
        matrix.into()
    }

    fn part<E: Element>(elements: &DeviceSlice<E>, range: Range<usize>) -> &DeviceSlice<E> {
        &elements[range]
    }

    fn to_host<'a, E: Element>(&self, elements: &'a DeviceSlice<E>) -> Result<Cow<'a, [E]>> {
        self.executor()?.to_vec(elements).map(Cow::Owned)
    }

    fn output<T: Scalar>(&self, on_host: Dense<T>) -> Result<Mirrored<T>> {
        let executor: Executor = self.executor()?.clone();
        let on_device: DeviceBuffer<T> = executor.filled(on_host.as_slice().len(), NAN_BYTE)?;
        Ok(Mirrored { lock: None, on_host, on_device, executor, download_time: None })
    }

    /// Permutes and restores through the plan's own permutation, and waits for the stream.
    fn apply_in_caller_order<T: Scalar>(
        executor: &Executor,
        plan: &Plan<'_, T>,
        (alpha, x, x_shape): Operand<T, &DeviceSlice<T>>,
        (beta, y, y_shape): Operand<T, &mut DeviceSlice<T>>,
    ) -> Result<()> {
        let (x, y) = (DeviceView::new(x, x_shape)?, DeviceViewMut::new(y, y_shape)?);
        let Some(permutation) = plan.permutation() else {
            return plan.apply(alpha, x, beta, y).and_then(|()| executor.synchronize());
        };
        let sorted = |vector: DeviceView<'_, T>| {
            let mut sorted: DeviceBuffer<T> = executor.filled(vector.shape().rows(), NAN_BYTE)?;
            permutation.permute(vector, &mut sorted).map(|()| sorted)
        };
        if plan.info().order() == VectorOrder::Permuted {
            let mut sorted_y: DeviceBuffer<T> = sorted(DeviceView::new(y.as_slice(), y_shape)?)?;
            plan.apply(alpha, &sorted(x)?, beta, &mut sorted_y)?;
            permutation.restore(&sorted_y, y)?;
        } else {
            plan.apply(alpha, &sorted(x)?, beta, y)?;
        }
        executor.synchronize()
    }
}

/// A matrix on the device, and the host's room for a copy.
pub(crate) struct Mirrored<T: Scalar> {
    // First, so that it is dropped before the memory that it locks.
    lock: Option<PageLock>,
    on_host: Dense<T>,
    on_device: DeviceBuffer<T>,
    executor: Executor,
    download_time: Option<Duration>,
}

impl<T: Scalar> Output<Gpu, T> for Mirrored<T> {
    fn on_device(&mut self) -> &mut DeviceSlice<T> {
        &mut self.on_device
    }

    fn reset(&mut self, is_read: bool, fill: impl FnOnce(&mut Dense<T>)) -> Result<()> {
        if !is_read {
            return self.executor.fill(&mut self.on_device, NAN_BYTE);
        }
        fill(&mut self.on_host);
        self.executor.upload_to(self.on_host.as_slice(), &mut self.on_device)
    }

    /// Only a copy to pageable memory is timed. A large matrix is then locked, for the other kernels' checks.
    fn on_host(&mut self) -> Result<&Dense<T>> {
        let on_host: &mut [T] = self.on_host.as_mut_slice();
        let ((), time): ((), Duration) = timed(|| self.executor.download(&self.on_device, on_host))?;
        if self.lock.is_none() {
            self.download_time = Some(time);
            if size_of_val(on_host) >= LEAST_BYTES_TO_LOCK {
                // SAFETY: `self` owns the memory, which `reset` only writes to, and drops the lock first.
                self.lock = unsafe { PageLock::new(&self.executor, on_host) };
            }
        }
        Ok(&self.on_host)
    }

    fn download_time(&self) -> Option<Duration> {
        self.download_time
    }
}
