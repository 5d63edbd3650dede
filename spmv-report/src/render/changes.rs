//! A comparison of two builds or runs: in the terminal, as Markdown, as JSON and as a page.

use std::io::{self, Write};
use std::path::{self, PathBuf};

use anyhow::Result;

use super::html;
use super::markdown::{escape, write_table};
use crate::comparison::{Change, Comparison, Conclusion, Finding, Method, Status};
use crate::keyed::{distinct, grouped};
use crate::records::Machine;
use crate::store::{Folder, INDEX, MARKDOWN, Purpose};
use crate::table::Table;
use crate::text::{plain, some_of};
use crate::units;

const JSON: &str = Purpose::Comparison.store();
/// The most rows of a table in Markdown, which keeps it within what a comment may hold.
const MOST_ROWS: usize = 150;

/// Writes the report into `folder`, if there is one, and prints the table or the JSON.
pub fn publish_comparison(
    out: &mut dyn Write,
    folder: Option<&Folder>,
    comparison: &Comparison,
    as_json: bool,
) -> Result<()> {
    let json: String = serde_json::to_string_pretty(comparison)? + "\n";
    let mut text: String = text(comparison);
    if let Some(folder) = folder {
        [INDEX, MARKDOWN].into_iter().try_for_each(|page| folder.remove(page))?;
        folder.set_gate_aside()?;
        folder.write(JSON, |writer| Ok(writer.write_all(json.as_bytes())?))?;
        folder.write(MARKDOWN, |writer| Ok(write_markdown(writer, comparison)?))?;
        html::write_changes(folder, comparison)?;
        let index: PathBuf = path::absolute(folder.path().join(INDEX))?;
        text += &format!("HTML report: {}, with {MARKDOWN} and {JSON}\n", index.display());
    }
    Ok(out.write_all(if as_json { json } else { text }.as_bytes())?)
}

fn text(comparison: &Comparison) -> String {
    let mut blocks: Vec<String> = vec![sides(comparison)];
    // The gravest come last, next to the verdict.
    blocks.extend(
        (!comparison.benchmarks.is_empty())
            .then(|| table(comparison, comparison.benchmarks.iter().rev()).text()),
    );
    blocks.extend(comparison.notes.iter().map(|note| format!("Note: {}", plain(note))));
    blocks.push(format!("{}\n{}\n", tally(comparison), verdict(comparison)));
    blocks.join("\n\n")
}

fn write_markdown(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    writeln!(out, "# spmv {}\n", if comparison.method == Method::Gate { "gate" } else { "comparison" })?;
    writeln!(out, "**{}**\n\n{}\n", escape(&verdict(comparison)), tally(comparison))?;
    let notes = comparison.notes.iter().map(|note| plain(note));
    [sides(comparison)].into_iter().chain(notes).try_for_each(|line| writeln!(out, "- {}", escape(&line)))?;
    let (changed, unchanged): (&[Change], &[Change]) = split(comparison);
    let shown: usize = changed.len().min(MOST_ROWS);
    write_table(out, "Changes", &table(comparison, &changed[..shown]))?;
    if !unchanged.is_empty() && comparison.benchmarks.len() <= MOST_ROWS {
        writeln!(out, "\n<details><summary>{} unchanged</summary>", unchanged.len())?;
        write_table(out, "Unchanged", &table(comparison, unchanged))?;
        writeln!(out, "\n</details>")?;
    } else if shown < comparison.benchmarks.len() {
        writeln!(
            out,
            "\nThe other {} are in the HTML report.",
            units::count(comparison.benchmarks.len() - shown)
        )?;
    }
    Ok(())
}

/// The benchmarks that are not unchanged, and those that are.
pub(super) fn split(comparison: &Comparison) -> (&[Change], &[Change]) {
    let all: &[Change] = &comparison.benchmarks;
    all.split_at(all.partition_point(|change| change.finding.status != Status::Unchanged))
}

