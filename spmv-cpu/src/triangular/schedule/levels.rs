//! Joins neighbouring units into chains that stay on one thread, and gives each chain its level.
//!
//! Long chains keep the matrix's own order, and so its locality, and need few waits. Short ones give wider levels.

use std::ops::Range;

use spmv_core::format::Buffer;
use spmv_core::{Result, Scalar};

use super::units::Unit;
use crate::triangular::Sweep;

/// The limits on a chain's work that are tried, in turn.
const GRAINS: [usize; 3] = [1 << 15, 1 << 12, 1 << 9];
/// The least work that repays handing it to another thread.
pub(super) const TASK: usize = 1 << 11;
/// With less work in all, waking the helpers takes longer than they save.
const PARALLEL: usize = 1 << 15;
/// The work that a wait for another thread costs,
const WAIT: usize = 600;
/// and a jump to another part of the vectors.
const JUMP: usize = 3;
/// A schedule within this factor of the ideal ends the search,
const GOOD: f64 = 1.25;
/// and one must beat a single thread by this factor.
const GAIN: f64 = 1.15;

/// Consecutive units. They need only each other, and chains of lower levels.
#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    pub(super) units: Range<u32>,
    pub(super) level: u32,
    pub(super) work: usize,
}

/// The chains with the least predicted time, sorted by level, or `None` if one thread does about as well.
pub(super) fn chains<T: Scalar>(
    sweep: &Sweep<'_, T>,
    units: &[Unit],
    threads: usize,
) -> Result<Option<Vec<Chain>>> {
    let work: usize = units.iter().map(|unit| unit.work()).sum();
    if threads == 1 || work < PARALLEL {
        return Ok(None);
    }
    let (mut least, mut best): (f64, Option<Vec<Chain>>) = (work as f64 / GAIN, None);
    let mut levels: Buffer<u32> = Buffer::zeroed(sweep.steps())?;
    for grain in [None].into_iter().chain(GRAINS.map(Some)) {
        let chains: Vec<Chain> = match grain {
            None => independent(sweep, units, (work / (8 * threads)).min(GRAINS[0])),
            Some(grain) => greedy(sweep, units, grain, &mut levels),
        };
        let time: f64 = predict(&chains, threads);
        // Chains that are short already come out the same under any limit.
        let may_improve: bool = grain.is_none() || cut_work(&chains, GRAINS[GRAINS.len() - 1]) > work / 16;
        if time < least {
            (least, best) = (time, Some(chains));
        }
        if least <= GOOD * work as f64 / threads as f64 || !may_improve {
            break;
        }
    }
    Ok(best.map(by_level))
}

/// The work in chains that a limit of `grain` would cut.
fn cut_work(chains: &[Chain], grain: usize) -> usize {
    chains.iter().map(|chain| chain.work).filter(|&work| work >= grain).sum()
}

/// Cuts only where nothing later needs anything earlier, as between the blocks of a block diagonal.
fn independent<T: Scalar>(sweep: &Sweep<'_, T>, units: &[Unit], grain: usize) -> Vec<Chain> {
    let mut chains: Vec<Chain> = Vec::new();
    let (mut end, mut work, mut farthest): (u32, usize, usize) = (units.len() as u32, 0, usize::MAX);
    for (place, unit) in units.iter().enumerate().rev() {
        farthest = farthest.min(sweep.reach(unit.first()).map_or(usize::MAX, |reach| reach.0));
        work += unit.work();
        if place == 0 || work >= grain && farthest >= unit.first() {
            chains.push(Chain { units: place as u32..end, level: 1, work });
            (end, work) = (place as u32, 0);
        }
    }
    chains.reverse();
    chains
}

/// A unit joins the chain before it if it needs that, or is of its level anyway. Levels count from 1.
fn greedy<T: Scalar>(sweep: &Sweep<'_, T>, units: &[Unit], grain: usize, levels: &mut [u32]) -> Vec<Chain> {
    // The steps of the open chain stay at 0, since its level may still rise.
    levels.fill(0);
    let (mut chains, mut open, mut start): (Vec<Chain>, Chain, usize) =
        (Vec::new(), Chain { level: 1, ..Chain::default() }, 0);
    for (place, &unit) in (0..).zip(units) {
        let mut below: u32 = 0;
        unit.for_needs(sweep, levels, |level| below = below.max(level));
        let span: usize = if unit.is_strip() { unit.rows() } else { 1 };
        let needs_open: bool = sweep.reach(unit.first()).is_some_and(|(_, nearest)| nearest + span > start);
        if open.work < grain && (needs_open || below + 1 == open.level) {
            open = Chain {
                units: open.units.start..place + 1,
                level: open.level.max(below + 1),
                work: open.work + unit.work(),
            };
            continue;
        }
        levels[start..unit.first()].fill(open.level);
        let level: u32 = 1 + if needs_open { below.max(open.level) } else { below };
        chains.push(open);
        (open, start) = (Chain { units: place..place + 1, level, work: unit.work() }, unit.first());
    }
    chains.push(open);
    chains
}

/// The time of a solve, in that of one entry.
fn predict(chains: &[Chain], threads: usize) -> f64 {
    let mut levels: Vec<(usize, usize)> = vec![(0, 0); count_levels(chains)];
    for chain in chains {
        let (all, longest) = &mut levels[chain.level as usize];
        (*all, *longest) = (*all + chain.work + JUMP, chain.work.max(*longest));
    }
    let time = |&(all, longest): &(usize, usize)| match (all / TASK).min(threads) {
        0 | 1 => all,
        tasks => longest.max(all / tasks) + WAIT,
    };
    levels.iter().map(time).sum::<usize>() as f64
}

fn count_levels(chains: &[Chain]) -> usize {
    chains.iter().map(|chain| chain.level as usize + 1).max().unwrap_or(0)
}

/// A counting sort, which keeps the order within a level.
fn by_level(chains: Vec<Chain>) -> Vec<Chain> {
    let mut next: Vec<usize> = vec![0; count_levels(&chains) + 1];
    chains.iter().for_each(|chain| next[chain.level as usize + 1] += 1);
    (1..next.len()).for_each(|level| next[level] += next[level - 1]);
    let mut sorted: Vec<Chain> = vec![Chain::default(); chains.len()];
    for chain in chains {
        let place: &mut usize = &mut next[chain.level as usize];
        sorted[*place] = chain;
        *place += 1;
    }
    sorted
}
