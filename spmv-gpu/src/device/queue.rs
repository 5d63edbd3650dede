//! Keeps one plan's calls in order on the device, whichever streams they arrive on. They share its scratch memory.

use std::cell::Cell;
use std::ffi::c_int;

use cust::sys::CUstream;
use spmv_core::{Result, Unsupported};

use super::{Event, Executor, driver};

thread_local! {
    /// The stream of the call that this thread is in, if it is not the executor's. Only our own kernels run meanwhile.
    static GUEST: Cell<Option<CUstream>> = const { Cell::new(None) };
}

/// Runs `work` with this thread's launches sent to `guest`.
fn diverted(guest: CUstream, work: impl FnOnce() -> Result<()>) -> Result<()> {
    struct Reset;

    impl Drop for Reset {
        fn drop(&mut self) {
            GUEST.set(None);
        }
    }

    GUEST.set(Some(guest));
    let _reset: Reset = Reset;
    work()
}

impl Executor {
    /// Where this crate's launches and copies go.
    pub(super) fn current_stream(&self) -> CUstream {
        GUEST.get().unwrap_or(self.0.context.stream)
    }
}

/// Where a plan's latest work is. Dropping it waits for that work.
pub struct Queue {
    /// Made at the first call on a guest stream.
    event: Option<Event>,
    /// Whether the latest work is on a guest stream, before the event. That stream may be gone by now.
    is_away: bool,
    is_divertible: bool,
    executor: Executor,
}

impl Queue {
    /// For a plan that has been prepared on the executor's stream. A divertible kernel puts all its work where
    /// [`Executor::current_stream`] says; any other knows only the executor's own.
    pub(crate) fn new(executor: &Executor, is_divertible: bool) -> Self {
        Self { event: None, is_away: false, is_divertible, executor: executor.clone() }
    }

    /// Puts the executor's stream after the plan's latest work. If that is there too, the driver is not called.
    pub(crate) fn come_home(&mut self) -> Result<()> {
        if let (true, Some(event)) = (self.is_away, &self.event) {
            let _current = self.executor.enter()?;
            // SAFETY: the executor keeps its stream alive.
            unsafe { event.hold_back(self.executor.0.context.stream) }?;
            self.is_away = false;
        }
        Ok(())
    }

    /// Puts `work` in the order of `guest`, and after the plan's latest work. The executor's context is current.
    ///
    /// # Safety
    /// `guest` is a live stream in that context.
    pub(crate) unsafe fn visit(&mut self, guest: CUstream, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let (home, mut capture): (CUstream, c_int) = (self.executor.0.context.stream, 0);
        if guest == home {
            return self.come_home().and_then(|()| work());
        }
        // SAFETY: the stream is live.
        unsafe { driver::cuStreamIsCapturing(guest, &mut capture) }.check("ask about the stream")?;
        match (capture != 0, self.is_divertible) {
            // Nothing runs now, and a graph cannot wait for events outside itself.
            (true, true) => return diverted(guest, work),
            (true, false) => {
                return Err(Unsupported::Other("can be captured only on its executor's stream".into()).into());
            }
            (false, true) => {}
            (false, false) => self.come_home()?,
        }
        let event: &Event = match &mut self.event {
            Some(event) => event,
            none => none.insert(Event::untimed(&self.executor)?),
        };
        // SAFETY: both streams are live, and in the event's context.
        unsafe {
            if self.is_divertible {
                if !self.is_away {
                    event.record(home)?;
                }
                event.hold_back(guest)?;
                self.is_away = true;
                // Even work that failed may have put something on the stream.
                diverted(guest, work).and(event.record(guest))
            } else {
                event.record(guest)?;
                event.hold_back(home)?;
                work().and(event.record(home).and_then(|()| event.hold_back(guest)))
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // A failure of the work stays on the stream for its next user to find.
        let _ = self.come_home().and_then(|()| self.executor.synchronize());
    }
}
