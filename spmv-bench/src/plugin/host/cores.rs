//! Puts a plugin's threads on the cores that our own kernels get, whichever runtime has started them.

use std::{fs, mem};

use libc::{cpu_set_t, pid_t};

/// The calling thread, to the system.
const THIS_THREAD: pid_t = 0;

pub(super) struct Cores {
    /// The first is the calling thread's.
    cores: Vec<usize>,
    /// The other threads, as they were last placed.
    helpers: Vec<pid_t>,
}

/// Those that the calling thread may use.
pub(in crate::plugin) fn own_cores() -> Vec<usize> {
    // SAFETY: zeros are an empty set, the call writes at most its size, and each core is within it.
    unsafe {
        let mut set: cpu_set_t = mem::zeroed();
        libc::sched_getaffinity(THIS_THREAD, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect()
    }
}

impl Cores {
    /// Confines this process, which has one thread so far. With no cores, threads are left to the system.
    pub(super) fn take(cores: Vec<usize>) -> Self {
        confine(THIS_THREAD, &cores);
        Self { cores, helpers: Vec::new() }
    }

    /// Runs the plugin's `work` on the first core, but not pinned there, because any thread that it starts would inherit
    /// the pin. Afterwards this thread is pinned, so that it never wakes on a core where a helper spins.
    pub(super) fn lend<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.place_helpers();
        confine(THIS_THREAD, &self.cores);
        let outcome: R = work();
        confine(THIS_THREAD, &self.cores[..self.cores.len().min(1)]);
        outcome
    }

    /// Gives each lasting thread a core of its own, if there are enough.
    fn place_helpers(&mut self) {
        if self.cores.len() < 2 {
            return;
        }
        let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let ids = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
        let mut helpers: Vec<pid_t> = ids.filter(|&id| id != std::process::id() as pid_t).collect();
        helpers.sort_unstable();
        if helpers != self.helpers {
            // A pool with a thread for every core is one whose caller only waits.
            let first: Option<usize> = self.cores.len().checked_sub(helpers.len()).map(|spare| spare.min(1));
            for (place, &helper) in helpers.iter().enumerate() {
                confine(helper, first.map_or(&self.cores[..], |first| &self.cores[first + place..][..1]));
            }
            self.helpers = helpers;
        }
    }
}

/// It is refused only for no cores, or for a thread that has ended.
fn confine(thread: pid_t, cores: &[usize]) {
    // SAFETY: zeros are an empty set, and each core came from such a set.
    unsafe {
        let mut set: cpu_set_t = mem::zeroed();
        cores.iter().for_each(|&core| libc::CPU_SET(core, &mut set));
        libc::sched_setaffinity(thread, size_of_val(&set), &set);
    }
}
