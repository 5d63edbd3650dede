//! The pages of a history: a list of its runs, and the trends on each matrix.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use askama::Template;

use super::Grid;
use super::chart::{Axis, Chart, MOST_LINES, Series, short};
use crate::estimate::Estimate;
use crate::history::{Stored, Trend};
use crate::keyed::{distinct, grouped};
use crate::records::{Rejection, Results};
use crate::render::words;
use crate::store::{Folder, INDEX, PAGES};
use crate::table::Table;
use crate::text::plain;
use crate::units;

#[derive(Template)]
#[template(path = "history.html")]
struct Index<'a> {
    stored: &'a Stored,
    matrices: Vec<String>,
    runs: &'a Table,
}

#[derive(Template)]
#[template(path = "trends.html")]
struct Page {
    matrix: String,
    /// Each setting's charts, and its latest values.
    cases: Vec<(String, Vec<Chart>, Table)>,
}

/// A run's number, and a kernel's value in it.
type Point<'a> = (usize, &'a str, Estimate);

/// How many of a trend's latest runs its table has.
const IN_TABLE: usize = 4;

/// Returns the path of the first page.
pub fn write_trends(folder: &Folder, stored: &Stored, trends: &[Trend<'_>]) -> Result<PathBuf> {
    let names: Vec<String> =
        stored.runs.iter().enumerate().map(|(run, results)| name(stored.earlier + run, results)).collect();
    let by_matrix: Vec<Vec<&Trend<'_>>> = grouped(trends, |trend| trend.matrix);
    folder.remove(PAGES)?;
    fs::create_dir_all(folder.path().join(PAGES))?;
    for (number, trends) in by_matrix.iter().enumerate() {
        let cases =
            trends.iter().map(|trend| (plain(&trend.setting), charts(trend, &names), values(trend, &names)));
        let mut page: Page = Page { matrix: plain(trends[0].matrix), cases: cases.collect() };
        Chart::match_styles(page.cases.iter_mut().flat_map(|(_, charts, _)| charts).collect());
        folder
            .write(&format!("{PAGES}/matrix-{}.html", number + 1), |writer| Ok(page.write_into(writer)?))?;
    }
    let matrices: Vec<String> = by_matrix.iter().map(|trends| plain(trends[0].matrix)).collect();
    let index: Index<'_> = Index { stored, matrices, runs: &runs(stored, &names) };
    folder.write(INDEX, |writer| Ok(index.write_into(writer)?))?;
    Ok(folder.path().join(INDEX))
}

/// The start of its commit, or its number.
fn name(run: usize, results: &Results) -> String {
    let commit: Option<&String> = results.machine.commit.as_ref();
    commit.map_or_else(|| format!("run {}", run + 1), |commit| plain(&format!("{commit:.7}")))
}

fn runs(stored: &Stored, names: &[String]) -> Table {
    let mut table: Table = Table::new(&[
        "Run",
        "Started",
        "Commit",
        "Machine",
        "Compiler",
        "Libraries",
        ">Results",
        ">Wrong or failed",
    ]);
    for (results, name) in stored.runs.iter().zip(names).rev() {
        let (machine, records) = (&results.machine, &results.cases.results);
        let libraries: Vec<String> =
            machine.rivals.iter().map(|(name, version)| format!("{name} {version}")).collect();
        let faults = records.iter().filter(|record| record.rejection().is_some_and(Rejection::is_fault));
        table.add([
            name.clone(),
            results.runs.first().map_or(String::new(), |run| run.started.clone()),
            machine.commit.clone().unwrap_or_else(|| Table::BLANK.into()),
            words::machine(machine),
            machine.rustc.clone(),
            libraries.join(", "),
            units::count(records.iter().filter_map(|record| record.measurement()).count()),
            units::count(faults.count()),
        ]);
    }
    table.without_blank_columns()
}

/// The ratios on all machines together, and the times on each kind of machine apart.
fn charts(trend: &Trend<'_>, names: &[String]) -> Vec<Chart> {
    let kernels: Vec<&str> = distinct(trend.samples.iter().map(|sample| sample.timed.id()), |&id| id);
    let mut charts: Vec<Chart> = Vec::new();
    let mut draw = |title: String, y_title: &str, format: fn(f64) -> String, points: Vec<Point<'_>>| {
        for kernels in kernels.chunks(kernels.len().div_ceil(kernels.len().div_ceil(MOST_LINES))) {
            let points: Vec<Point<'_>> =
                points.iter().copied().filter(|point| kernels.contains(&point.1)).collect();
            let series = |kernel: &&str| {
                let own = points.iter().filter(|point| point.1 == *kernel);
                Series {
                    name: (*kernel).to_owned(),
                    points: own.clone().map(|&(run, _, own)| (run as f64, own.value)).collect(),
                    intervals: own.map(|(.., own)| (own.low, own.high)).collect(),
                }
            };
            let y: Axis =
                Axis::spanning(y_title, points.iter().flat_map(|point| [point.2.low, point.2.high]), format);
            let series: Vec<Series> =
                kernels.iter().map(series).filter(|series| !series.points.is_empty()).collect();
            charts.extend(
                (!points.is_empty())
                    .then(|| Chart::lines(title.clone(), &Axis::named("Run", names), &y, &series)),
            );
        }
    };
    if let Some(rival) = trend.rival {
        let ratios =
            trend.samples.iter().filter_map(|sample| Some((sample.run, sample.timed.id(), sample.ratio?)));
        draw(
            format!("Time over that of {rival} in the same run"),
            "Ratio (less is better)",
            short,
            ratios.collect(),
        );
    }
    let hardware = trend
        .samples
        .iter()
        .map(|sample| (sample.machine.hardware(&sample.timed.record.setting.device), sample));
    for alike in grouped(hardware, |(hardware, _)| hardware.clone()) {
        let times = alike.iter().map(|(_, sample)| (sample.run, sample.timed.id(), sample.time()));
        draw(format!("Time on {}", alike[0].0), "", units::time, times.collect());
    }
    charts
}

/// Each kernel's time and ratio in the latest runs, the newest first.
fn values(trend: &Trend<'_>, names: &[String]) -> Table {
    let mut runs: Vec<usize> = distinct(trend.samples.iter().rev().map(|sample| sample.run), |&run| run);
    runs.truncate(IN_TABLE);
    let titles = runs.iter().flat_map(|&run| [format!(">Time at {}", names[run]), ">Ratio".into()]);
    let titles: Vec<String> = ["Kernel".into()].into_iter().chain(titles).collect();
    let mut table: Table = Table::new(&titles.iter().map(String::as_str).collect::<Vec<&str>>());
    let latest = trend.samples.iter().filter(|sample| runs.contains(&sample.run));
    for own in grouped(latest, |sample| sample.timed.id()) {
        let cells = runs.iter().flat_map(|&run| {
            let sample = own.iter().find(|sample| sample.run == run);
            let ratio = sample.and_then(|sample| sample.ratio);
            [
                sample.map(|sample| units::time_with_interval(sample.time())),
                ratio.map(|ratio| format!("{} ({})", units::ratio(ratio.value), units::interval(ratio))),
            ]
        });
        table.add(
            [own[0].timed.id().to_owned()]
                .into_iter()
                .chain(cells.map(|cell| cell.unwrap_or(Table::BLANK.into()))),
        );
    }
    table.without_blank_columns()
}
