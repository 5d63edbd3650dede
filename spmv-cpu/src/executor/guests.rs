//! Help from the threads of a user's pool. They come if they are free, and leave when no item is left.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use rayon::ThreadPool;

use super::board::{Board, Work};

/// Whoever borrows it mutably is the leader.
#[derive(Debug)]
pub(super) struct Guests(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    board: Board,
    /// The jobs that wait in the pool. Each serves whichever call it finds, so a busy pool's queue does not grow.
    invitations: AtomicUsize,
}

impl Guests {
    pub(super) fn new(pool: &ThreadPool) -> Self {
        Self(Arc::new(Shared { board: Board::new(pool.current_num_threads()), invitations: 0.into() }))
    }

    /// Calls `work` once for each number below `count`, on this thread and on others of `pool`.
    pub(super) fn share(&mut self, pool: &ThreadPool, count: usize, work: Work<'_>) {
        let members: usize = self.0.board.most_members();
        let invite = || {
            for _ in self.0.invitations.load(SeqCst) + 1..members.min(count) {
                let shared: Arc<Shared> = self.0.clone();
                shared.invitations.fetch_add(1, SeqCst);
                pool.spawn(move || {
                    // The leader posts before it counts invitations, so either it invites anew or this sees its call.
                    shared.invitations.fetch_sub(1, SeqCst);
                    shared.board.help(rayon::current_thread_index().unwrap_or(0), shared.board.stamp());
                });
            }
        };
        // SAFETY: only this function leads the board, and it borrows it mutably. A live pool takes any job.
        unsafe { self.0.board.lead((pool.current_thread_index().unwrap_or(0), members), count, work, invite) }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn a_busy_pool_is_invited_once_and_a_free_one_comes() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let (mut guests, gate) = (Guests::new(&pool), Arc::new(Barrier::new(4)));
        let own_gate = gate.clone();
        pool.spawn_broadcast(move |_| (0..2).for_each(|_| _ = own_gate.wait()));
        gate.wait();
        let visits = AtomicUsize::new(0);
        (0..100).for_each(|_| guests.share(&pool, 7, &|_| _ = visits.fetch_add(1, SeqCst)));
        assert_eq!((visits.into_inner(), guests.0.invitations.load(SeqCst)), (700, 2));
        gate.wait();
        let all_there = Barrier::new(3);
        guests.share(&pool, 3, &|_| _ = all_there.wait());
    }
}
