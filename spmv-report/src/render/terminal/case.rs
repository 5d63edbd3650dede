//! The table of one case.

use crate::keyed::grouped;
use crate::records::{Measurement, Record};
use crate::render::rates::{self, Line};
use crate::render::words;
use crate::statistics::Standings;
use crate::table::Table;
use crate::text::plain;
use crate::units;

/// The kernels that have a time, and then those that have none.
pub(super) fn text<'a>(records: &[&'a Record], standings: Option<&Standings<'a>>) -> String {
    let Record { input, setting, .. } = records[0];
    let mut parts: Vec<String> = vec![format!(
        "{} ({}) {}",
        plain(&input.name),
        words::size(input, setting.task.vocabulary()),
        setting.label()
    )];
    let lines: Vec<Line<'a>> = rates::lines(records, standings);
    if let Some(first) = lines.first() {
        let over: String =
            format!(">vs {}", standings.map_or("best rival", |standings| standings.basis.words()));
        // A unit keeps its capitals.
        let title = |(title, _): (&str, String)| {
            format!(">{}", if title.contains('/') { title.into() } else { title.to_lowercase() })
        };
        let of_figures: Vec<String> = figures(first).into_iter().map(title).collect();
        let titles = ["kernel"].into_iter().chain(of_figures.iter().map(String::as_str));
        let mut table: Table =
            Table::new(&titles.chain([&over, ">95 % interval", "verdict"]).collect::<Vec<&str>>());
        lines.iter().for_each(|line| table.add(cells(line)));
        parts.extend([words::context(first.timed), table.text()]);
        parts.extend(lines.iter().filter_map(Line::phases).map(|phases| format!(" {phases}")));
    }
    let rejected = records
        .iter()
        .filter_map(|record| Some((record.kernel.id.as_str(), record.rejection()?.to_string())));
    for alike in grouped(rejected, |(_, rejection)| rejection.clone()) {
        let ids: Vec<&str> = alike.iter().map(|&(id, _)| id).collect();
        parts.push(plain(&format!(" {} {}", ids.join(", "), alike[0].1)));
    }
    parts.join("\n")
}

fn figures(line: &Line<'_>) -> Vec<(&'static str, String)> {
    let measurement: &Measurement = line.timed.measurement;
    line.figures(("GB/s", units::number(measurement.work.compulsory_bytes as f64 / line.timed.call())))
}

fn cells(line: &Line<'_>) -> impl Iterator<Item = String> {
    let name: String =
        format!("{}{}", line.timed.id(), line.tag().map_or(String::new(), |tag| format!(" ({tag})")));
    [name].into_iter().chain(figures(line).into_iter().map(|(_, text)| text)).chain(line.comparison())
}
