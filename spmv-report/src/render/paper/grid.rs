//! One setting's speed-ups, by kernel and matrix. As a template it is the heat map.

use askama::Template;

use crate::estimate::{Estimate, Verdict};
use crate::keyed::distinct;
use crate::render::means::Mean;
use crate::render::overview::{Case, Overview, Placed};
use crate::statistics::{Basis, Timed};
use crate::text::plain;
use crate::units;

/// A cell's width and height, and the width of a letter at most, in pixels.
const CELL: (usize, usize) = (54, 20);
const LETTER: usize = 7;

#[derive(Template)]
#[template(path = "paper/heat_map.svg")]
pub(super) struct Grid {
    pub(super) case: String,
    pub(super) over: &'static str,
    pub(super) matrices: Vec<String>,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) kernel: String,
    pub(super) cells: Vec<Cell>,
    /// It has no speed-up unless every matrix has one.
    pub(super) mean: Cell,
}

pub(super) struct Cell {
    pub(super) speed_up: Option<f64>,
    pub(super) text: String,
    verdict: Verdict,
    pub(super) is_winner: bool,
}

impl Grid {
    pub(super) fn new(overview: &Overview<'_>, section: &[Placed<'_>]) -> Self {
        let basis_of =
            |case: &Case<'_>| case.standings.as_ref().map_or(Basis::Fastest, |standings| standings.basis);
        let basis: Basis = section.iter().map(|(_, case)| basis_of(case)).min().unwrap_or(Basis::Fastest);
        // A case with another kind of reference would be read against the wrong one.
        let cases: Vec<Placed<'_>> =
            section.iter().copied().filter(|(_, case)| basis_of(case) == basis).collect();
        let took_part = cases.iter().flat_map(|&(_, case)| {
            let records = case.records.iter().filter(|record| record.kernel.ranked);
            records
                .filter(|record| record.rejection().is_none_or(|why| why.is_fault()))
                .map(|record| case.selected_id(record))
        });
        let row = |id: &str| {
            let mean: Option<Mean> = Mean::of(&cases, |(_, case), standings| {
                Timed::duel(&[case.timed(id)?], &standings.candidates)
            });
            Row {
                kernel: plain(id),
                cells: cases.iter().map(|(_, case)| Cell::of_kernel(case, id)).collect(),
                mean: mean
                    .filter(|mean| mean.count == cases.len())
                    .map_or(Cell::word("–"), |mean| Cell::of(mean.speed_up)),
            }
        };
        let suite: String =
            cases[0].1.suite().map_or(String::new(), |suite| format!(", suite {}", plain(suite)));
        Self {
            case: overview.title(cases[0].1) + &suite,
            over: basis.words(),
            matrices: cases.iter().map(|&(matrix, _)| overview.matrices[matrix].label.clone()).collect(),
            rows: distinct(took_part, |&id| id).into_iter().map(row).collect(),
        }
    }

    pub(super) fn caption(&self) -> String {
        format!("Speed-up of one call over the {}: {}", self.over, self.case)
    }

    /// Where the cells start.
    fn left(&self) -> usize {
        12 + LETTER * self.rows.iter().map(|row| row.kernel.chars().count()).max().unwrap_or(0)
    }

    /// The matrices' names slant at 45 degrees.
    fn top(&self) -> usize {
        40 + 5 * self.matrices.iter().map(|name| name.chars().count()).fold(4, usize::max)
    }

    fn width(&self) -> usize {
        let cells: usize =
            self.left() + CELL.0 * (self.matrices.len() + 1) + self.top().saturating_sub(80).max(8);
        cells.max(12 + LETTER * self.caption().chars().count()).max(440)
    }

    fn height(&self) -> usize {
        self.top() + CELL.1 * self.rows.len() + 26
    }
}

impl Row {
    pub(super) fn with_mean(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().chain([&self.mean])
    }
}

impl Cell {
    fn word(text: &str) -> Self {
        Self { speed_up: None, text: text.into(), verdict: Verdict::Unclear, is_winner: false }
    }

    fn of(speed_up: Estimate) -> Self {
        Self {
            speed_up: Some(speed_up.value),
            verdict: speed_up.verdict(),
            ..Self::word(&units::ratio(speed_up.value))
        }
    }

    fn of_kernel(case: &Case<'_>, id: &str) -> Self {
        let record = case.records.iter().find(|record| case.selected_id(record) == id);
        let Some((record, standings)) = record.zip(case.standings.as_ref()) else { return Self::word("–") };
        match (standings.place_of(record), record.rejection()) {
            (Some((timed, speed_up)), _) => {
                Self { is_winner: timed.is(standings.winner()), ..Self::of(speed_up) }
            }
            (_, Some(why)) if why.is_fault() => Self::word(why.status()),
            _ => Self::word("–"),
        }
    }

    /// Its fill, and a sign that says the same in grey.
    fn look(&self) -> (&'static str, &'static str) {
        let factor: f64 = self.speed_up.map_or(1.0, |value| value.max(value.recip()));
        let shade: usize = usize::from(factor >= 1.25) + usize::from(factor >= 2.0);
        match self.verdict {
            Verdict::Faster => (["#dfecfa", "#b1d1f2", "#7cb2e8"][shade], "▲"),
            Verdict::Slower => (["#fdeedc", "#f9d3a5", "#f1ad61"][shade], "▼"),
            Verdict::Unclear => ("#ffffff", ""),
        }
    }
}
