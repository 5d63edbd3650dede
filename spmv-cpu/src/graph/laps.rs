//! The times of the phases of one call.

use std::mem;
use std::time::{Duration, Instant};

pub(super) struct Laps {
    times: Vec<(&'static str, Duration)>,
    last: Instant,
}

impl Laps {
    pub(super) fn new() -> Self {
        Self { times: Vec::new(), last: Instant::now() }
    }

    pub(super) fn restart(&mut self) -> &mut Self {
        self.times.clear();
        self.last = Instant::now();
        self
    }

    /// Notes that the phase `name` has just ended.
    pub(super) fn end(&mut self, name: &'static str) {
        let start: Instant = mem::replace(&mut self.last, Instant::now());
        self.times.push((name, self.last - start));
    }

    pub(super) fn times(&self) -> &[(&'static str, Duration)] {
        &self.times
    }
}
