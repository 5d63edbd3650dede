//! Where CPU kernels run: the threads and the instruction set.

mod board;
mod guests;
mod team;
mod topology;

use std::fmt::Display;
use std::ops::Range;
use std::slice;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use board::Work;
pub(crate) use board::{Apart, spin_until};
use core_affinity::CoreId;
use guests::Guests;
use rayon::{ThreadPool, ThreadPoolBuilder};
use spmv_core::{Error, Result};
use team::Team;

use crate::Isa;

/// The helpers of every default executor. Nobody waits for this lock or for them, so a forked child, which has neither
/// its holder nor the helpers, works alone.
static COMMON_TEAM: Mutex<Option<Team>> = Mutex::new(None);

/// Threads and an instruction set. Clones share the threads.
///
/// The thread that calls a plan always works on the product itself, and others help if they are free. So a plan can be
/// called from any thread, from inside rayon, and under a lock.
///
/// The default has the widest instruction set of the processor, and as many threads as rayon's current pool. Its
/// helpers belong to the whole process, start on first use, and stay awake for 0.2 ms after a product.
#[derive(Clone, Debug)]
pub struct Executor {
    threads: Threads,
    isa: Isa,
}

#[derive(Clone, Debug)]
enum Threads {
    /// With a count, or as many as rayon's current pool.
    Common(Option<usize>),
    Pool(Arc<ThreadPool>, Arc<Mutex<Guests>>),
    Pinned(Arc<Pinned>),
}

#[derive(Debug)]
struct Pinned {
    /// For [`Executor::run`], with a worker on each of the cores.
    pool: ThreadPool,
    cores: Arc<[CoreId]>,
    team: Mutex<Team>,
}

impl Default for Executor {
    fn default() -> Self {
        Self { threads: Threads::Common(None), isa: Isa::best() }
    }
}

impl Executor {
    /// As the default, but with at most this many threads, whatever rayon's current pool has.
    pub fn unpinned(threads: usize) -> Result<Self> {
        if !(1..=board::MOST).contains(&threads) {
            return Err(Error::InvalidArgument(format!(
                "cannot use {threads} threads; give 1 to {}",
                board::MOST
            )));
        }
        Ok(Self { threads: Threads::Common(Some(threads)), ..Self::default() })
    }

    /// Takes its help from the caller's own pool, and starts no thread. Each call hands the pool a small job, which
    /// rayon allocates, for each helper. Waking those can take longer than a small product.
    pub fn from_pool(pool: Arc<ThreadPool>) -> Self {
        let guests: Guests = Guests::new(&pool);
        Self { threads: Threads::Pool(pool, Arc::new(Mutex::new(guests))), ..Self::default() }
    }

