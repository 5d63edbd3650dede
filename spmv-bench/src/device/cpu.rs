//! A pinned pool of CPU threads.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::hint::black_box;
use std::ops::Range;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rayon::prelude::*;
use spmv_core::backend::Element;
use spmv_core::format::{Buffer, CACHE_LINE};
use spmv_core::{Backend, CsrHandle, CsrView, Dense, KernelInfo, Result, Scalar};
use spmv_cpu::Executor;
use spmv_report::records::{Limits, Machine};

use super::{Driver, Flush, Output, Place, read_bandwidth};

/// The variable for how many milliseconds OpenMP's threads spin after MKL's last call, on the cores that the next
/// kernel needs.
pub(crate) const MKL_SPIN: &str = "KMP_BLOCKTIME";
const USUAL_MKL_SPIN: u32 = 200;
/// Taken for the last-level cache where the system does not tell its size.
const LARGE_CACHE: usize = 128 << 20;

thread_local! {
    /// When MKL last ran. Its threads disturb every pool, so this is not a field of one.
    static MKL_RAN: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub(crate) struct Cpu {
    executor: Executor,
    cache_bytes: Option<usize>,
    /// Several times the cache, to measure bandwidth and to push operands out. It is in huge pages, as our formats
    /// are: ordinary ones read more slowly, which would flatter every share.
    past_cache: OnceCell<Buffer<u8>>,
    /// The most that has been measured so far.
    read_bandwidth: Cell<f64>,
}

/// How many cores this process can keep busy.
pub(crate) fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

impl Cpu {
    pub(crate) fn new(executor: Executor) -> Self {
        Self {
            executor,
            cache_bytes: last_level_cache(),
            past_cache: OnceCell::new(),
            read_bandwidth: Cell::new(0.0),
        }
    }

    pub(super) fn place(&self) -> Place {
        Place::Cpu { threads: self.executor.threads(), isa: self.executor.isa() }
    }

    pub(crate) fn pool(&self) -> &Executor {
        &self.executor
    }

    /// The memory that it takes to empty the caches.
    pub(crate) fn flush_bytes(&self) -> usize {
        (4 * self.cache_bytes.unwrap_or(LARGE_CACHE)).max(2 * LARGE_CACHE)
    }

    fn past_cache(&self) -> Result<&[u8]> {
        if let Some(memory) = self.past_cache.get() {
            return Ok(memory);
        }
        let mut memory: Buffer<u8> = Buffer::zeroed(self.flush_bytes())?;
        // Pages that were never written are all one page.
        let share: usize = memory.len().div_ceil(self.executor.threads());
        self.executor.run(|| memory.par_chunks_mut(share).for_each(|own| own.fill(1)));
        Ok(self.past_cache.get_or_init(|| memory))
    }
}

impl Driver for Cpu {
    type Backend = Executor;
    type Shared<'a, E: Element> = &'a [E];
    type Output<T: Scalar> = Dense<T>;

    fn executor(&self) -> Result<&Executor> {
        Ok(&self.executor)
    }

    /// Inside the pool, as a solver's loop would be, once no other library's threads are spinning.
    fn run<R: Send>(&self, kernel: &KernelInfo, is_timed: bool, work: impl FnOnce() -> R + Send) -> R {
        let is_mkl = kernel.backend() == "mkl";
        if is_timed && !is_mkl {
            wait_for_mkl();
        }
        let result = self.executor.run(work);
        if is_mkl {
            MKL_RAN.set(Some(Instant::now()));
        }
        result
    }

    fn wait_for_rivals(&self) {
        wait_for_mkl();
    }

    fn cache_flush(&self) -> Result<Flush<'_>> {
        let memory: &[u8] = self.past_cache()?;
        Ok(Box::new(move || read(memory)))
    }

    /// Measures again for each case, because a shared host's bandwidth can halve for seconds.
    fn limits(&self) -> Result<Limits> {
        let memory: &[u8] = self.past_cache()?;
        wait_for_mkl();
        let read_bandwidth = read_bandwidth(|| Ok((memory.len(), self.executor.time(|| read(memory))?)))?;
        self.read_bandwidth.update(|most| most.max(read_bandwidth));
        Ok(Limits {
            read_bandwidth: self.read_bandwidth.get(),
            cache_bytes: self.cache_bytes,
            launch_ns: None,
        })
    }

    fn describe(&self, machine: &mut Machine) {
        let [sprs, faer] =
            [option_env!("SPMV_SPRS"), option_env!("SPMV_FAER")].map(|locked| locked.map(str::to_owned));
        let versions = [("sprs", sprs), ("faer", faer), ("mkl", spmv_cpu::product::mkl_version())];
        machine
            .rivals
            .extend(versions.into_iter().filter_map(|(name, version)| Some((name.to_owned(), version?))));
    }

    fn share<'a, E: Element>(&self, elements: &'a [E]) -> Result<&'a [E]> {
        Ok(elements)
    }

    fn share_matrix<'a, T: Scalar>(&self, matrix: CsrView<'a, T>) -> Result<CsrHandle<'a, T>> {
        Ok(matrix.into())
    }

    fn lend<'a, T: Scalar>(matrix: &'a CsrHandle<'_, T>) -> CsrHandle<'a, T> {
        matrix.view().into()
    }

    fn part<E: Element>(elements: &[E], range: Range<usize>) -> &[E] {
        &elements[range]
    }

    fn to_host<'a, E: Element>(&self, elements: &'a [E]) -> Result<Cow<'a, [E]>> {
        Ok(elements.into())
    }

    fn output<T: Scalar>(&self, on_host: Dense<T>) -> Result<Dense<T>> {
        Ok(on_host)
    }
}

