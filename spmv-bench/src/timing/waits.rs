//! How long the threads of this process and its plugins' hosts waited while another program had their cores, as Linux counts it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

/// An attempt is disturbed if a thread waits for its core for a greater share of it.
const MOST_WAIT: f64 = 0.1;
/// It gives a short burst of other work time to end.
pub(crate) const PAUSE: Duration = Duration::from_millis(100);
/// A shorter lap counts as this long, since merely waking a thread would be most of it.
const SHORTEST_LAP: Duration = Duration::from_millis(10);

static HOSTS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// One thread's nanoseconds, so far or in one lap.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Thread {
    /// The id of its process, if that is a host.
    process: u32,
    /// The one that it last ran on.
    core: usize,
    ran: u64,
    /// Ready to run, but without a core.
    waited: u64,
}

pub(crate) struct Waits {
    threads: HashMap<u32, Thread>,
    /// The nanoseconds that each host has run, on threads that have since ended too.
    hosts: HashMap<u32, u64>,
    since: Instant,
}

impl Waits {
    pub(crate) fn start() -> Self {
        let hosts: HashMap<u32, u64> = hosts().iter().map(|&host| (host, processor_time(host))).collect();
        let folders = hosts.keys().map(u32::to_string).chain(["self".into()]);
        let tasks =
            folders.flat_map(|folder| fs::read_dir(format!("/proc/{folder}/task"))).flatten().flatten();
        let threads = tasks
            .filter_map(|task| Some((task.file_name().to_str()?.parse().ok()?, Thread::read(&task.path())?)));
        Self { threads: threads.collect(), hosts, since: Instant::now() }
    }

    /// From now on, the threads of the process `host` count as our own.
    #[cfg(target_os = "linux")]
    pub(crate) fn watch(host: u32) {
        hosts().push(host);
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn forget(host: u32) {
        hosts().retain(|&known| known != host);
    }

    /// Whether this system tells how long threads wait.
    pub(crate) fn are_told() -> bool {
        !Self::start().threads.is_empty()
    }

    /// Why a case is disturbed, if a thread of `kernel` lost the share `waited` of each attempt.
    pub(crate) fn reason(kernel: &str, waited: f64) -> String {
        format!(
            "another program kept a core busy: a thread of {kernel} waited for {:.0} % of its time, and repeating did not help",
            100.0 * waited
        )
    }

    /// The share of the time since the last lap that the worst-off thread lost to other programs. It is 0 on a
    /// system that does not tell.
    pub(crate) fn lap(&mut self) -> f64 {
        let elapsed: f64 = self.since.elapsed().max(SHORTEST_LAP).as_nanos() as f64;
        let before: Self = std::mem::replace(self, Self::start());
        let lap = |(&id, now): (&u32, &Thread)| {
            let then: Thread = before.threads.get(&id).copied().unwrap_or_default();
            // The first thread only hands out the work, so its own waits are in no kernel's time.
            let waited: u64 = if id == process::id() { 0 } else { now.waited.saturating_sub(then.waited) };
            Thread { ran: now.ran.saturating_sub(then.ran), waited, ..*now }
        };
        let threads: Vec<Thread> = self.threads.iter().map(lap).collect();
        // A plugin that starts threads in each call may wait for those, which are gone by now.
        let of_ended = |(host, now): (&u32, &u64)| {
            let lasting: u64 = threads.iter().filter(|own| own.process == *host).map(|own| own.ran).sum();
            now.saturating_sub(before.hosts.get(host).unwrap_or(&0) + lasting)
        };
        let ended: u64 = self.hosts.iter().map(of_ended).sum();
        (longest_foreign_wait(&threads).saturating_sub(ended) as f64 / elapsed).min(1.0)
    }
}

fn hosts() -> MutexGuard<'static, Vec<u32>> {
    HOSTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// In nanoseconds.
#[cfg(target_os = "linux")]
fn processor_time(process: u32) -> u64 {
    let (mut clock, mut time): (libc::clockid_t, libc::timespec) =
        (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each writes only to the place that it is given.
    unsafe {
        if libc::clock_getcpuclockid(process as libc::pid_t, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
    }
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[cfg(not(target_os = "linux"))]
fn processor_time(_: u32) -> u64 {
    0
}

/// What `work` gave in the first of its attempts in which every thread had its core, with a pause after any other. If
/// there is none, that of the last, and how much of it a thread waited. `lap` is as [`Waits::lap`].
pub(crate) fn undisturbed<V, E>(
    (attempts, pause): (usize, Duration),
    lap: &mut dyn FnMut() -> f64,
    mut work: impl FnMut() -> Result<V, E>,
) -> Result<(V, Option<f64>), E> {
    lap();
    let (value, waited): (V, Option<f64>) = (work()?, Some(lap()).filter(|&waited| waited > MOST_WAIT));
    if waited.is_none() || attempts == 1 {
        return Ok((value, waited));
    }
    drop(value);
    thread::sleep(pause);
    undisturbed((attempts - 1, pause), lap, work)
}

impl Thread {
    fn read(task: &Path) -> Option<Self> {
        let text = |name: &str| fs::read_to_string(task.join(name)).ok();
        let process: u32 = task.ancestors().nth(2)?.file_name()?.to_str()?.parse().unwrap_or_default();
        Some(Self { process, ..Self::parse(&text("schedstat")?, &text("stat")?)? })
    }

    fn parse(schedstat: &str, stat: &str) -> Option<Self> {
        /// Among the fields after the thread's name, which can hold any character.
        const CORE_FIELD: usize = 36;
        let mut times = schedstat.split_whitespace().map(|field| field.parse().ok());
        let core: usize = stat.rsplit_once(')')?.1.split_whitespace().nth(CORE_FIELD)?.parse().ok()?;
        Some(Self { process: 0, core, ran: times.next()??, waited: times.next()?? })
    }
}

/// The pool's, the team's and MKL's threads share cores, and may wait for each other. Only the rest is foreign.
fn longest_foreign_wait(threads: &[Thread]) -> u64 {
    let mut ran_on: HashMap<usize, u64> = HashMap::new();
    threads.iter().for_each(|thread| *ran_on.entry(thread.core).or_default() += thread.ran);
    threads
        .iter()
        .map(|thread| thread.waited.saturating_sub(ran_on[&thread.core] - thread.ran))
        .max()
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_waits_that_our_own_threads_cannot_explain_count() {
        let thread = |core, ran, waited| Thread { process: 0, core, ran, waited };
        assert_eq!(longest_foreign_wait(&[thread(0, 100, 0), thread(1, 90, 10), thread(1, 10, 90)]), 0);
        assert_eq!(longest_foreign_wait(&[thread(0, 100, 0), thread(1, 45, 55), thread(1, 5, 20)]), 50);
    }

    #[test]
    fn a_name_with_brackets_and_blanks_shifts_no_field() {
        let stat = format!("7 (a) b) R {}5 0 0", "1 ".repeat(35));
        assert_eq!(
            Thread::parse("300 40 2\n", &stat),
            Some(Thread { process: 0, core: 5, ran: 300, waited: 40 })
        );
    }
}
