//! A worker's own end of the exchange.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{panic, process, thread};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{MARKER, Message};

/// Steps of one kernel are reported no more often than this, because the supervisor takes a core to listen.
const HEARTBEAT: Duration = Duration::from_millis(500);

static IS_BUSY: AtomicBool = AtomicBool::new(false);

/// The orders on standard input. Each must get a [`reply`].
pub(crate) struct Orders(Receiver<String>);

impl Orders {
    /// From here on, a panic becomes this process's last words.
    pub(crate) fn await_them() -> Self {
        panic::set_hook(Box::new(|panic| die(&panic.to_string().replace('\n', " "))));
        let (sender, receiver) = mpsc::channel::<String>();
        thread::spawn(move || {
            let _ = io::stdin().lock().lines().map_while(Result::ok).try_for_each(|order| sender.send(order));
            // Orders that end in the middle of one mean a killed supervisor, which this process must not outlive.
            if IS_BUSY.load(Ordering::SeqCst) {
                process::exit(1);
            }
        });
        Self(receiver)
    }

    pub(crate) fn next<O: DeserializeOwned>(&self) -> Result<Option<O>> {
        let Ok(line) = self.0.recv() else { return Ok(None) };
        IS_BUSY.store(true, Ordering::SeqCst);
        Ok(Some(serde_json::from_str(&line)?))
    }
}

pub(crate) fn reply(reply: impl Serialize) {
    IS_BUSY.store(false, Ordering::SeqCst);
    send(&Message::Reply(reply));
}

fn send(message: &Message<impl Serialize>) {
    let sent = serde_json::to_string(message).map(|json| writeln!(io::stdout(), "{MARKER}{json}"));
    if !matches!(sent, Ok(Ok(()))) {
        process::exit(1);
    }
}

/// Ends the process, which can do no more work.
pub(crate) fn die(cause: &str) -> ! {
    send(&Message::<()>::Dying(cause.to_owned()));
    process::exit(1)
}

/// Tells the supervisor which kernel is at work, so that a crash or a hang falls on that kernel alone.
pub(crate) struct StepReporter {
    barred: BTreeMap<String, String>,
    /// The kernel that was last reported, and when.
    last: RefCell<(Option<String>, Instant)>,
}

impl StepReporter {
    /// `barred` has the kernels that ended earlier attempts, and how.
    pub(crate) fn new(barred: BTreeMap<String, String>) -> Self {
        Self { barred, last: RefCell::new((None, Instant::now())) }
    }

    /// Notes that a step is about to start, of one kernel or of none.
    pub(crate) fn attend(&self, kernel: Option<&str>) {
        let mut last = self.last.borrow_mut();
        if last.0.as_deref() != kernel || last.1.elapsed() > HEARTBEAT {
            *last = (kernel.map(str::to_owned), Instant::now());
            send(&Message::<()>::Step(last.0.clone()));
        }
    }

    /// How this kernel ended an earlier attempt at the case, if it did.
    pub(crate) fn earlier_end(&self, kernel: &str) -> Option<&str> {
        self.barred.get(kernel).map(String::as_str)
    }
}
