//! Matrices by kernels: each kernel's speed-up over its case's reference.

use askama::Template;

use super::{Grid, Site, mark};
use crate::estimate::{Estimate, Verdict};
use crate::keyed::{distinct, grouped};
use crate::records::Record;
use crate::render::means::{self, Mean};
use crate::render::overview::{Case, Placed};
use crate::statistics::{Basis, Standings, Timed};
use crate::table::Table;
use crate::text::plain;
use crate::units;

/// A clear difference gets a stronger shade from each of these factors on.
const SHADES: [f64; 2] = [1.25, 2.0];

/// The sections that share kernels: those of one kind of machine, suite and device.
pub(super) struct Board<'a> {
    kernels: Vec<&'a str>,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    cases: &'a [Placed<'a>],
    /// What the speed-ups are over. Cases that lack such a reference stay out of the means.
    basis: Basis,
    /// For each of the board's kernels.
    means: Vec<Option<Mean>>,
}

#[derive(Template)]
#[template(path = "heat_map.html")]
pub(super) struct HeatMap {
    title: String,
    kernels: Vec<String>,
    blocks: Vec<Block>,
    means: Table,
}

struct Block {
    title: String,
    /// A matrix's label, its link, and its cells.
    rows: Vec<(String, String, Vec<Cell>)>,
    means: Vec<Cell>,
}

#[derive(Default)]
struct Cell {
    class: String,
    text: String,
    hint: String,
}

pub(super) fn boards<'a>(sections: &'a [Vec<Placed<'a>>]) -> Vec<Board<'a>> {
    let of_board = |section: &&'a Vec<Placed<'a>>| {
        (section[0].1.kind, section[0].1.suite(), section[0].1.setting().arena())
    };
    let boards = grouped(sections, of_board).into_iter().map(Board::new);
    boards.filter(|board| board.kernels.len() > 1).collect()
}

fn record_of<'a>(case: &Case<'a>, kernel: &str) -> Option<&'a Record> {
    case.records.iter().copied().find(|record| case.selected_id(record) == kernel)
}

