//! Geometric means over the matrices of a section, each with its interval, count and worst case.

use std::collections::BTreeSet;

use super::overview::{Case, Overview, Placed};
use super::table::Table;
use super::units;
use crate::statistics::{Basis, Duel, Estimate, Standings, Timed, geometric_mean};

pub(super) const CAPTION: &str = "Geometric mean of the speed-up of our fastest kernel on each input";
pub(super) const BY_RIVAL: &str = "Our fastest kernel over each rival alone";
pub(super) const TITLES: [&str; 6] =
    [">Geometric mean", ">95 % interval", "Verdict", ">Cases", ">Worst", "Worst case"];

pub(super) struct Mean {
    pub(super) speed_up: Estimate,
    pub(super) count: usize,
    /// The least speed-up, and the number of its matrix.
    worst: (f64, usize),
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

/// Our fastest kernel on each section.
pub(super) struct Means {
    /// Over the chosen reference, and over the best rival of each case.
    pub(super) overall: Table,
    /// Over each rival alone, where there are several.
    pub(super) by_rival: Table,
}

impl Means {
    pub(super) fn new(overview: &Overview<'_>) -> Self {
        let table = || Table::new(&[["Suite", "Case", "Over"].as_slice(), &TITLES].concat());
        let (mut overall, mut by_rival): (Table, Table) = (table(), table());
        for section in overview.sections() {
            let row = |over: &str, theirs: &Opponents<'_>| row(overview, &section, over, theirs);
            overall.extend(row(Basis::Chosen.words(), &|standings| {
                standings.candidates.iter().copied().filter(|_| standings.basis == Basis::Chosen).collect()
            }));
            for basis in [Basis::BestRival, Basis::Baseline] {
                overall.extend(row(basis.words(), &|standings| {
                    let is_fair: bool = standings.ranked().any(Timed::is_fair_rival);
                    standings
                        .ranked()
                        .filter(|timed| is_fair && timed.is_rival() && timed.basis() == basis)
                        .collect()
                }));
            }
            let timed =
                section.iter().flat_map(|(_, case)| case.standings.iter().flat_map(Standings::ranked));
            // By name, because a sweep picks other parameters on each matrix.
            let rivals: BTreeSet<&str> =
                timed.filter(|timed| timed.is_fair_rival()).map(|timed| timed.record.kernel.name()).collect();
            by_rival.extend(rivals.iter().filter(|_| rivals.len() > 1).filter_map(|&rival| {
                row(rival, &|standings| {
                    standings.ranked().filter(|timed| timed.record.kernel.name() == rival).collect()
                })
            }));
        }
        Self { overall: overall.without_blank_columns(), by_rival: by_rival.without_blank_columns() }
    }
}

type Opponents<'a> = dyn for<'s> Fn(&Standings<'s>) -> Vec<Timed<'s>> + 'a;

fn row(
    overview: &Overview<'_>,
    section: &[Placed<'_>],
    over: &str,
    theirs: &Opponents<'_>,
) -> Option<Vec<String>> {
    let mean: Mean = Mean::of(section, |_, standings| {
        let ours: Vec<Timed<'_>> = standings.ranked().filter(|timed| !timed.is_rival()).collect();
        Timed::duel(&ours, &theirs(standings))
    })?;
    let first: &Case<'_> = section[0].1;
    let names: [String; 3] =
        [first.suite().unwrap_or(Table::BLANK).to_owned(), overview.title(first), over.to_owned()];
    Some(names.into_iter().chain(mean.cells(section.len(), overview)).collect())
}
