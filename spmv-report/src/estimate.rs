//! A speed-up with its 95 % interval, from paired rounds.

use std::ops::RangeInclusive;

use serde::Serialize;

/// Five rounds cannot show a difference at 95 %.
pub const ROUNDS: RangeInclusive<usize> = 6..=1000;
/// The chance that the truth lies beyond one given end of an interval.
const TAIL: f64 = 0.025;

/// A ratio of two times: how many times faster one kernel is than another, unless its holder says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Faster,
    Slower,
    Unclear,
}

impl Estimate {
    /// The median of the ratios round by round, with the sign test's interval. It assumes no distribution, and
    /// an outlier counts only as one round.
    pub(crate) fn paired(kernel: &[f64], reference: &[f64]) -> Self {
        Self::of_logs(log_ratios(kernel, reference), 1)
    }

    /// The same from the logarithms of ratios. The interval is widened so that those of `family` such estimates
    /// all hold at 95 % (Bonferroni), as far as the ratios reach: see [`can_tell`].
    pub fn of_logs(logs: impl IntoIterator<Item = f64>, family: usize) -> Self {
        let mut logs: Vec<f64> = logs.into_iter().collect();
        logs.sort_by(f64::total_cmp);
        let beyond: usize = rounds_beyond_each_end(logs.len(), TAIL / family as f64);
        let (low, high): (f64, f64) = (logs[beyond], logs[logs.len() - 1 - beyond]);
        Self { value: median(logs).exp(), low: low.exp(), high: high.exp() }
    }

    /// A ratio that is shown as 1.00 is no difference, however sure it is.
    pub fn verdict(self) -> Verdict {
        match (self.low > 1.0, self.high < 1.0) {
            _ if (self.value - 1.0).abs() < 0.005 => Verdict::Unclear,
            (true, _) => Verdict::Faster,
            (_, true) => Verdict::Slower,
            _ => Verdict::Unclear,
        }
    }
}

impl Verdict {
    pub fn words(self) -> &'static str {
        match self {
            Self::Faster => "faster",
            Self::Slower => "slower",
            Self::Unclear => "no clear difference",
        }
    }
}

/// Each round starts one further on, and odd ones run backwards, so no kernel always follows the same one.
pub fn order(round: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |step| (round + if round.is_multiple_of(2) { step } else { count - step }) % count)
}

/// Whether so many ratios are enough for one interval of a `family`.
pub fn can_tell(ratios: usize, family: usize) -> bool {
    0.5f64.powi(ratios as i32) <= TAIL / family as f64
}

/// The logarithm of the speed-up in each round.
pub fn log_ratios(kernel: &[f64], reference: &[f64]) -> impl Iterator<Item = f64> {
    kernel.iter().zip(reference).map(|(kernel, reference)| (reference / kernel).ln())
}

/// The median of at least one value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// The most heads that, with all fewer, have a chance within `tail` in `rounds` fair tosses.
fn rounds_beyond_each_end(rounds: usize, tail: f64) -> usize {
    let mut chance: f64 = 0.5f64.powi(rounds as i32);
    let mut total: f64 = chance;
    let is_within_tail = |&heads: &usize| {
        chance *= (rounds - heads + 1) as f64 / heads as f64;
        total += chance;
        total <= tail
    };
    (1..rounds / 2).take_while(is_within_tail).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_are_those_of_the_sign_test() {
        assert_eq!(
            [6, 8, 9, 12, 17, 20, 100, 1000].map(|rounds| rounds_beyond_each_end(rounds, TAIL)),
            [0, 0, 1, 2, 4, 5, 39, 468]
        );
        let reference: Vec<f64> = (1..=20).rev().map(f64::from).collect();
        let Estimate { value, low, high } = Estimate::paired(&[1.0; 20], &reference);
        assert_eq!([value * value, low, high].map(f64::round), [110.0, 6.0, 15.0]);
    }

    #[test]
    fn every_round_runs_every_kernel_once_and_each_gets_to_lead() {
        for round in 0..11 {
            let mut positions: Vec<usize> = order(round, 5).collect();
            assert_eq!(positions[0], round % 5);
            positions.sort();
            assert_eq!(positions, [0, 1, 2, 3, 4]);
        }
    }

    #[test]
    fn fifteen_wins_of_twenty_are_a_verdict_and_fourteen_are_not() {
        let verdict = |wins: usize| {
            let times: Vec<f64> = (0..20).map(|round| if round < wins { 0.9 } else { 50.0 }).collect();
            Estimate::paired(&times, &[1.0; 20]).verdict()
        };
        assert_eq!(
            [15, 14, 6, 5].map(verdict),
            [Verdict::Faster, Verdict::Unclear, Verdict::Unclear, Verdict::Slower]
        );
    }
}
