//! Points in a stream's work, for timing it and for ordering other streams after it.

use std::ffi::c_uint;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use cust::sys::{CUevent, CUstream};
use spmv_core::Result;

use super::context::Context;
use super::{Executor, driver};

/// `CU_EVENT_DISABLE_TIMING`, which makes an event cheaper.
const UNTIMED: c_uint = 2;

/// A point in a stream's work.
pub struct Event {
    raw: CUevent,
    _context: Arc<Context>,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}
// SAFETY: as above, and the pointer itself is never changed.
unsafe impl Sync for Event {}

impl Event {
    pub(super) fn untimed(executor: &Executor) -> Result<Self> {
        Self::new(executor, UNTIMED)
    }

    /// The executor's context is current.
    fn new(executor: &Executor, flags: c_uint) -> Result<Self> {
        let mut raw: CUevent = null_mut();
        driver::cuEventCreate(&mut raw, flags).check("create an event")?;
        Ok(Self { raw, _context: executor.0.context.clone() })
    }

    /// Moves the event to the end of the stream's work so far.
    ///
    /// # Safety
    /// The stream is live, and in the event's context.
    pub(super) unsafe fn record(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both are live.
        unsafe { driver::cuEventRecord(self.raw, stream) }.check("record an event")
    }

    /// Makes the stream's later work wait for the point where the event is now.
    ///
    /// # Safety
    /// The stream is live.
    pub(super) unsafe fn hold_back(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both are live.
        unsafe { driver::cuStreamWaitEvent(stream, self.raw, 0) }.check("order two streams")
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event and its context are live, and this is its last use.
        let _ = unsafe { driver::cuEventDestroy_v2(self.raw) };
    }
}

impl Executor {
    /// The time between two events on the stream, around whatever `work` puts on it. Waits for the second.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let _current = self.enter()?;
        let start: Event = self.mark()?;
        work()?;
        self.between(&start, &self.mark()?)
    }

    /// Puts an event on the stream.
    pub(crate) fn mark(&self) -> Result<Event> {
        let (_current, event) = (self.enter()?, Event::new(self, 0)?);
        // SAFETY: the executor keeps its stream alive.
        unsafe { event.record(self.0.context.stream) }.map(|()| event)
    }

    /// Waits for `end`.
    pub(crate) fn between(&self, start: &Event, end: &Event) -> Result<Duration> {
        let _current = self.enter()?;
        let mut milliseconds: f32 = 0.0;
        // SAFETY: both events are live.
        unsafe {
            driver::cuEventSynchronize(end.raw).check("finish the timed work")?;
            driver::cuEventElapsedTime(&mut milliseconds, start.raw, end.raw).check("read the events")?;
        }
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}
