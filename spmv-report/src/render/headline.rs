//! Each case in one line: the winner, by how much, over what and how surely.

use super::overview::{Case, Overview};
use crate::estimate::Estimate;
use crate::records::{Record, Rejection};
use crate::statistics::{Standings, Timed};
use crate::table::Table;
use crate::text::{plain, some_of};
use crate::units;

/// After that of the input.
const TITLES: [&str; 10] = [
    "Case",
    "Fastest kernel",
    ">Time",
    ">Speed-up",
    ">95 % interval",
    "Verdict",
    "Over",
    "Tied with",
    "Least total",
    ">Total",
];

pub(super) struct Headline<'a> {
    pub(super) winner: Timed<'a>,
    /// `None` if it ran alone.
    pub(super) lead: Option<Lead<'a>>,
    pub(super) ties: Vec<String>,
    /// The kernel with the least total for the case's calls, and that total.
    pub(super) cheapest: Option<[String; 2]>,
}

pub(super) struct Lead<'a> {
    pub(super) speed_up: Estimate,
    pub(super) over: Timed<'a>,
    /// What that kernel is to the winner.
    pub(super) role: &'static str,
}

impl<'a> Headline<'a> {
    pub(super) fn new(standings: &Standings<'a>) -> Self {
        let winner: Timed<'a> = standings.winner();
        let ours: Option<Timed<'a>> = standings.ranked().find(|timed| !winner.is_ours() && timed.is_ours());
        let over: Option<(Timed<'a>, &'static str)> = match ours {
            _ if !winner.is(standings.reference) => Some((standings.reference, standings.basis.words())),
            Some(ours) => Some((ours, "our fastest")),
            None => standings.ranked().nth(1).map(|second| (second, "runner-up")),
        };
        Self {
            winner,
            lead: over.map(|(over, role)| Lead { speed_up: winner.speed_up_over(over), over, role }),
            ties: standings.ties().map(|timed| plain(timed.id())).collect(),
            cheapest: Timed::cheapest(&standings.ranked().collect::<Vec<Timed<'a>>>())
                .and_then(|cheapest| Some([plain(cheapest.id()), units::time(cheapest.total()?)])),
        }
    }

    /// The cells from the kernel on.
    fn cells(&self) -> Vec<String> {
        let mut cells: Vec<String> =
            vec![self.winner.id().to_owned(), units::time(self.winner.measurement.median_ns)];
        cells.extend(self.lead.iter().flat_map(|&Lead { speed_up, over, role }| {
            let verdict: String = speed_up.verdict().words().into();
            [
                units::speed_up(speed_up.value),
                units::interval(speed_up),
                verdict,
                format!("{} ({role})", over.id()),
            ]
        }));
        cells.extend(self.lead.as_ref().map(|_| some_of(&self.ties, 1)));
        cells.resize(TITLES.len() - 3, String::new());
        cells.extend(self.cheapest.clone().unwrap_or([Table::BLANK; 2].map(str::to_owned)));
        cells
    }
}

/// Why a case has no winner.
pub(super) fn no_winner(case: &Case<'_>) -> &'static str {
    let has_fault: bool = case.records.iter().copied().filter_map(Record::rejection).any(Rejection::is_fault);
    match (&case.records[0].input.shape, has_fault) {
        _ if case.disturbance().is_some() => "none: a core was busy",
        (None, true) => "none: the matrix did not load",
        (None, false) => "none: the matrix is too large",
        (Some(_), true) => "none: wrong or failed",
        (Some(_), false) => "none: skipped or not ranked",
    }
}

/// The first `most` cases, and a sentence on the rest if there are more.
pub(super) fn table(overview: &Overview<'_>, most: usize) -> (Table, Option<String>) {
    let noun: &str = overview.nouns().0;
    let first: String = noun[..1].to_uppercase() + &noun[1..];
    let mut table: Table = Table::new(&[&[first.as_str()], &TITLES[..]].concat());
    let mut cases = overview.cases().filter(|(_, case)| !case.is_repeated);
    for (matrix, case) in cases.by_ref().take(most) {
        let rest: Vec<String> = case
            .standings
            .as_ref()
            .map_or_else(|| vec![no_winner(case).into()], |standings| Headline::new(standings).cells());
        let cells = [overview.matrices[matrix].label.clone(), overview.title(case)].into_iter().chain(rest);
        table.add(cells.chain(std::iter::repeat(String::new())).take(1 + TITLES.len()));
    }
    let more: Option<usize> = Some(cases.count()).filter(|&more| more > 0);
    (
        table.without_blank_columns(),
        more.map(|more| {
            format!(
                "The HTML report and results.csv have {}.",
                units::counted(more, "more case", "more cases")
            )
        }),
    )
}
