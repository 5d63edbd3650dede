//! Where a leader posts the items of a call, and other threads take some. The leader waits only for items that have
//! been begun, so it finishes whether anyone comes or not.
//!
//! Each thread takes the same items on every call, so they stay in its cache, and then helps the others.

use std::any::Any;
use std::hint::spin_loop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::{ptr, thread};

/// A waiting thread offers its core to others after this many looks.
const SPINS: usize = 512;
/// A stamp is a call's number, followed by a count of this many bits.
const COUNT_BITS: u32 = 16;
/// The most items of a call, and the most members.
pub(super) const MOST: usize = (1 << COUNT_BITS) - 1;

pub(super) type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// On cache lines of its own.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(crate) struct Apart<T>(pub(crate) T);

#[derive(Debug, Default)]
pub(super) struct Board {
    notice: Apart<Notice>,
    /// For each member's items: the stamp of the last call in which any was taken, with how many.
    taken: Vec<Apart<AtomicU64>>,
    /// How many items the helpers have finished, in all calls.
    finished: Apart<AtomicUsize>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

#[derive(Debug, Default)]
struct Notice {
    /// The call's stamp, with its count of items.
    stamp: AtomicU64,
    /// The same, with its count of members.
    roster: AtomicU64,
    /// Its [`Work`].
    work: AtomicPtr<()>,
}

impl Board {
    pub(super) fn new(most_members: usize) -> Self {
        Self { taken: (0..most_members.min(MOST)).map(|_| Apart::default()).collect(), ..Self::default() }
    }

    pub(super) fn most_members(&self) -> usize {
        self.taken.len()
    }

    /// That of the last call, or 0 before the first.
    pub(super) fn stamp(&self) -> u64 {
        self.notice.0.stamp.load(SeqCst)
    }

    /// Calls `work` once for each number below `count`, as the member `own` of `members`. `summon` runs as soon as
    /// others can help.
    ///
    /// # Safety
    /// No other thread leads this board meanwhile, and `summon` does not panic.
    pub(super) unsafe fn lead(
        &self,
        (own, members): (usize, usize),
        count: usize,
        work: Work<'_>,
        summon: impl FnOnce(),
    ) {
        assert!(count <= MOST && own < members && members <= self.most_members());
        let notice: &Notice = &self.notice.0;
        let call: u64 = (notice.stamp.load(Relaxed) | MOST as u64) + 1;
        let before: usize = self.finished.0.load(Relaxed);
        notice.work.store(ptr::from_ref(&work).cast_mut().cast(), Relaxed);
        notice.roster.store(call + members as u64, Relaxed);
        notice.stamp.store(call + count as u64, SeqCst);
        summon();
        let theirs: usize = count - self.take_items((own, members), call + count as u64);
        while !spin_until(|| self.finished.0.load(Acquire).wrapping_sub(before) == theirs) {}
        let caught = self.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(panic) = caught {
            panic::resume_unwind(panic);
        }
    }

    /// Works on what is left of the call with this [`stamp`](Self::stamp). Returns false if there is no such member.
    pub(super) fn help(&self, member: usize, stamp: u64) -> bool {
        let roster: u64 = self.notice.0.roster.load(Relaxed);
        let members: usize = roster as usize & MOST;
        // A later call's roster would divide this one's items otherwise, and so bring some back.
        if member < members && roster >> COUNT_BITS == stamp >> COUNT_BITS {
            self.finished.0.fetch_add(self.take_items((member, members), stamp), Release);
        }
        member < members
    }

    /// Works on `member`'s own items of the call, then on the others', and returns how many that made.
    fn take_items(&self, (member, members): (usize, usize), stamp: u64) -> usize {
        let count: usize = stamp as usize & MOST;
        let call: u64 = stamp - count as u64;
        let mut done: usize = 0;
        for owner in (member..members).chain(0..member) {
            let [first, end]: [usize; 2] = [owner, owner + 1].map(|owner| (count * owner).div_ceil(members));
            // A stamp of a later call is past the limit too, so a late thread takes nothing.
            let next =
                |taken: u64| Some(taken.max(call) + 1).filter(|&next| next <= call + (end - first) as u64);
            while let Ok(taken) = self.taken[owner].0.fetch_update(AcqRel, Acquire, next) {
                // SAFETY: the leader posted this work before the stamp, and keeps it until each item that has been
                // taken is finished.
                let work: Work<'_> = unsafe { *self.notice.0.work.load(Relaxed).cast::<Work<'_>>() };
                let item: usize = first + (taken.max(call) - call) as usize;
                if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| work(item))) {
                    *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
                }
                done += 1;
            }
        }
        done
    }
}

/// Whether `holds` comes true within a few microseconds. If not, other threads get a turn.
pub(crate) fn spin_until(holds: impl Fn() -> bool) -> bool {
    for _ in 0..SPINS {
        if holds() {
            return true;
        }
        spin_loop();
    }
    thread::yield_now();
    false
}
