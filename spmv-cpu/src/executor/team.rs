//! Helper threads that stay awake between the calls of a solver's loop, as OpenMP's do. Rayon's fall asleep within
//! microseconds, and waking them can take longer than a product.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};
use std::{io, thread};

use core_affinity::CoreId;

use super::board::{Apart, Board, Work, spin_until};
use super::topology;

/// How long a helper waits for the next call before it sleeps.
const LINGER: Duration = Duration::from_micros(200);

/// Whoever borrows it mutably is its leader, the member 0.
#[derive(Debug)]
pub(super) struct Team {
    shared: Arc<Shared>,
    helpers: Vec<thread::Thread>,
}

#[derive(Debug, Default)]
struct Shared {
    board: Board,
    sleepers: Apart<AtomicUsize>,
    is_dismissed: AtomicBool,
}

impl Team {
    /// Its helpers start when a call first needs them, on any of the process's cores.
    pub(super) fn unpinned(most_members: usize) -> Self {
        let shared: Shared = Shared { board: Board::new(most_members), ..Shared::default() };
        Self { shared: Arc::new(shared), helpers: Vec::new() }
    }

    /// With a helper on each of `cores` but the first, which is the leader's.
    pub(super) fn pinned(cores: &[CoreId]) -> io::Result<Self> {
        let mut team: Self = Self::unpinned(cores.len());
        cores.iter().skip(1).try_for_each(|&core| team.start_helper(Some(core))).map(|()| team)
    }

    fn start_helper(&mut self, core: Option<CoreId>) -> io::Result<()> {
        let (shared, member): (Arc<Shared>, usize) = (self.shared.clone(), self.helpers.len() + 1);
        let helper = thread::Builder::new().name(format!("spmv-helper-{member}")).spawn(move || {
            match core {
                Some(core) => _ = core_affinity::set_for_current(core),
                None => topology::unpin(),
            }
            shared.serve(member);
        })?;
        self.helpers.push(helper.thread().clone());
        Ok(())
    }

    /// Calls `work` once for each number below `count`, on at most `threads` threads with this one.
    pub(super) fn share(&mut self, threads: usize, count: usize, work: Work<'_>) {
        let wanted: usize = threads.min(self.shared.board.most_members()) - 1;
        // If the system has no thread to spare, fewer do the work.
        while self.helpers.len() < wanted && self.start_helper(None).is_ok() {}
        let helpers: &[thread::Thread] = &self.helpers[..wanted.min(self.helpers.len())];
        let wake = || {
            if self.shared.sleepers.0.load(SeqCst) > 0 {
                helpers.iter().for_each(thread::Thread::unpark);
            }
        };
        // SAFETY: only this function leads the board, and it borrows the team mutably. Waking does not panic.
        unsafe { self.shared.board.lead((0, helpers.len() + 1), count, work, wake) }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.shared.is_dismissed.store(true, SeqCst);
        self.helpers.iter().for_each(thread::Thread::unpark);
    }
}

impl Shared {
    fn serve(&self, member: usize) {
        let (mut seen, mut idle_since): (u64, Option<Instant>) = (0, None);
        while !self.is_dismissed.load(SeqCst) {
            if spin_until(|| self.board.stamp() != seen) {
                seen = self.board.stamp();
                if self.board.help(member, seen) {
                    idle_since = None;
                    continue;
                }
            }
            if idle_since.take_if(|since| since.elapsed() > LINGER).is_some() {
                // The leader posts before it counts sleepers, so either it wakes this thread or the look sees news.
                self.sleepers.0.fetch_add(1, SeqCst);
                if self.board.stamp() == seen {
                    thread::park();
                }
                self.sleepers.0.fetch_sub(1, SeqCst);
            } else {
                idle_since.get_or_insert_with(Instant::now);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hint::spin_loop;
    use std::panic::{self, AssertUnwindSafe};
    use std::sync::Barrier;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn each_item_is_done_once_and_before_the_call_returns() {
        // With more threads than most test machines have cores, so that they are stopped at all points.
        let mut team = Team::unpinned(5);
        for call in 0..20_000 {
            let visits: Vec<AtomicUsize> = (0..call % 23).map(|_| AtomicUsize::new(0)).collect();
            team.share(1 + call % 7, visits.len(), &|item| {
                (0..item * 20).for_each(|_| spin_loop());
                visits[item].fetch_add(1, Relaxed);
            });
            assert!(visits.iter().all(|visits| visits.load(Relaxed) == 1));
        }
        assert_eq!(team.helpers.len(), 4);
    }

    #[test]
    fn a_late_helper_takes_nothing_from_a_call_that_is_over() {
        let (board, visits) = (Board::new(2), AtomicUsize::new(0));
        let visit: Work<'_> = &|_| _ = visits.fetch_add(1, Relaxed);
        // SAFETY: no other thread has the board.
        unsafe { board.lead((0, 1), 4, visit, || ()) };
        let late: u64 = board.stamp();
        // SAFETY: as before. A panic would only end the test.
        unsafe { board.lead((0, 2), 2, visit, || _ = board.help(1, late)) };
        assert_eq!(visits.into_inner(), 6);
    }

    #[test]
    fn sleeping_helpers_wake_and_a_panic_reaches_the_leader() {
        let (mut team, all_there) = (Team::unpinned(3), Barrier::new(3));
        team.share(3, 0, &|_| ());
        while team.shared.sleepers.0.load(SeqCst) < 2 {
            thread::sleep(LINGER);
        }
        let fail_on_a_helper = |item: usize| {
            all_there.wait();
            assert!(item != 2);
        };
        assert!(panic::catch_unwind(AssertUnwindSafe(|| team.share(3, 3, &fail_on_a_helper))).is_err());
        team.share(3, 3, &|_| _ = all_there.wait());
    }
}
