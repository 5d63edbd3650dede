//! Each case in one line: the winner, by how much, over what and how surely.

use super::means::opponents;
use super::overview::{Case, Overview};
use crate::estimate::{Estimate, Verdict};
use crate::records::{Record, Rejection};
use crate::statistics::{Basis, Standings, Timed};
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
    "Compared",
    "Tied with",
    "Least total",
    ">Total",
];

pub(super) struct Headline<'a> {
    pub(super) winner: Timed<'a>,
    /// `None` if it ran alone.
    pub(super) lead: Option<Lead>,
    pub(super) ties: Vec<String>,
    /// The kernel with the least total for the case's calls, and that total.
    pub(super) cheapest: Option<[String; 2]>,
}

pub(super) struct Lead {
    /// The winner's, or if a rival has won, that of our fastest kernel over it.
    pub(super) speed_up: Estimate,
    /// Which two kernels that is of.
    pub(super) compared: String,
    is_loss: bool,
}

impl Lead {
    fn new(standings: &Standings<'_>) -> Option<Self> {
        let winner: Timed<'_> = standings.winner();
        let ours: Option<Timed<'_>> = standings.ranked().find(|timed| timed.is_ours());
        if let Some(ours) = ours.filter(|_| winner.is_rival()) {
            let compared: String = plain(&format!("{}, our fastest, over it", ours.id()));
            return Some(Self { speed_up: ours.speed_up_over(winner), compared, is_loss: true });
        }
        let (over, role): (Timed<'_>, &str) = match winner.is(standings.reference) {
            false => (standings.reference, standings.basis.words()),
            true => (standings.ranked().nth(1)?, "runner-up"),
        };
        let compared: String = plain(&format!("over {} ({role})", over.id()));
        Some(Self { speed_up: winner.speed_up_over(over), compared, is_loss: false })
    }

    pub(super) fn verdict(&self) -> &'static str {
        match self.speed_up.verdict() {
            Verdict::Slower if self.is_loss => "we lose",
            verdict => verdict.words(),
        }
    }
}

impl<'a> Headline<'a> {
    pub(super) fn new(standings: &Standings<'a>) -> Self {
        Self {
            winner: standings.winner(),
            lead: Lead::new(standings),
            ties: standings.ties().map(|timed| plain(timed.id())).collect(),
            cheapest: Timed::cheapest(&standings.ranked().collect::<Vec<Timed<'a>>>())
                .and_then(|cheapest| Some([plain(cheapest.id()), units::time(cheapest.total()?)])),
        }
    }

    /// The cells from the kernel on.
    fn cells(&self) -> Vec<String> {
        let mut cells: Vec<String> = vec![self.winner.id().to_owned(), units::time(self.winner.call())];
        cells.extend(self.lead.iter().flat_map(|lead @ Lead { speed_up, compared, .. }| {
            [
                units::speed_up(speed_up.value),
                units::interval(*speed_up),
                lead.verdict().into(),
                compared.clone(),
            ]
        }));
        cells.extend(self.lead.as_ref().map(|_| some_of(&self.ties, 1)));
        cells.resize(TITLES.len() - 3, String::new());
        cells.extend(self.cheapest.clone().unwrap_or([Table::BLANK; 2].map(str::to_owned)));
        cells
    }
}

/// A sentence that counts our wins and losses against the best rival, for our fastest kernel and for `auto`.
pub(super) fn score(overview: &Overview<'_>) -> Option<String> {
    let count = |is_among: fn(Timed<'_>) -> bool| {
        let standings =
            overview.cases().filter(|(_, case)| !case.is_repeated).flat_map(|(_, case)| &case.standings);
        let verdicts = standings.filter_map(|standings| {
            let rival: Timed<'_> = Timed::fastest(&opponents(standings, Basis::BestRival))?;
            Some(standings.ranked().find(|&timed| is_among(timed))?.speed_up_over(rival).verdict())
        });
        let verdicts: Vec<Verdict> = verdicts.collect();
        let [wins, losses, ties]: [String; 3] = [Verdict::Faster, Verdict::Slower, Verdict::Unclear]
            .map(|verdict| units::count(verdicts.iter().filter(|&&own| own == verdict).count()));
        let cases: String = units::counted(verdicts.len(), "case", "cases");
        (!verdicts.is_empty()).then(|| format!("wins {wins} of {cases}, loses {losses} and ties {ties}"))
    };
    let score: String = match (count(|timed| timed.is_ours())?, count(|timed| timed.is_auto())) {
        (fastest, Some(auto)) if auto == fastest => format!("auto {auto}"),
        (fastest, Some(auto)) => format!("auto {auto}; our fastest kernel {fastest}"),
        (fastest, None) => format!("our fastest kernel {fastest}"),
    };
    Some(format!("Against the best rival, per call, {score}."))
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
