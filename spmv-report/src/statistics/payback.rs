//! After how many calls a cost up front has paid for itself.

use super::{Basis, Standings, Timed};
use crate::estimate::{Estimate, Verdict};
use crate::records::Transfers;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Payback {
    /// It is what the others are held against.
    Baseline,
    /// So many calls, and the ends of their interval.
    After {
        calls: u64,
        low: u64,
        high: u64,
    },
    /// It is not clearly faster or slower.
    Unclear,
    Never,
}

/// `None` if nothing is saved.
fn calls_to_win_back(cost_ns: f64, saving_ns: f64) -> Option<u64> {
    // Rounding must not turn exactly 40 calls into 41.
    (saving_ns > 0.0).then(|| (cost_ns / saving_ns - 1e-9).ceil().max(1.0) as u64)
}

/// From how many calls on `kernel`'s total is below that of every kernel which the reference was picked from. A case
/// without a rival or a chosen reference takes its fastest plain kernel, if it has one.
pub(crate) fn break_even<'a>(standings: &Standings<'a>, kernel: Timed<'a>) -> Option<Payback> {
    let is_plain = kernel.record.setting.task.vocabulary().is_plain;
    let (baseline, others): (Timed<'a>, &[Timed<'a>]) = match standings.basis {
        Basis::Fastest => (standings.ranked().find(|timed| is_plain(&timed.record.kernel))?, &[]),
        _ => (standings.reference, &standings.candidates),
    };
    Some(break_even_against(kernel, baseline, others))
}

/// The same against `baseline`, and any `others` that it is the fastest of.
pub(crate) fn break_even_against<'a>(
    kernel: Timed<'a>,
    baseline: Timed<'a>,
    others: &[Timed<'a>],
) -> Payback {
    let after = |own: fn(Estimate) -> f64, theirs: fn(Estimate) -> f64| {
        let against = |other: &Timed<'a>| {
            let saving_ns: f64 = other.call() * (1.0 - theirs(kernel.speed_up_over(*other)).recip());
            calls_to_win_back(own(kernel.setup()) - theirs(other.setup()), saving_ns)
        };
        others.iter().chain([&baseline]).filter_map(against).max().unwrap_or(1)
    };
    match kernel.speed_up_over(baseline).verdict() {
        _ if kernel.is(baseline) => Payback::Baseline,
        Verdict::Unclear => Payback::Unclear,
        Verdict::Slower => Payback::Never,
        Verdict::Faster
            if others.iter().any(|&other| kernel.speed_up_over(other).verdict() != Verdict::Faster) =>
        {
            Payback::Unclear
        }
        Verdict::Faster => Payback::After {
            calls: after(|own| own.value, |theirs| theirs.value),
            low: after(|own| own.low, |theirs| theirs.high),
            high: after(|own| own.high, |theirs| theirs.low),
        },
    }
}

/// What a GPU kernel's total lacks, in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Copies {
    pub(crate) matrix_ns: f64,
    /// X and Y, once.
    pub(crate) vectors_ns: f64,
}

impl Copies {
    pub(crate) fn of(gpu: Timed<'_>) -> Option<Self> {
        let Transfers { matrix_ns, x_ns, y_ns } = gpu.measurement.details.transfers?;
        let reads_y: bool = gpu.record.setting.task.number("beta").is_some_and(|beta| beta != 0.0);
        Some(Self { matrix_ns, vectors_ns: x_ns + y_ns * if reads_y { 2.0 } else { 1.0 } })
    }

    /// From how many calls on some kernel of the `gpu`, with its copies, has a lower total than every one of the
    /// `cpu`: if X and Y stay on the GPU, and if they travel in every call.
    pub(crate) fn payback(self, cpu: &[Timed<'_>], gpu: &[Timed<'_>]) -> [Payback; 2] {
        [(self.vectors_ns, 0.0), (0.0, self.vectors_ns)].map(|(once_ns, each_ns): (f64, f64)| {
            let ahead_of_all = |gpu: &Timed<'_>| {
                cpu.iter().try_fold(1, |most: u64, cpu| {
                    let cost_ns: f64 = self.matrix_ns + once_ns + gpu.setup().value - cpu.setup().value;
                    let saving_ns: f64 = cpu.call() - gpu.call() - each_ns;
                    Some(most.max(calls_to_win_back(cost_ns, saving_ns)?))
                })
            };
            let least: Option<u64> = gpu.iter().filter_map(ahead_of_all).min();
            least.map_or(Payback::Never, |calls| Payback::After { calls, low: calls, high: calls })
        })
    }
}
