//! The analysis: which rows are solved together, in what order, on which turn, and after which others.

mod levels;
mod units;
mod window;

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use levels::{Chain, TASK};
use spmv_core::format::Buffer;
use spmv_core::{Result, Scalar};
pub(super) use units::{LANES, NODE, Unit};
pub(super) use window::WINDOW;

use super::Sweep;
use super::relay::{Needs, Relay};
use crate::Executor;

/// A thread's share of a level is cut into tasks of about this much work, so that a late thread holds up little.
const LONG_TASK: usize = 1 << 16;

/// What a task waits for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Waiting {
    /// All tasks of lower levels.
    ForLevels,
    /// Only the tasks that solve what it needs.
    ForInputs,
}

pub(crate) struct Schedule {
    /// Each after those that it needs.
    pub(super) units: Vec<Unit>,
    /// The units of each task.
    pub(super) tasks: Vec<Range<usize>>,
    pub(super) relay: Relay,
}

struct Task<'a> {
    chains: &'a [Chain],
    units: Range<usize>,
    /// Its place among the tasks of its level.
    rank: usize,
}

impl Schedule {
    pub(crate) fn new<T: Scalar>(
        sweep: &Sweep<'_, T>,
        waiting: Waiting,
        executor: &Executor,
    ) -> Result<Self> {
        let in_order: Vec<Unit> = units::units(sweep, executor);
        let (chains, runners): (Vec<Chain>, usize) =
            match levels::chains(sweep, &in_order, executor.threads())? {
                Some(chains) => (chains, executor.threads()),
                None => (one_after_another(&in_order), 1),
            };
        let mut tasks: Vec<Task<'_>> = tasks(&chains, runners);
        let mut units: Vec<Unit> = vec![Unit::default(); in_order.len()];
        // SAFETY: the tasks' ranges follow each other, and the chains hold each unit once.
        unsafe {
            let order =
                |task: &mut Task<'_>, own: &mut [Unit]| window::order(sweep, &in_order, task.chains, own);
            executor.for_each_piece(&mut tasks, &mut units, |task| task.units.clone(), order);
        }
        let needs: Vec<Needs> = match waiting {
            Waiting::ForInputs if runners > 1 => inputs(sweep, &units, &tasks, executor)?,
            _ => {
                tasks.iter().enumerate().map(|(number, task)| earlier(number) & !earlier(task.rank)).collect()
            }
        };
        Ok(Self {
            units,
            tasks: tasks.into_iter().map(|task| task.units).collect(),
            relay: Relay::new(needs, runners),
        })
    }

    /// Calls `work` on the steps of each task, in an order in which each comes after those that it needs.
    pub(crate) fn run(&mut self, executor: &Executor, work: impl Fn(&mut dyn Iterator<Item = usize>) + Sync) {
        let Self { units, tasks, relay } = self;
        relay.run(executor, &|task| {
            work(&mut units[tasks[task].clone()].iter().flat_map(|unit| unit.steps()))
        });
    }
}

/// For one thread. The pieces are only there for all threads to encode.
fn one_after_another(units: &[Unit]) -> Vec<Chain> {
    const PIECE: usize = 1 << 13;
    let piece = |(level, first): (u32, usize)| Chain {
        units: first as u32..units.len().min(first + PIECE) as u32,
        level,
        work: LONG_TASK,
    };
    (0..).zip((0..units.len()).step_by(PIECE)).map(piece).collect()
}

/// Cuts each wide level into equal tasks, and joins thin ones that follow each other.
fn tasks(chains: &[Chain], threads: usize) -> Vec<Task<'_>> {
    let mut cuts: Vec<(usize, usize)> = Vec::new();
    let (mut place, mut joined): (usize, usize) = (0, LONG_TASK);
    for level in chains.chunk_by(|left, right| left.level == right.level) {
        let work: usize = level.iter().map(|chain| chain.work).sum();
        let parts: usize = (work / TASK).min(work.div_ceil(threads * LONG_TASK) * threads).min(level.len());
        if parts <= 1 {
            if joined >= LONG_TASK {
                cuts.push((place, 0));
                joined = 0;
            }
            joined += work;
        } else {
            let (mut before, mut rank, mut last): (usize, usize, Option<usize>) = (0, 0, None);
            for (at, chain) in (place..).zip(level) {
                let part: usize = ((before + chain.work / 2) as u128 * parts as u128 / work as u128) as usize;
                if last.replace(part) != Some(part) {
                    cuts.push((at, rank));
                    rank += 1;
                }
                before += chain.work;
            }
            joined = LONG_TASK;
        }
        place += level.len();
    }
    let ends = cuts.iter().skip(1).map(|cut| cut.0).chain([chains.len()]);
    let mut placed: usize = 0;
    let task = |(&(start, rank), end): (&(usize, usize), usize)| {
        let first: usize = placed;
        placed += chains[start..end].iter().map(|chain| chain.units.len()).sum::<usize>();
        Task { chains: &chains[start..end], units: first..placed, rank }
    };
    cuts.iter().zip(ends).map(task).collect()
}

/// The last `count` tasks.
fn earlier(count: usize) -> Needs {
    if count >= Needs::BITS as usize { Needs::MAX } else { (1 << count) - 1 }
}

/// For each task, the recent ones that solve a row that it needs.
fn inputs<T: Scalar>(
    sweep: &Sweep<'_, T>,
    units: &[Unit],
    tasks: &[Task<'_>],
    executor: &Executor,
) -> Result<Vec<Needs>> {
    let mut needs: Vec<Needs> = vec![0; tasks.len()];
    let mut owners: Buffer<u32> = Buffer::zeroed(sweep.steps())?;
    // SAFETY: an `AtomicU32` has the size and the alignment of a `u32` wherever we build, and the borrow is exclusive.
    let shared: &[AtomicU32] = unsafe { &*(std::ptr::from_mut::<[u32]>(&mut owners) as *const [AtomicU32]) };
    executor.for_each_chunk(&mut needs, 1, |task, _| {
        let steps = units[tasks[task].units.clone()].iter().flat_map(|unit| unit.steps());
        steps.for_each(|step| shared[step].store(task as u32, Relaxed));
    });
    executor.for_each_chunk(&mut needs, 1, |task, needs| {
        // The last place takes the task itself, and all that are too early for a bit.
        let mut is_needed: [bool; Needs::BITS as usize + 1] = [false; _];
        let mut note =
            |owner: u32| is_needed[(task as u32).wrapping_sub(owner + 1).min(Needs::BITS) as usize] = true;
        units[tasks[task].units.clone()].iter().for_each(|unit| unit.for_needs(sweep, &owners, &mut note));
        needs[0] = (0..Needs::BITS).fold(0, |bits, bit| bits | Needs::from(is_needed[bit as usize]) << bit);
    });
    Ok(needs)
}
