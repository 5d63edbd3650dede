//! The page of a comparison.

use anyhow::Result;
use askama::Template;

use super::provenance::facts;
use crate::comparison::{Change, Comparison, Conclusion, Method, Status};
use crate::render::changes;
use crate::store::{Folder, INDEX};
use crate::table::Table;
use crate::text::plain;

#[derive(Template)]
#[template(path = "changes.html")]
struct Page<'a> {
    comparison: &'a Comparison,
    /// Each with its title.
    sections: Vec<(&'static str, Section)>,
    machines: [(&'static str, Vec<(String, String)>); 2],
}

struct Section {
    table: Table,
    /// For each row of the table.
    marks: Vec<Mark>,
    /// Where the threshold falls on a bar, in percent of its width. A ratio of 1 is in the middle.
    threshold: String,
}

struct Mark {
    class: &'static str,
    sign: &'static str,
    /// Where the interval's start, the ratio and the interval's end fall.
    bar: Option<[String; 3]>,
}

impl Section {
    fn new(comparison: &Comparison, shown: &[Change]) -> Self {
        let ratios = shown.iter().filter_map(|change| change.finding.ratio);
        let reach: f64 = ratios
            .map(|ratio| 1.2 * ratio.value.ln().abs())
            .fold(3.0 * comparison.threshold.ln_1p(), f64::max);
        let place = |ratio: f64| format!("{:.1}", 50.0 + 49.0 * (ratio.ln() / reach).clamp(-1.0, 1.0));
        let mark = |Change { finding, .. }: &Change| {
            let (class, sign): (&str, &str) = match finding.status {
                Status::Wrong | Status::Failed => ("failed", "✗"),
                Status::Regressed => ("slower", "▼"),
                Status::Inconclusive => ("unclear", "?"),
                Status::Removed => ("quiet", "−"),
                Status::Improved => ("faster", "▲"),
                Status::Added => ("quiet", "+"),
                Status::Unchanged => ("unclear", "≈"),
            };
            Mark {
                class,
                sign,
                bar: finding.ratio.map(|ratio| [ratio.low, ratio.value, ratio.high].map(place)),
            }
        };
        Self {
            table: changes::table(comparison, shown),
            marks: shown.iter().map(mark).collect(),
            threshold: place(1.0 + comparison.threshold),
        }
    }
}

pub(in crate::render) fn write_changes(folder: &Folder, comparison: &Comparison) -> Result<()> {
    let (changed, unchanged): (&[Change], &[Change]) = changes::split(comparison);
    let sections =
        [("Changes", changed), ("Unchanged", unchanged)].into_iter().filter(|(_, shown)| !shown.is_empty());
    let page: Page<'_> = Page {
        comparison,
        machines: [("Base", facts(&comparison.base)), ("Head", facts(&comparison.head))],
        sections: sections.map(|(title, shown)| (title, Section::new(comparison, shown))).collect(),
    };
    folder.write(INDEX, |writer| Ok(page.write_into(writer)?))
}
