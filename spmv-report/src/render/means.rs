//! Geometric means over the matrices of a section, each with its interval, count and worst case.

use std::collections::BTreeSet;

use super::overview::{Case, Overview, Placed};
use super::plugins;
use crate::estimate::Estimate;
use crate::records::KernelRecord;
use crate::statistics::{Basis, Duel, Standings, Timed, geometric_mean};
use crate::table::Table;
use crate::units;

pub(super) const PER_CALL: &str = "Geometric mean of the speed-up of one call";
pub(super) const IN_TOTAL: &str = "Geometric mean of the speed-up in total, with set-up";
pub(super) const BY_RIVAL: &str = "The speed-up of one call over each rival alone";
/// What stands in for `auto` where it did not run.
const PICKED: &str = "our fastest, picked afterwards";
pub(super) const TITLES: [&str; 6] =
    [">Geometric mean", ">95 % interval", "Verdict", ">Cases", ">Worst", "Worst case"];

pub(super) struct Mean {
    pub(super) speed_up: Estimate,
    pub(super) count: usize,
    /// The least speed-up, and the number of its matrix.
    pub(super) worst: (f64, usize),
}

impl Mean {
    /// Over the cases for which `duel` has one.
    pub(super) fn of<'a>(
        cases: &[Placed<'a>],
        duel: impl Fn(Placed<'a>, &'a Standings<'a>) -> Option<Duel>,
    ) -> Option<Self> {
        let of_case =
            |&(matrix, case): &Placed<'a>| Some((duel((matrix, case), case.standings.as_ref()?)?, matrix));
        let (duels, matrices): (Vec<Duel>, Vec<usize>) = cases.iter().filter_map(of_case).unzip();
        let worst: (f64, usize) =
            duels.iter().map(|duel| duel.speed_up.value).zip(matrices).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Self { speed_up: geometric_mean(&duels), count: duels.len(), worst })
    }

    /// Under [`TITLES`]. The count is out of `cases`, if it is fewer.
    pub(super) fn cells(&self, cases: usize, overview: &Overview<'_>) -> [String; 6] {
        let out_of: String =
            if self.count < cases { format!(" of {}", units::count(cases)) } else { String::new() };
        [
            units::speed_up(self.speed_up.value),
            units::interval(self.speed_up),
            self.speed_up.verdict().words().into(),
            units::count(self.count) + &out_of,
            units::speed_up(self.worst.0),
            overview.matrices[self.worst.1].label.clone(),
        ]
    }
}

/// Our speed-up on each section. It is `auto`'s, if that was among the kernels.
pub(super) struct Means {
    /// Over the chosen reference, and over the best rival of each case.
    pub(super) per_call: Table,
    /// The same for the set-up and all calls.
    pub(super) in_total: Table,
    /// Over each rival alone, where there are several.
    pub(super) by_rival: Table,
    /// Not ours, but each plugin's.
    pub(super) plugins: Table,
}

/// [`Timed::duel`] or [`Timed::duel_in_total`].
pub(super) type Measure<'s> = fn(&[Timed<'s>], &[Timed<'s>]) -> Option<Duel>;

impl Means {
    pub(super) fn new(overview: &Overview<'_>) -> Self {
        let table = || Table::new(&[["Kernel", "Suite", "Case", "Over"].as_slice(), &TITLES].concat());
        let (mut per_call, mut in_total, mut by_rival): (Table, Table, Table) = (table(), table(), table());
        for section in overview.sections() {
            for basis in [Basis::Chosen, Basis::BestRival, Basis::Baseline] {
                let theirs = |standings| opponents(standings, basis);
                per_call.extend(row(overview, &section, basis.words(), Timed::duel, theirs));
                in_total.extend(row(overview, &section, basis.words(), Timed::duel_in_total, theirs));
            }
            let timed =
                section.iter().flat_map(|(_, case)| case.standings.iter().flat_map(Standings::ranked));
            // By name, because a sweep picks other parameters on each matrix.
            let rivals: BTreeSet<&str> =
                timed.filter(|timed| timed.is_fair_rival()).map(|timed| timed.record.kernel.name()).collect();
            by_rival.extend(rivals.iter().filter(|_| rivals.len() > 1).filter_map(|&rival| {
                row(overview, &section, rival, Timed::duel, |standings| {
                    standings.ranked().filter(|timed| timed.record.kernel.name() == rival).collect()
                })
            }));
        }
        let [per_call, in_total, by_rival] = [per_call, in_total, by_rival].map(Table::without_blank_columns);
        Self { per_call, in_total, by_rival, plugins: plugins::table(overview) }
    }

    /// Each table with its caption, the headline first.
    pub(super) fn tables(&self) -> [(&'static str, &Table); 4] {
        [
            (PER_CALL, &self.per_call),
            (IN_TOTAL, &self.in_total),
            (plugins::CAPTION, &self.plugins),
            (BY_RIVAL, &self.by_rival),
        ]
    }
}

/// The kernels of a case that a mean on this `basis` is over.
pub(super) fn opponents<'s>(standings: &Standings<'s>, basis: Basis) -> Vec<Timed<'s>> {
    let is_fair: bool = standings.ranked().any(Timed::is_fair_rival);
    match basis {
        Basis::Chosen if standings.basis == basis => standings.candidates.clone(),
        _ => {
            standings.ranked().filter(|timed| is_fair && timed.is_rival() && timed.basis() == basis).collect()
        }
    }
}

fn row<'s>(
    overview: &Overview<'_>,
    section: &[Placed<'s>],
    over: &str,
    measure: Measure<'s>,
    theirs: impl Fn(&'s Standings<'s>) -> Vec<Timed<'s>>,
) -> Option<Vec<String>> {
    let mut kernels = section.iter().flat_map(|(_, case)| &case.records).map(|record| &record.kernel);
    // Against `auto` itself, the question is what choosing by hand would gain.
    let is_opponent = |(_, case): &Placed<'s>| case.standings.iter().flat_map(&theirs).any(Timed::is_auto);
    let auto: Option<&KernelRecord> =
        kernels.find(|kernel| kernel.is_auto()).filter(|_| !section.iter().any(is_opponent));
    let is_ours = |timed: &Timed<'s>| if auto.is_some() { timed.is_auto() } else { timed.is_ours() };
    let mean: Mean = Mean::of(section, |_, standings| {
        measure(&standings.ranked().filter(is_ours).collect::<Vec<Timed<'s>>>(), &theirs(standings))
    })?;
    let first: &Case<'_> = section[0].1;
    let names: [String; 4] = [
        auto.map_or(PICKED, KernelRecord::name).to_owned(),
        first.suite().unwrap_or(Table::BLANK).to_owned(),
        overview.title(first),
        over.to_owned(),
    ];
    Some(names.into_iter().chain(mean.cells(overview.full_size(section), overview)).collect())
}
