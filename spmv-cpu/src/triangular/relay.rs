//! Runs tasks that need earlier ones, on however many threads turn up.
//!
//! Threads take the tasks in order, so whatever one waits for has been begun by a thread that is running. No input,
//! and no lack of helpers, can therefore hang it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::Executor;
use crate::executor::{Apart, spin_until};

/// Which of the tasks just before it a task needs: bit 0 is the last. It waits for all that are earlier than those.
pub(super) type Needs = u128;

pub(super) struct Relay {
    needs: Vec<Needs>,
    /// For each task, the last lap in which it was finished.
    finished: Vec<AtomicU32>,
    lap: u32,
    /// The most threads that can be kept busy.
    runners: usize,
}

impl Relay {
    pub(super) fn new(needs: Vec<Needs>, runners: usize) -> Self {
        Self { finished: needs.iter().map(|_| AtomicU32::new(0)).collect(), needs, lap: 0, runners }
    }

    /// Calls `work` on the number of each task, after it has returned for those that this one needs.
    pub(super) fn run(&mut self, executor: &Executor, work: &(dyn Fn(usize) + Sync)) {
        if self.runners == 1 {
            return (0..self.needs.len()).for_each(work);
        }
        self.lap = self.lap.wrapping_add(1);
        let (next, Self { needs, finished, lap, .. }) = (Apart(AtomicUsize::new(0)), &*self);
        let wait_for = |task: usize| while !spin_until(|| finished[task].load(Acquire) == *lap) {};
        executor.for_each(&mut vec![(); self.runners], |()| {
            let mut seen: usize = 0;
            loop {
                let task: usize = next.0.fetch_add(1, Relaxed);
                let Some(&(mut recent)) = needs.get(task) else { return };
                let _finish: Finish<'_> = Finish(&finished[task], *lap);
                let earlier: usize = task.saturating_sub(Needs::BITS as usize);
                (seen..earlier).for_each(wait_for);
                seen = earlier;
                while recent != 0 {
                    wait_for(task - 1 - recent.trailing_zeros() as usize);
                    recent &= recent - 1;
                }
                work(task);
            }
        });
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.needs) + size_of_val(&*self.finished)
    }
}

/// Marks a task as finished even if it panics, which would otherwise leave the other threads waiting.
struct Finish<'a>(&'a AtomicU32, u32);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.store(self.1, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_starts_after_those_that_it_needs() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
        let executor = Executor::from_pool(pool.into());
        let needed = |task: usize| task.checked_sub(1 + task * 7 % 200);
        let mask = |task: usize| needed(task).and_then(|it| Needs::checked_shl(1, (task - 1 - it) as u32));
        let mut relay = Relay::new((0..2000).map(|task| mask(task).unwrap_or(0)).collect(), 5);
        let runs: Vec<AtomicUsize> = (0..2000).map(|_| AtomicUsize::new(0)).collect();
        for lap in 1..=20 {
            relay.run(&executor, &|task| {
                assert!(needed(task).is_none_or(|it| runs[it].load(Relaxed) == lap));
                if task % 50 == 0 {
                    std::thread::yield_now();
                }
                assert_eq!(runs[task].fetch_add(1, Relaxed), lap - 1);
            });
        }
    }
}
