//! A process that runs kernels, as the one that outlives it sees it. They exchange lines of JSON.

pub(crate) mod inside;
mod interrupt;
mod quiet;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

pub(crate) use interrupt::{INTERRUPTED, catch_interrupts, is_interrupted};
pub(crate) use quiet::quietly;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Opening a GPU can be slow, and is no kernel's fault.
pub(crate) const TIME_TO_START: Duration = Duration::from_secs(600);
/// Starts a message on the worker's standard output, which criterion and kernels also write to.
const MARKER: &str = "\u{1e}spmv ";
/// Time limits are counted in these, so that a suspended run loses only one.
const TICK: Duration = Duration::from_millis(250);
/// A worker gets this long to end by itself, which a profiler needs.
const LAST_WAIT: Duration = Duration::from_secs(10);
/// How much sooner than this process a worker may get a signal that is sent to both.
const SIGNAL_LEAD: Duration = Duration::from_secs(5);

/// What a worker sends. A gate reads those of other releases, so their form must stay.
#[derive(Serialize, Deserialize)]
enum Message<R> {
    /// A step starts, of this kernel or of none.
    Step(Option<String>),
    /// Its last words.
    Dying(String),
    Reply(R),
}

/// Takes what a worker prints apart from its messages.
pub(crate) trait Listener {
    fn relay_error(&self, line: &str);

    fn relay_output(&self, _line: &str) {}

    /// Called a few times a second during a wait.
    fn tick(&self) {}
}

/// How a worker ended, and which kernel was at work.
pub(crate) struct Death {
    pub(crate) kernel: Option<String>,
    pub(crate) cause: String,
}

enum Line {
    Output(String),
    Error(String),
}

pub(crate) struct Process {
    child: Child,
    lines: Receiver<Line>,
}

impl Process {
    pub(crate) fn start(command: &mut Command) -> io::Result<Self> {
        let mut child: Child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (sender, lines) = mpsc::channel::<Line>();
        relay(child.stdout.take().expect("it is piped"), sender.clone(), Line::Output);
        relay(child.stderr.take().expect("it is piped"), sender, Line::Error);
        Ok(Self { child, lines })
    }

    pub(crate) fn tell(&mut self, order: &impl Serialize) {
        if let (Some(orders), Ok(json)) = (&mut self.child.stdin, serde_json::to_string(order)) {
            // If it has died, its output ends too.
            let _ = orders.write_all((json + "\n").as_bytes());
        }
    }

    /// The next reply, unless the worker dies, one step outlasts `limit`, or the user interrupts.
    pub(crate) fn hear<R: DeserializeOwned>(
        &mut self,
        limit: Duration,
        listener: &dyn Listener,
    ) -> Result<R, Death> {
        let (mut kernel, mut silence, mut ticked): (Option<String>, Duration, Instant) =
            (None, Duration::ZERO, Instant::now());
        let cause: String = loop {
            match self.lines.recv_timeout(TICK.saturating_sub(ticked.elapsed())) {
                Ok(Line::Error(text)) => listener.relay_error(&text),
                Ok(Line::Output(text)) => {
                    match text.split_once(MARKER).map(|(_, json)| serde_json::from_str(json)) {
                        None => listener.relay_output(&text),
                        Some(Ok(Message::Step(next))) => (kernel, silence) = (next, Duration::ZERO),
                        Some(Ok(Message::Reply(reply))) => return Ok(reply),
                        Some(Ok(Message::Dying(cause))) => break cause,
                        Some(Err(error)) => break format!("garbled the results: {error}"),
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break self.cause_of_end(),
            }
            if ticked.elapsed() >= TICK {
                (silence, ticked) = (silence + TICK, Instant::now());
                listener.tick();
            }
            if is_interrupted() {
                break "interrupted".into();
            }
            // The worker reports steps only now and then.
            if silence > limit + 3 * TICK {
                break format!(
                    "hung: one step took longer than the --time-limit of {}",
                    humantime::format_duration(limit)
                );
            }
        };
        let _ = self.child.kill();
        Err(Death { kernel, cause })
    }

    fn cause_of_end(&mut self) -> String {
        // Its output closes a moment before it has a status.
        thread::sleep(TICK);
        let _ = self.child.kill();
        let Ok(status) = self.child.wait() else { return "crashed".into() };
        // Slurm signals a job's processes one by one, which is no kernel's fault.
        let start: Instant = Instant::now();
        while interrupt::has_ended(status) && !is_interrupted() && start.elapsed() < SIGNAL_LEAD {
            thread::sleep(TICK);
        }
        format!("crashed ({status})")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let start: Instant = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < LAST_WAIT {
            thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
    }
}

fn relay(stream: impl Read + Send + 'static, sender: Sender<Line>, kind: fn(String) -> Line) {
    let mut lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
    thread::spawn(move || {
        lines.try_for_each(|line| sender.send(kind(String::from_utf8_lossy(&line).into_owned()))).is_ok()
    });
}