pub(super) fn sides(comparison: &Comparison) -> String {
    let name = |machine: &Machine| machine.commit.clone().unwrap_or_else(|| machine.version.clone());
    plain(&format!(
        "Base {} against head {}, on {}. A ratio is the head's time over the base's; the threshold is {} %.",
        name(&comparison.base),
        name(&comparison.head),
        super::words::machine(&comparison.head),
        (comparison.threshold * 1e6).round() / 1e4
    ))
}

pub(super) fn label(finding: &Finding) -> String {
    finding.status.word() + if finding.allowed { " (allowed)" } else { "" }
}

/// As `112 benchmarks: 2 regressed, 110 unchanged.`
pub(super) fn tally(comparison: &Comparison) -> String {
    let alike = grouped(&comparison.benchmarks, |change| label(&change.finding));
    let counts: Vec<String> = alike
        .iter()
        .map(|alike| format!("{} {}", units::count(alike.len()), label(&alike[0].finding)))
        .collect();
    let all: String = units::counted(comparison.benchmarks.len(), "benchmark", "benchmarks");
    if counts.is_empty() { format!("{all}.") } else { format!("{all}: {}.", counts.join(", ")) }
}

/// One sentence, which names the kernels at fault.
pub(super) fn verdict(comparison: &Comparison) -> String {
    let kernels = |status: Status| {
        let counted = comparison.benchmarks.iter().filter(|change| !change.finding.allowed);
        let ids =
            counted.filter(|change| change.finding.status == status).map(|change| plain(&change.kernel));
        let ids: Vec<String> = distinct(ids, String::clone);
        (!ids.is_empty()).then(|| some_of(&ids, 5))
    };
    match comparison.outcome {
        Conclusion::Passed if comparison.benchmarks.iter().any(|change| change.finding.allowed) => {
            "Passed: no regression but those that are allowed.".into()
        }
        Conclusion::Passed => "Passed: no regression.".into(),
        Conclusion::NothingCompared => "Nothing was compared: no benchmark has a time on both sides.".into(),
        Conclusion::Inconclusive => match kernels(Status::Inconclusive) {
            Some(kernels) => {
                format!("Inconclusive: a slowdown of {kernels} could be neither shown nor ruled out.")
            }
            None => "Inconclusive: a run is unfinished or lacks shards, so not all was compared.".into(),
        },
        Conclusion::Failed => {
            let deeds: [(Status, &str); 3] = [
                (Status::Wrong, "gave a wrong result"),
                (Status::Failed, "failed"),
                (Status::Regressed, "regressed"),
            ];
            let charges =
                deeds.into_iter().filter_map(|(status, deed)| Some(format!("{} {deed}", kernels(status)?)));
            format!("Failed: {}.", charges.collect::<Vec<String>>().join("; "))
        }
    }
}

/// The first two columns are the benchmark and its status.
pub(super) fn table<'a>(comparison: &Comparison, changes: impl IntoIterator<Item = &'a Change>) -> Table {
    let is_gate: bool = comparison.method == Method::Gate;
    let extra: &str = if is_gate { ">Pairs" } else { ">Ratio over the libraries'" };
    let mut table: Table =
        Table::new(&["Benchmark", "Status", ">Ratio", ">95 % interval", ">Base", ">Head", extra, "Reason"]);
    let ratio = |ratio: f64| format!("{ratio:.3}");
    for Change { benchmark, finding, .. } in changes {
        let figures: [Option<String>; 6] = [
            finding.ratio.map(|estimate| ratio(estimate.value)),
            finding.ratio.map(|estimate| format!("{} to {}", ratio(estimate.low), ratio(estimate.high))),
            finding.base_ns.map(units::time),
            finding.head_ns.map(units::time),
            finding
                .ratio
                .filter(|_| is_gate)
                .map(|_| finding.ratios.len().to_string())
                .or(finding.ratio_to_rival.map(ratio)),
            finding.reason.clone(),
        ];
        let figures = figures.map(|figure| figure.unwrap_or_else(|| Table::BLANK.into()));
        table.add([benchmark.clone(), label(finding)].into_iter().chain(figures));
    }
    table.without_blank_columns()
}
