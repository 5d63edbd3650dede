//! The times of the phases of one call, where they are asked for.

use std::time::Duration;

use crate::{Backend, Result};

/// A device's marks between the phases of a call.
pub struct Laps<B: Backend> {
    /// The start, and the end of each phase. `None` while it is off.
    marks: Option<Vec<(&'static str, B::Mark)>>,
    executor: B,
}

impl<B: Backend> Laps<B> {
    pub(super) fn new(executor: &B) -> Self {
        Self { marks: None, executor: executor.clone() }
    }

    pub(super) fn switch_on(&mut self) {
        self.marks = Some(Vec::new());
    }

    pub(super) fn restart(&mut self) -> Result<&mut Self> {
        self.marks.iter_mut().for_each(Vec::clear);
        self.end("").map(|()| self)
    }

    /// Notes that the device has been given all the work of the phase `name`.
    pub fn end(&mut self, name: &'static str) -> Result<()> {
        if let Some(marks) = &mut self.marks {
            marks.push((name, self.executor.mark()?));
        }
        Ok(())
    }

    pub(super) fn switch_off(&mut self) -> Result<Vec<(&'static str, Duration)>> {
        let marks: Vec<(&'static str, B::Mark)> = self.marks.take().unwrap_or_default();
        marks.windows(2).map(|pair| Ok((pair[1].0, self.executor.between(&pair[0].1, &pair[1].1)?))).collect()
    }
}
