//! The one way of timing, for every workload: interleaved rounds for ratios, criterion for each kernel's
//! own time, plots and history.

mod criterion_driver;
mod rounds;
mod steal;
mod waits;

use std::time::{Duration, Instant};

pub(crate) use criterion_driver::CriterionDriver;
pub(crate) use rounds::{Disturbance, Rounds, Turn, interleave, time_briefly};
use spmv_core::Result;
pub(crate) use steal::Steal;
pub(crate) use waits::{PAUSE, Waits, undisturbed};

/// A prepared kernel, as far as timing goes.
pub(crate) trait Timer {
    /// The time that `calls` calls take. With none, it only waits for the device to be free.
    fn time(&mut self, calls: u64) -> Result<Duration>;
}

/// The result of `work`, and its time by the host's clock.
pub(crate) fn timed<R>(work: impl FnOnce() -> Result<R>) -> Result<(R, Duration)> {
    let start: Instant = Instant::now();
    Ok((work()?, start.elapsed()))
}

/// The time of one call, in nanoseconds.
fn per_call(time: Duration, calls: u64) -> f64 {
    time.as_nanos() as f64 / calls as f64
}
