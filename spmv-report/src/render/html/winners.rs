//! The table of the first screen.

use askama::Template;

use super::{Site, mark};
use crate::render::headline::{self, Headline};
use crate::units;

#[derive(Template)]
#[template(path = "winners.html")]
pub(super) struct Winners<'a> {
    site: Site<'a>,
    sheet: usize,
    matrices: Vec<MatrixRows<'a>>,
}

struct MatrixRows<'a> {
    label: &'a str,
    link: String,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    title: String,
    link: String,
    /// Or why there is none.
    headline: Result<Headline<'a>, &'static str>,
    faults: usize,
}

impl<'a> Winners<'a> {
    pub(super) fn new(site: Site<'a>, sheet: usize) -> Self {
        let entry = |number: usize| {
            let matrix = &site.overview.matrices[number];
            let cases = matrix.cases.iter().enumerate().filter(|(_, case)| !case.is_repeated);
            let rows = cases.map(|(place, case)| Row {
                title: site.overview.title(case),
                link: site.link(number, Some(place)),
                headline: case.standings.as_ref().map(Headline::new).ok_or_else(|| headline::no_winner(case)),
                faults: case
                    .records
                    .iter()
                    .filter_map(|record| record.rejection())
                    .filter(|why| why.is_fault())
                    .count(),
            });
            MatrixRows { label: &matrix.label, link: site.link(number, None), rows: rows.collect() }
        };
        Self { site, sheet, matrices: site.matrices_on(sheet).map(entry).collect() }
    }

    fn has_totals(&self) -> bool {
        self.site.overview.cases().any(|(_, case)| case.setting().task.calls().is_some())
    }

    /// The link to each sheet, and the start of the name of its first matrix.
    fn sheets(&self) -> Vec<(String, String)> {
        let start = |sheet: usize| {
            self.site.overview.matrices[self.site.matrices_on(sheet).start].label.chars().take(14).collect()
        };
        (0..self.site.sheets()).map(|sheet| (self.site.sheet_link(sheet), start(sheet))).collect()
    }
}
