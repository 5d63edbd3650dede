//! The order of one case's kernels.

use super::mean::fastest;
use super::{Duel, Reference};
use crate::estimate::{Estimate, Verdict, median};
use crate::records::{Amount, Measurement, Record};

/// A record that has a time.
#[derive(Clone, Copy)]
pub(crate) struct Timed<'a> {
    pub(crate) record: &'a Record,
    pub(crate) measurement: &'a Measurement,
    call_ns: f64,
}

impl<'a> Timed<'a> {
    pub(crate) fn of(record: &'a Record) -> Option<Self> {
        let measurement: &'a Measurement = record.measurement()?;
        Some(Self { record, measurement, call_ns: median(measurement.rounds_ns.iter().copied()) })
    }

    /// The time of a call, in nanoseconds: the median of its rounds, unless it has been [paired](Self::paired_with).
    pub(crate) fn call(self) -> f64 {
        self.call_ns
    }

    /// With the time that follows from `reference`'s and the speed-up over it. Two medians could come from rounds in
    /// which the machine had different speeds, and so contradict that speed-up.
    pub(crate) fn paired_with(self, reference: Self) -> Self {
        Self { call_ns: reference.call_ns / self.speed_up_over(reference).value, ..self }
    }

    /// In its work's own unit.
    pub(crate) fn rate(self) -> f64 {
        let amount: Amount = self.measurement.work.amount;
        amount.count() as f64 * 1e9 / self.call_ns / amount.unit().1
    }

    /// The model's bytes a second, over what memory gave in the same run.
    pub(crate) fn bandwidth_share(self) -> f64 {
        self.measurement.work.compulsory_bytes as f64 * 1e9
            / self.call_ns
            / self.measurement.limits.read_bandwidth
    }

    pub(crate) fn id(self) -> &'a str {
        &self.record.kernel.id
    }

    pub(crate) fn is(self, other: Self) -> bool {
        std::ptr::eq(self.record, other.record)
    }

    pub(crate) fn is_rival(self) -> bool {
        self.record.kernel.rival
    }

    pub(crate) fn is_ours(self) -> bool {
        self.record.kernel.is_ours()
    }

    /// Whether it is what a user of ours gets without choosing.
    pub(crate) fn is_auto(self) -> bool {
        self.record.kernel.is_auto()
    }

    /// What a rival is called as the reference.
    pub(crate) fn basis(self) -> Basis {
        if self.id().starts_with("reference-") { Basis::Baseline } else { Basis::BestRival }
    }

    /// Whether it is a rival that had all of its case's threads.
    pub(crate) fn is_fair_rival(self) -> bool {
        self.is_rival() && !(self.record.kernel.serial && self.record.setting.threads > Some(1))
    }

    pub(crate) fn rounds(self) -> &'a [f64] {
        &self.measurement.rounds_ns
    }

    pub(crate) fn speed_up_over(self, other: Self) -> Estimate {
        Estimate::paired(self.rounds(), other.rounds())
    }

    pub(crate) fn fastest(candidates: &[Self]) -> Option<Self> {
        fastest(&Self::rounds_of(candidates)).map(|pick| candidates[pick])
    }

    pub(crate) fn duel(ours: &[Self], theirs: &[Self]) -> Option<Duel> {
        Duel::new(&Self::rounds_of(ours), &Self::rounds_of(theirs))
    }

    /// The same in total, with set-up: each side's is that of its cheapest kernel for the number of calls.
    pub(crate) fn duel_in_total(ours: &[Self], theirs: &[Self]) -> Option<Duel> {
        let speed_up: Estimate = Self::cheapest(ours)?.total_speed_up_over(Self::cheapest(theirs)?)?;
        Self::duel(ours, theirs).map(|duel| duel.with_speed_up(speed_up))
    }

    fn rounds_of(kernels: &[Self]) -> Vec<&'a [f64]> {
        kernels.iter().map(|timed| timed.rounds()).collect()
    }
}

/// Why a kernel is its case's reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Basis {
    Chosen,
    BestRival,
    /// Our own plain code, which stands in where no library does the job.
    Baseline,
    /// There is no rival, or we had threads and no rival did.
    Fastest,
}

impl Basis {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Chosen => "chosen reference",
            Self::BestRival => "best rival",
            Self::Baseline => "baseline",
            Self::Fastest => "fastest kernel",
        }
    }
}

pub(crate) struct Standings<'a> {
    pub(crate) reference: Timed<'a>,
    pub(crate) basis: Basis,
    /// The kernels that the reference is the fastest of.
    pub(crate) candidates: Vec<Timed<'a>>,
    /// The ranked kernels, fastest first, each with its speed-up over the reference.
    pub(crate) places: Vec<(Timed<'a>, Estimate)>,
}

impl<'a> Standings<'a> {
    /// `None` if no ranked kernel among one case's `records` has a time, or its rounds were disturbed.
    pub(crate) fn new(records: &[&'a Record], chosen: Option<&Reference>) -> Option<Self> {
        if records.iter().any(|record| record.disturbance().is_some()) {
            return None;
        }
        let ranked = || {
            let ranked = records.iter().filter(|record| record.kernel.ranked);
            ranked.filter_map(|&record| Timed::of(record))
        };
        let has_fair_rival: bool = ranked().any(Timed::is_fair_rival);
        let qualifies = |timed: Timed<'a>, basis: Basis| match basis {
            Basis::Chosen => chosen.is_some_and(|chosen| chosen.matches(&timed.record.kernel)),
            Basis::BestRival | Basis::Baseline => {
                has_fair_rival && timed.is_rival() && timed.basis() == basis
            }
            Basis::Fastest => true,
        };
        let bases = [Basis::Chosen, Basis::BestRival, Basis::Baseline, Basis::Fastest];
        let basis: Basis = bases.into_iter().find(|&basis| ranked().any(|timed| qualifies(timed, basis)))?;
        let candidates: Vec<Timed<'a>> = ranked().filter(|&timed| qualifies(timed, basis)).collect();
        let reference: Timed<'a> = Timed::fastest(&candidates)?;
        let candidates: Vec<Timed<'a>> =
            candidates.into_iter().map(|timed| timed.paired_with(reference)).collect();
        let mut places: Vec<(Timed<'a>, Estimate)> =
            ranked().map(|timed| (timed.paired_with(reference), timed.speed_up_over(reference))).collect();
        places.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
        Some(Self { reference, basis, candidates, places })
    }

    pub(crate) fn ranked(&self) -> impl Iterator<Item = Timed<'a>> {
        self.places.iter().map(|&(timed, _)| timed)
    }

    pub(crate) fn winner(&self) -> Timed<'a> {
        self.places[0].0
    }

    /// The speed-up of `kernel`'s total over the least among the reference's candidates, and whose that is.
    pub(crate) fn in_total(&self, kernel: Timed<'a>) -> Option<(Estimate, Timed<'a>)> {
        let cheapest: Timed<'a> = Timed::cheapest(&self.candidates)?;
        Some((kernel.total_speed_up_over(cheapest)?, cheapest))
    }

    pub(crate) fn place_of(&self, record: &Record) -> Option<(Timed<'a>, Estimate)> {
        self.places.iter().copied().find(|(timed, _)| std::ptr::eq(timed.record, record))
    }

    /// The kernels that the winner is not clearly faster than.
    pub(crate) fn ties(&self) -> impl Iterator<Item = Timed<'a>> {
        self.ranked().skip(1).filter(|&other| self.winner().speed_up_over(other).verdict() != Verdict::Faster)
    }
}