impl<'a> Board<'a> {
    fn new(sections: Vec<&'a Vec<Placed<'a>>>) -> Self {
        let records = || {
            sections
                .iter()
                .copied()
                .flatten()
                .flat_map(|&(_, case)| case.records.iter().map(move |&record| (case, record)))
        };
        let took_part =
            |record: &Record| record.kernel.ranked && record.rejection().is_none_or(|why| why.is_fault());
        let shown: Vec<&str> = distinct(
            records().filter(|(_, record)| took_part(record)).map(|(case, record)| case.selected_id(record)),
            |&id| id,
        );
        // In the order of the registry, which the first case has whole.
        let mut kernels: Vec<&'a str> =
            distinct(records().map(|(case, record)| case.selected_id(record)), |&id| id);
        kernels.retain(|kernel| shown.contains(kernel));

        let section = |cases: &&'a Vec<Placed<'a>>| {
            let basis: Basis = cases
                .iter()
                .flat_map(|(_, case)| &case.standings)
                .map(|standings| standings.basis)
                .min()
                .unwrap_or(Basis::Fastest);
            let mean = |kernel: &&str| {
                Mean::of(cases, |(_, case), standings| {
                    let (timed, _): (Timed<'_>, Estimate) = standings.place_of(record_of(case, kernel)?)?;
                    Timed::duel(&[timed], &standings.candidates).filter(|_| standings.basis == basis)
                })
            };
            Section { cases, basis, means: kernels.iter().map(mean).collect() }
        };
        Self { sections: sections.iter().map(section).collect(), kernels }
    }

    /// `None` if the sheet has none of its matrices.
    pub(super) fn draw(&self, site: Site<'_>, sheet: usize) -> Option<HeatMap> {
        let (overview, first) = (site.overview, self.sections[0].cases[0].1);
        let mut table: Table = Table::new(&[["Case", "Over", "Kernel"].as_slice(), &means::TITLES].concat());
        let mut blocks: Vec<Block> = Vec::new();
        for Section { cases, basis, means } in &self.sections {
            let title: String = overview.title(cases[0].1);
            for (kernel, mean) in
                self.kernels.iter().zip(means).filter_map(|(&kernel, mean)| Some((kernel, mean.as_ref()?)))
            {
                table.add(
                    [title.clone(), basis.words().into(), kernel.into()]
                        .into_iter()
                        .chain(mean.cells(cases.len(), overview)),
                );
            }
            let row = |&(matrix, case): &Placed<'_>| {
                let place: Option<usize> =
                    overview.matrices[matrix].cases.iter().position(|other| std::ptr::eq(other, case));
                let cells = self
                    .kernels
                    .iter()
                    .map(|kernel| Cell::of_kernel(record_of(case, kernel), case.standings.as_ref()));
                (overview.matrices[matrix].label.clone(), site.link(matrix, place), cells.collect())
            };
            let rows: Vec<_> = cases
                .iter()
                .filter(|(matrix, _)| site.matrices_on(sheet).contains(matrix))
                .map(row)
                .collect();
            let means = means
                .iter()
                .filter(|_| cases.len() > 1)
                .map(|mean| Cell::of_mean(mean.as_ref(), cases.len()))
                .collect();
            blocks.extend((!rows.is_empty()).then(|| Block {
                title: format!("{title}: over the {}", basis.words()),
                rows,
                means,
            }));
        }
        let suite: String = first.suite().map_or(String::new(), |suite| format!(", suite {suite}"));
        let title: String = plain(&format!("{} kernels{suite}", first.setting().device.to_uppercase()));
        let kernels: Vec<String> = self.kernels.iter().map(|kernel| plain(kernel)).collect();
        (!blocks.is_empty()).then_some(HeatMap { title, kernels, blocks, means: table })
    }
}

impl Cell {
    fn of_kernel(record: Option<&Record>, standings: Option<&Standings<'_>>) -> Self {
        let Some((record, standings)) = record.zip(standings) else { return Self::default() };
        let (id, reference): (&str, &str) = (&record.kernel.id, standings.reference.id());
        let mut cell: Self = match (record.rejection(), standings.place_of(record)) {
            (Some(why), _) if why.is_fault() => {
                Self { class: "fault".into(), text: format!("✗ {}", why.status()), hint: why.to_string() }
            }
            (Some(why), _) => Self { class: "skip".into(), text: "–".into(), hint: why.to_string() },
            (_, Some((timed, _))) if timed.is(standings.reference) => {
                Self { class: "reference".into(), text: "ref".into(), hint: standings.basis.words().into() }
            }
            (_, Some((_, speed_up))) => Self::of_speed_up(speed_up, format!("over {reference}")),
            (_, None) => Self::default(),
        };
        if standings.winner().id() == id {
            cell.class += " winner";
        }
        Self { hint: plain(&format!("{id}: {}", cell.hint)), ..cell }
    }

    fn of_mean(mean: Option<&Mean>, cases: usize) -> Self {
        let Some(mean) = mean else { return Self::default() };
        let cell: Self = Self::of_speed_up(mean.speed_up, format!("on {} of {cases} matrices", mean.count));
        Self { text: cell.text + if mean.count < cases { "*" } else { "" }, ..cell }
    }

    fn of_speed_up(speed_up: Estimate, remark: String) -> Self {
        let verdict: Verdict = speed_up.verdict();
        let (class, sign): (&str, &str) = mark(verdict);
        let shade: usize =
            SHADES.iter().filter(|&&factor| speed_up.value.max(speed_up.value.recip()) >= factor).count();
        Self {
            class: format!("{class}{shade}"),
            text: format!("{sign} {}", units::ratio(speed_up.value)),
            hint: format!("{}, {} {remark}", verdict.words(), units::interval(speed_up)),
        }
    }
}
