//! The report as static pages, which need no script, font or network.

mod answer;
mod axes;
mod changes;
mod chart;
mod comparisons;
mod heat_map;
mod matrix;
mod picture;
pub(super) mod profile;
mod provenance;
pub(super) mod size;
mod trends;
mod winners;

use std::fs;
use std::ops::Range;
use std::path::Path;

use answer::Answer;
use anyhow::{Context, Result};
use askama::Template;
pub(super) use changes::write_changes;
pub(super) use chart::Chart;
use heat_map::HeatMap;
use matrix::Details;
use provenance::Provenance;
pub use trends::write_trends;
use winners::Winners;

use super::means::{self, Means};
use super::overview::{Overview, Placed};
use super::summary::Summary;
use super::troubles::Troubles;
use super::{advice, gpu_pays};
use crate::estimate::Verdict;
use crate::store::{Folder, INDEX, PAGES};
use crate::table::Table;
use crate::units;

/// Up to this many matrices, the whole report is one page.
const ON_ONE_PAGE: usize = 12;
/// How many matrices share a page of winners and heat maps.
const ON_A_SHEET: usize = 100;
/// How many faults are shown at once, and how many are listed at all.
const FAULTS: (usize, usize) = (4, 300);

/// A page's place in the report.
#[derive(Clone, Copy)]
struct Site<'a> {
    summary: &'a Summary<'a>,
    overview: &'a Overview<'a>,
    folder: &'a Path,
    /// The way from the page to the folder.
    root: &'static str,
}

impl Site<'_> {
    fn is_one_page(&self) -> bool {
        self.overview.matrices.len() <= ON_ONE_PAGE
    }

    /// To a matrix's details, or to one of its cases.
    fn link(&self, matrix: usize, case: Option<usize>) -> String {
        let page: String = if self.is_one_page() {
            String::new()
        } else {
            format!("{}{PAGES}/matrix-{}.html", self.root, matrix + 1)
        };
        format!("{page}#{}", anchor(matrix, case))
    }

    fn sheets(&self) -> usize {
        self.overview.matrices.len().div_ceil(ON_A_SHEET)
    }

    fn matrices_on(&self, sheet: usize) -> Range<usize> {
        sheet * ON_A_SHEET..self.overview.matrices.len().min((sheet + 1) * ON_A_SHEET)
    }

    fn sheet_file(sheet: usize) -> String {
        if sheet == 0 { INDEX.into() } else { format!("{PAGES}/sheet-{}.html", sheet + 1) }
    }

    fn sheet_link(&self, sheet: usize) -> String {
        format!("{}{}#winners", self.root, Self::sheet_file(sheet))
    }
}

fn anchor(matrix: usize, case: Option<usize>) -> String {
    case.map_or(format!("m{}", matrix + 1), |case| format!("m{}-{}", matrix + 1, case + 1))
}

/// A class and a sign, so that a verdict never rests on colour alone.
fn mark(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Faster => ("faster", "▲"),
        Verdict::Slower => ("slower", "▼"),
        Verdict::Unclear => ("unclear", "≈"),
    }
}

#[derive(Template)]
#[template(path = "table.html")]
struct Grid<'a> {
    table: &'a Table,
}

impl<'a> Grid<'a> {
    fn of(table: &'a Table) -> Self {
        Self { table }
    }
}

#[derive(Template)]
#[template(path = "index.html")]
struct Index<'a> {
    site: Site<'a>,
    troubles: &'a Troubles,
    means: &'a Means,
    answers: Vec<Answer>,
    /// The same, if they are too many for sentences.
    advice: Table,
    sizes: Vec<Chart>,
    gpu_pays: Table,
    winners: Winners<'a>,
    heat_maps: Vec<HeatMap>,
    profiles: Vec<Chart>,
    details: Vec<Details>,
    provenance: Provenance,
}

impl Index<'_> {
    /// How many results have each status.
    fn tally(&self) -> Vec<(&'static str, usize)> {
        let cases = &self.site.overview.results.cases;
        let statuses = cases.results.iter().map(|record| record.rejection());
        let statuses = statuses.chain(cases.further_faults().map(|point| point.record.rejection()));
        let statuses: Vec<&str> =
            statuses.map(|rejection| rejection.map_or("verified", |rejection| rejection.status())).collect();
        let count = |status: &str| statuses.iter().filter(|&&found| found == status).count();
        ["verified", "wrong", "failed", "skipped"].map(|status| (status, count(status))).into()
    }
}

#[derive(Template)]
#[template(path = "sheet.html")]
struct Sheet<'a> {
    number: usize,
    winners: Winners<'a>,
    heat_maps: Vec<HeatMap>,
}

#[derive(Template)]
#[template(path = "matrix_page.html")]
struct MatrixPage {
    details: Details,
    back: String,
}

pub(super) fn write(folder: &Folder, summary: &Summary<'_>) -> Result<()> {
    let Summary { overview, advice, gpu_pays, means, troubles } = summary;
    let top: Site<'_> = Site { summary, overview, folder: folder.path(), root: "" };
    let (sections, all): (Vec<Vec<Placed<'_>>>, Range<usize>) =
        (overview.sections(), 0..overview.matrices.len());
    let boards: Vec<heat_map::Board<'_>> = heat_map::boards(&sections);
    let heat_maps =
        |site: Site<'_>, sheet: usize| boards.iter().filter_map(|board| board.draw(site, sheet)).collect();
    if !top.is_one_page() {
        let site: Site<'_> = Site { root: "../", ..top };
        // Not synced one by one: the index comes last, and nothing leads here without it.
        let write = |name: String, page: String| {
            fs::write(folder.path().join(&name), page).with_context(|| format!("cannot write {name}"))
        };
        fs::create_dir(folder.path().join(PAGES)).with_context(|| format!("cannot create {PAGES}"))?;
        for sheet in 1..site.sheets() {
            let page: Sheet<'_> = Sheet {
                number: sheet + 1,
                winners: Winners::new(site, sheet),
                heat_maps: heat_maps(site, sheet),
            };
            write(Site::sheet_file(sheet), page.render()?)?;
        }
        for matrix in all.clone() {
            let mut details: Details = Details::new(site, matrix);
            Chart::match_styles(details.charts.iter_mut().collect());
            let page: MatrixPage = MatrixPage { details, back: site.sheet_link(matrix / ON_A_SHEET) };
            write(format!("{PAGES}/matrix-{}.html", matrix + 1), page.render()?)?;
        }
    }
    let in_sentences: bool = advice::fits_in_sentences(advice);
    let mut index: Index<'_> = Index {
        answers: advice.iter().filter(|_| in_sentences).map(Answer::new).collect(),
        advice: advice::table(advice, if in_sentences { 0 } else { ON_A_SHEET }),
        sizes: if overview.matrices.len() > 1 { size::charts(overview, &sections) } else { Vec::new() },
        gpu_pays: gpu_pays::table(gpu_pays.iter().take(ON_A_SHEET)),
        site: top,
        troubles,
        means,
        winners: Winners::new(top, 0),
        heat_maps: heat_maps(top, 0),
        profiles: profile::charts(overview, &sections),
        details: all.filter(|_| top.is_one_page()).map(|matrix| Details::new(top, matrix)).collect(),
        provenance: Provenance::new(overview),
    };
    let of_matrices = index.details.iter_mut().flat_map(|details| &mut details.charts);
    Chart::match_styles(index.profiles.iter_mut().chain(of_matrices).chain(&mut index.sizes).collect());
    folder.write(INDEX, |writer| Ok(index.write_into(writer)?))
}
