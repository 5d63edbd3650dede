//! The times of the phases of one call, where they are asked for.

use std::time::Duration;

use spmv_core::Result;

use crate::Executor;
use crate::device::Mark;

pub(super) struct Laps {
    /// The start, and the end of each phase. `None` while it is off.
    marks: Option<Vec<(&'static str, Mark)>>,
    executor: Executor,
}

impl Laps {
    pub(super) fn new(executor: &Executor) -> Self {
        Self { marks: None, executor: executor.clone() }
    }

    pub(super) fn switch_on(&mut self) {
        self.marks = Some(Vec::new());
    }

    pub(super) fn restart(&mut self) -> Result<&mut Self> {
        self.marks.iter_mut().for_each(Vec::clear);
        self.end("").map(|()| self)
    }

    /// Notes that all the work of the phase `name` is on the stream.
    pub(super) fn end(&mut self, name: &'static str) -> Result<()> {
        if let Some(marks) = &mut self.marks {
            marks.push((name, self.executor.mark()?));
        }
        Ok(())
    }

    pub(super) fn switch_off(&mut self) -> Result<Vec<(&'static str, Duration)>> {
        let marks: Vec<(&'static str, Mark)> = self.marks.take().unwrap_or_default();
        marks.windows(2).map(|pair| Ok((pair[1].0, self.executor.between(&pair[0].1, &pair[1].1)?))).collect()
    }
}