impl<T: Scalar> Output<Cpu, T> for Dense<T> {
    fn on_device(&mut self) -> &mut [T] {
        self.as_mut_slice()
    }

    fn reset(&mut self, _: bool, fill: impl FnOnce(&mut Self)) -> Result<()> {
        fill(self);
        Ok(())
    }

    fn on_host(&mut self) -> Result<&Self> {
        Ok(self)
    }
}

/// Reads all of `memory`, shared among the current pool's threads.
fn read(memory: &[u8]) -> Result<()> {
    rayon::broadcast(|worker| {
        // One stream alone does not keep enough loads in flight to reach a core's limit. With an odd number of
        // lines in each, the four do not compete for the same sets of the cache.
        let share: usize = memory.len() / worker.num_threads();
        let stream: usize = ((share / (4 * CACHE_LINE) - 1) | 1) * CACHE_LINE;
        let own: &[u8] = &memory[worker.index() * share..][..4 * stream];
        let (mut seen, mut at): (u8, usize) = (0, 0);
        while at < stream {
            // Opaque, because the vectorised loop reads a quarter slower, which would flatter every share.
            seen = black_box(seen ^ own[at] ^ own[at + stream] ^ own[at + 2 * stream] ^ own[at + 3 * stream]);
            at += CACHE_LINE;
        }
    });
    Ok(())
}

fn wait_for_mkl() {
    if let Some(ran) = MKL_RAN.take() {
        let spin: u32 = env::var(MKL_SPIN).ok().and_then(|text| text.parse().ok()).unwrap_or(USUAL_MKL_SPIN);
        thread::sleep((Duration::from_micros(1500) * spin).saturating_sub(ran.elapsed()));
    }
}

/// The size of the first core's largest cache, as Linux gives it.
fn last_level_cache() -> Option<usize> {
    let kibibytes = |cache: fs::DirEntry| {
        fs::read_to_string(cache.path().join("size")).ok()?.trim().strip_suffix('K')?.parse().ok()
    };
    let caches = fs::read_dir("/sys/devices/system/cpu/cpu0/cache").ok()?;
    caches.flatten().filter_map(kibibytes).max().map(|largest: usize| largest << 10)
}
