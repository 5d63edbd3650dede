//! Speed-ups between the fastest of two sides, and their geometric mean over cases.

use std::ops::Range;

use crate::estimate::{Estimate, log_ratios, median};

/// One case's speed-up of the fastest of our candidates over the fastest of theirs.
#[derive(Clone, Copy)]
pub(crate) struct Duel {
    pub(crate) speed_up: Estimate,
    /// For each side, what it gained from being picked after the fact, as a logarithm.
    luck: [f64; 2],
}

impl Duel {
    /// Each candidate is given by its rounds. `None` if a side has none.
    pub(crate) fn new(ours: &[&[f64]], theirs: &[&[f64]]) -> Option<Self> {
        let their_pick: &[f64] = theirs[fastest(theirs)?];
        let our_pick: &[f64] = ours[best_against(ours, their_pick)?];
        let luck: [f64; 2] = [luck(ours, our_pick, their_pick), luck(theirs, their_pick, our_pick)];
        Some(Self { speed_up: Estimate::paired(our_pick, their_pick), luck })
    }

    /// The same sides by another measure, which rests on the same rounds and so has their luck.
    pub(crate) fn with_speed_up(self, speed_up: Estimate) -> Self {
        Self { speed_up, ..self }
    }
}

/// The mean over these very cases; it says nothing of other matrices. Their errors are independent, and so add
/// as squares. Luck does not average out, so each side's is added to the end that it could have moved.
pub(crate) fn geometric_mean(duels: &[Duel]) -> Estimate {
    let mean = |of: &dyn Fn(&Duel) -> f64| duels.iter().map(of).sum::<f64>() / duels.len() as f64;
    let margin = |side: usize, end: fn(Estimate) -> f64| {
        let square: f64 = mean(&|duel| (end(duel.speed_up) / duel.speed_up.value).ln().powi(2));
        (square / duels.len() as f64).sqrt() + mean(&|duel| duel.luck[side]).max(0.0)
    };
    let centre: f64 = mean(&|duel| duel.speed_up.value.ln());
    let (below, above): (f64, f64) =
        (margin(0, |estimate| estimate.low), margin(1, |estimate| estimate.high));
    Estimate { value: centre.exp(), low: (centre - below).exp(), high: (centre + above).exp() }
}

/// The candidate that no other beats round by round, if the search for one ends.
pub(super) fn fastest(candidates: &[&[f64]]) -> Option<usize> {
    let typical = |candidate: usize| median(candidates[candidate].iter().copied());
    let mut pick: usize = (0..candidates.len()).min_by(|&a, &b| typical(a).total_cmp(&typical(b)))?;
    for _ in 1..candidates.len() {
        match best_against(candidates, candidates[pick])? {
            better if better == pick => break,
            better => pick = better,
        }
    }
    Some(pick)
}

/// The first candidate with the greatest speed-up over `reference`.
fn best_against(candidates: &[&[f64]], reference: &[f64]) -> Option<usize> {
    let losses = candidates.iter().map(|rounds| median(log_ratios(reference, rounds))).enumerate();
    losses.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(candidate, _)| candidate)
}

/// How much more `pick` leads `opponent` than candidates do that are picked on one half of the rounds and
/// judged on the other.
fn luck(candidates: &[&[f64]], pick: &[f64], opponent: &[f64]) -> f64 {
    let rounds: usize = candidates.iter().map(|rounds| rounds.len()).fold(opponent.len(), usize::min);
    let blind = |picked_on: Range<usize>, judged_on: Range<usize>| {
        let seen: Vec<&[f64]> = candidates.iter().map(|rounds| &rounds[picked_on.clone()]).collect();
        let blind: &[f64] = fastest(&seen).map_or(pick, |blind| candidates[blind]);
        log_ratios(&blind[judged_on.clone()], &opponent[judged_on])
    };
    let (early, late): (Range<usize>, Range<usize>) = (0..rounds / 2, rounds / 2..rounds);
    median(log_ratios(pick, opponent)) - median(blind(early.clone(), late.clone()).chain(blind(late, early)))
}
