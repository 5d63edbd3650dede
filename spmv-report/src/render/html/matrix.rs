//! All that is known of one matrix.

use askama::Template;

use super::answer::Answer;
use super::chart::Chart;
use super::picture::Picture;
use super::{Grid, Site, anchor, axes, comparisons, mark};
use crate::estimate::Estimate;
use crate::keyed::grouped;
use crate::records::{Record, Rejection};
use crate::render::overview::{Case, Matrix};
use crate::render::rates::{self, Line};
use crate::render::{advice, gpu_pays, words};
use crate::store::criterion_pages;
use crate::table::Table;
use crate::text::plain;
use crate::units;

#[derive(Template)]
#[template(path = "matrix.html")]
pub(super) struct Details {
    anchor: String,
    pub(super) label: String,
    /// Its name as it was given, if that says more, and its size.
    subtitle: String,
    picture: Option<Picture>,
    cases: Vec<CaseView>,
    answers: Vec<Answer>,
    pub(super) charts: Vec<Chart>,
    /// A title, a sentence and the table.
    comparisons: Vec<(&'static str, String, Table)>,
}

struct CaseView {
    anchor: String,
    title: String,
    context: String,
    criterion: Option<String>,
    over: &'static str,
    /// Where a speed-up of 1 lies along the bars, in per cent.
    unity: String,
    titles: Vec<&'static str>,
    rows: Vec<Row>,
    phases: Vec<String>,
    /// A status, the kernels and the reason.
    rejected: Vec<(&'static str, String, String)>,
}

struct Row {
    id: String,
    tag: Option<String>,
    criterion: Option<String>,
    /// The speed-up and its interval's ends, in per cent of the width.
    bar: Option<[String; 3]>,
    /// A class and a sign.
    mark: (&'static str, &'static str),
    comparison: [String; 3],
    figures: Vec<String>,
}

impl Details {
    pub(super) fn new(site: Site<'_>, number: usize) -> Self {
        let matrix: &Matrix<'_> = &site.overview.matrices[number];
        let portraits = &site.overview.results.cases.matrices;
        let name: String = plain(&matrix.input.name);
        let case = |(place, case): (usize, &Case<'_>)| CaseView::new(site, case, anchor(number, Some(place)));
        let summary = site.summary;
        // What the first screen or the index already shows is not repeated.
        let is_own =
            |matrix: usize, is_on_index: bool| matrix == number && !(site.is_one_page() && is_on_index);
        let advice = summary
            .advice
            .iter()
            .filter(|own| is_own(own.matrix, advice::fits_in_sentences(&summary.advice)));
        let pays: Table = gpu_pays::table(summary.gpu_pays.iter().filter(|own| is_own(own.matrix, true)));
        let pays = (!pays.is_empty()).then(|| (gpu_pays::CAPTION, gpu_pays::MEANING.to_owned(), pays));
        Self {
            answers: advice.map(Answer::new).collect(),
            anchor: anchor(number, None),
            label: matrix.label.clone(),
            subtitle: format!(
                "{}{}",
                if name == matrix.label { String::new() } else { name + ": " },
                words::size(matrix.input, matrix.vocabulary())
            ),
            picture: matrix
                .input
                .size()
                .zip(matrix.input.fingerprint().and_then(|key| portraits.get(key)))
                .map(|(size, portrait)| Picture::new(size, portrait)),
            cases: matrix.cases.iter().enumerate().map(case).collect(),
            charts: axes::charts(site.overview, matrix),
            comparisons: pays.into_iter().chain(comparisons::tables(site.overview, matrix)).collect(),
        }
    }
}

impl CaseView {
    fn new(site: Site<'_>, case: &Case<'_>, anchor: String) -> Self {
        let lines: Vec<Line<'_>> = rates::lines(&case.records, case.standings.as_ref());
        let link = |record: &Record, to_case: bool| {
            criterion_pages::link(site.folder, record, to_case).map(|link| format!("{}{link}", site.root))
        };
        let speed_ups = lines.iter().filter_map(|line| line.speed_up);
        let widest: f64 =
            1.03 * speed_ups.map(|speed_up| speed_up.high.min(1.5 * speed_up.value)).fold(1.0, f64::max);
        let along = |speed_up: f64| format!("{:.1}", 100.0 * (speed_up / widest).min(1.0));
        let row = |line: &Line<'_>| Row {
            id: plain(line.timed.id()),
            tag: line.tag(),
            criterion: link(line.timed.record, false),
            bar: line.speed_up.map(|Estimate { value, low, high }| [value, low, high].map(along)),
            mark: line
                .speed_up
                .filter(|_| !line.is_reference)
                .map_or(("reference", ""), |speed_up| mark(speed_up.verdict())),
            comparison: line.comparison(),
            figures: figures(line).into_iter().map(|(_, text)| text).collect(),
        };
        let titles = lines.iter().take(1).flat_map(|line| figures(line)).map(|(title, _)| title);
        let earlier: String = if case.is_repeated {
            format!(" (the run of {}, repeated later)", plain(&case.run.started))
        } else {
            String::new()
        };
        Self {
            anchor,
            title: site.overview.title(case) + &earlier,
            context: lines.first().map_or(String::new(), |line| words::context(line.timed)),
            criterion: lines.first().and_then(|line| link(line.timed.record, true)),
            over: case.standings.as_ref().map_or("reference", |standings| standings.basis.words()),
            unity: along(1.0),
            titles: titles.collect(),
            phases: lines.iter().filter_map(Line::phases).collect(),
            rows: lines.iter().map(row).collect(),
            rejected: rejected(case),
        }
    }
}

fn figures(line: &Line<'_>) -> Vec<(&'static str, String)> {
    let share: String = units::percent(line.timed.bandwidth_share());
    let stays_in_cache: bool =
        line.timed.measurement.fits_in_cache() && !line.timed.record.setting.task.is_cold();
    line.figures(("Bandwidth", if stays_in_cache { format!("({share})") } else { share }))
}

/// Faults first.
fn rejected(case: &Case<'_>) -> Vec<(&'static str, String, String)> {
    let mut lacks: Vec<(&str, &Rejection)> =
        case.lacks().map(|(kernel, why)| (kernel.id.as_str(), why)).collect();
    lacks.sort_by_key(|(_, why)| !why.is_fault());
    let line = |alike: Vec<(&str, &Rejection)>| {
        let ids: Vec<&str> = alike.iter().map(|&(id, _)| id).collect();
        (alike[0].1.status(), plain(&ids.join(", ")), plain(alike[0].1.reason()))
    };
    grouped(lacks, |(_, why)| why.to_string()).into_iter().map(line).collect()
}
