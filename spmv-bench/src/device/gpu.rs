//! The first GPU, opened when a case first needs it.

use std::cell::OnceCell;
use std::time::Duration;

use spmv_core::{Error, Result};
use spmv_gpu::{Executor, Probe};

use super::read_bandwidth;
use crate::results::Limits;

#[derive(Default)]
pub(crate) struct Gpu {
    // Before the executor, whose context it is in.
    probe: OnceCell<Probe>,
    executor: OnceCell<Result<Executor, String>>,
    limits: OnceCell<Limits>,
}

impl Gpu {
    pub(crate) fn executor(&self) -> Result<&Executor> {
        let opened = self.executor.get_or_init(|| Executor::open(0).map_err(|error| error.to_string()));
        opened.as_ref().map_err(|reason| Error::Unavailable(reason.clone()))
    }

    pub(crate) fn probe(&self) -> Result<&Probe> {
        match self.probe.get() {
            Some(probe) => Ok(probe),
            None => Probe::new(self.executor()?).map(|probe| self.probe.get_or_init(|| probe)),
        }
    }

    pub(super) fn limits(&self) -> Result<Limits> {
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
}