    /// Starts private threads, each pinned to one of the cores that the calling thread may use. On Linux, no two
    /// share a physical core while another is free. The helpers stay awake for 0.2 ms after a product.
    ///
    /// The first core is left to the thread that calls a plan, whose affinity stays as it is. Inside
    /// [`run`](Self::run), that thread is pinned too.
    pub fn pinned(threads: usize) -> Result<Self> {
        let mut cores = topology::allowed_cores();
        if !(1..=cores.len()).contains(&threads) {
            let allowed = cores.len();
            return Err(Error::InvalidArgument(format!(
                "cannot pin {threads} threads: this process may use 1 to {allowed} cores"
            )));
        }
        cores.truncate(threads);
        #[cfg(feature = "mkl")]
        crate::mkl::initialize();
        let unstarted =
            |error: &dyn Display| Error::Backend(format!("cannot start {threads} threads: {error}"));
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("spmv-{index}"))
            .build()
            .map_err(|error| unstarted(&error))?;
        let pinned = pool.broadcast(|worker| core_affinity::set_for_current(cores[worker.index()]));
        // macOS takes affinity as a hint at most.
        if pinned.contains(&false) && !cfg!(target_os = "macos") {
            return Err(Error::Backend("the system refused to pin a thread".into()));
        }
        let team: Team = Team::pinned(&cores).map_err(|error| unstarted(&error))?;
        let pinned: Pinned = Pinned { pool, cores: cores.into(), team: Mutex::new(team) };
        Ok(Self { threads: Threads::Pinned(Arc::new(pinned)), ..Self::default() })
    }

    /// Forces an instruction set. Fails if the processor lacks it.
    pub fn with_isa(self, isa: Isa) -> Result<Self> {
        if !isa.is_available() {
            return Err(Error::Unavailable(format!("this processor does not have {isa}")));
        }
        Ok(Self { isa, ..self })
    }

    /// The instruction set of our kernels, which the processor has. Rivals choose their own.
    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        match &self.threads {
            Threads::Common(count) => count.unwrap_or_else(rayon::current_num_threads),
            Threads::Pool(pool, _) => pool.current_num_threads(),
            Threads::Pinned(pinned) => pinned.cores.len(),
        }
    }

    /// Runs `work` in the executor's rayon pool, and if that is pinned, on its first core. The default executor runs it
    /// on the calling thread.
    ///
    /// This waits as rayon's `install` does, so do not call it under a lock that the pool's tasks take.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.threads {
            Threads::Common(_) => work(),
            Threads::Pool(pool, _) => pool.install(work),
            Threads::Pinned(pinned) if pinned.pool.current_thread_index() == Some(0) => work(),
            Threads::Pinned(pinned) => {
                let work = Mutex::new(Some(work));
                let take = || work.lock().unwrap_or_else(PoisonError::into_inner).take();
                let on_first = |index: usize| (index == 0).then(take).flatten().map(|work| work());
                let results: Vec<Option<R>> = pinned.pool.broadcast(|worker| on_first(worker.index()));
                results.into_iter().flatten().next().expect("a pool has a first worker")
            }
        }
    }

    /// Calls `work(index, chunk)` on each chunk of `chunk_len` items, in parallel if there are several. The last may
    /// be shorter, and no items make one empty chunk. A panic in `work` reaches the caller.
    ///
    /// This is how a kernel uses threads. It never waits for a thread that has not begun a chunk, so it is safe under a
    /// plan's lock. The chunks may run one after the other, so `work` must not wait for another one, nor in rayon.
    ///
    /// ```
    /// let mut squares = vec![0; 1000];
    /// spmv_cpu::Executor::default().for_each_chunk(&mut squares, 100, |chunk, squares| {
    ///     (chunk * 100..).zip(squares).for_each(|(number, square)| *square = number * number);
    /// });
    /// assert_eq!(squares[999], 998_001);
    /// ```
    ///
    /// # Panics
    /// If there are items and `chunk_len` is 0.
    pub fn for_each_chunk<I: Send>(
        &self,
        items: &mut [I],
        chunk_len: usize,
        work: impl Fn(usize, &mut [I]) + Sync,
    ) {
        if items.len() <= chunk_len {
            return work(0, items);
        }
        let (start, len): (AtomicPtr<I>, usize) = (AtomicPtr::new(items.as_mut_ptr()), items.len());
        let on_chunk = move |index: usize| {
            let first: usize = index * chunk_len;
            // SAFETY: each index comes once, so the chunks are disjoint, and `items` is borrowed until all are done.
            work(index, unsafe {
                slice::from_raw_parts_mut(start.load(Relaxed).add(first), chunk_len.min(len - first))
            })
        };
        self.share(len.div_ceil(chunk_len), &on_chunk);
    }

    /// Calls `work` once for each number below `count`: alone, if the helpers are busy with another call.
    fn share(&self, count: usize, work: Work<'_>) {
        if count > board::MOST {
            let batch: usize = count.div_ceil(board::MOST);
            let on_batch = |index: usize| (index * batch..count).take(batch).for_each(work);
            return self.share(count.div_ceil(batch), &on_batch);
        }
        let shared: Option<()> = match &self.threads {
            Threads::Common(Some(1)) => None,
            Threads::Common(_) => if_free(&COMMON_TEAM).map(|mut team| {
                let team: &mut Team =
                    team.get_or_insert_with(|| Team::unpinned(topology::process_core_count()));
                team.share(self.threads().min(count), count, work)
            }),
            Threads::Pool(pool, guests) => if_free(guests).map(|mut guests| guests.share(pool, count, work)),
            Threads::Pinned(pinned) => {
                if_free(&pinned.team).map(|mut team| team.share(pinned.cores.len(), count, work))
            }
        };
        if shared.is_none() {
            (0..count).for_each(work);
        }
    }

    /// Calls `work` on each of `items` with its own piece of `whole`, in parallel. It must not use rayon.
    ///
    /// # Safety
    /// The pieces lie within `whole`, and are disjoint.
    pub(crate) unsafe fn for_each_piece<I: Send, T: Send>(
        &self,
        items: &mut [I],
        whole: &mut [T],
        piece: impl Fn(&I) -> Range<usize> + Sync,
        work: impl Fn(&mut I, &mut [T]) + Sync,
    ) {
        let start: AtomicPtr<T> = AtomicPtr::new(whole.as_mut_ptr());
        self.for_each(items, |item| {
            let own: Range<usize> = piece(item);
            // SAFETY: the caller's conditions.
            work(item, unsafe { slice::from_raw_parts_mut(start.load(Relaxed).add(own.start), own.len()) });
        });
    }

    /// Calls `work` on each of `items`, in parallel if there are several.
    pub(crate) fn for_each<I: Send>(&self, items: &mut [I], work: impl Fn(&mut I) + Sync) {
        self.for_each_chunk(items, 1, |_, chunk| chunk.iter_mut().for_each(&work));
    }

    /// If it is pinned: its cores, and which of them the calling thread is pinned to.
    #[cfg(feature = "mkl")]
    pub(crate) fn cores(&self) -> Option<(&Arc<[CoreId]>, Option<usize>)> {
        let Threads::Pinned(pinned) = &self.threads else { return None };
        Some((&pinned.cores, pinned.pool.current_thread_index()))
    }
}

fn if_free<T>(helpers: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match helpers.try_lock() {
        Ok(guard) => Some(guard),
        // A leader passes a panic on only when its call is over.
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}
