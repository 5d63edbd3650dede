//! The manual's figures, drawn from stored runs: `auto` over a vendor's best mode, per call and in total.

mod picture;
mod tables;

use std::slice;

use anyhow::{Result, bail, ensure};
pub use picture::picture;

use super::means::{Mean, Measure, opponents};
use super::overview::{Case, Overview, Placed};
use super::troubles::{Trouble, Troubles};
use super::{markdown, words};
use crate::keyed::{distinct, grouped};
use crate::records::{Results, Task, Wording};
use crate::statistics::{Basis, Duel, Standings, Timed};
use crate::table::Table;
use crate::units;

/// One setting's cases in one run.
struct Section<'a> {
    overview: &'a Overview<'a>,
    /// As `cuSPARSE 12.9.8 on NVIDIA H100`.
    rival: String,
    task: &'a Task,
    k: usize,
    cases: Vec<Placed<'a>>,
}

/// The Markdown tables of one `kind`, from `runs`, each of which comes with a link to its file.
pub fn tables(kind: &str, runs: &[(String, Results)]) -> Result<String> {
    let overviews: Vec<Overview<'_>> = overviews(runs);
    let sections = || sections(&overviews);
    let tables: Vec<Table> = match kind {
        "headline" => vec![tables::headline(&sections()?)],
        "means" => vec![tables::means(&sections()?)],
        "cases" => by_rival(&sections()?).iter().map(|sections| tables::cases(sections)).collect(),
        "field" => vec![tables::field(&all_sections(&overviews))?],
        "runs" => vec![tables::runs(runs)],
        _ => bail!("there are no figures called `{kind}`"),
    };
    Ok(tables.iter().map(|table| markdown::table(table, str::to_owned)).collect::<Vec<String>>().join("\n"))
}

/// Refuses a run that must not be quoted: one whose report would warn, or whose means would lack a case.
pub fn require_quotable(results: &Results) -> Result<()> {
    let overview: Overview<'_> = Overview::new(results, None);
    let Troubles { faults, warnings, .. } = Troubles::new(&overview);
    if let Some(trouble) = faults.iter().map(Trouble::line).chain(warnings).next() {
        bail!("{trouble}");
    }
    ensure!(results.runs.len() == 1, "it joins several runs");
    for placed @ (_, case) in overview.cases() {
        let is_compared: bool = Section::speed_ups(&placed).iter().all(Option::is_some);
        ensure!(is_compared, "{} has no time of both auto and a rival", case.records[0].group);
    }
    Ok(())
}

fn overviews(runs: &[(String, Results)]) -> Vec<Overview<'_>> {
    runs.iter().map(|(_, results)| Overview::new(results, None)).collect()
}

/// The GPU's first, and otherwise in the order of the runs.
fn all_sections<'a>(overviews: &'a [Overview<'a>]) -> Vec<Section<'a>> {
    let of_run = |overview: &'a Overview<'a>| {
        overview.sections().into_iter().map(move |cases| {
            let first: &Case<'_> = cases[0].1;
            let task: &Task = &first.setting().task;
            Section {
                overview,
                rival: rival(first),
                task,
                k: task.number("k").map_or(1, |k| k as usize),
                cases,
            }
        })
    };
    let mut sections: Vec<Section<'a>> = overviews.iter().flat_map(of_run).collect();
    sections.sort_by_key(|section| section.cases[0].1.setting().threads.is_some());
    sections
}

/// The same, where each must have a name of its own.
fn sections<'a>(overviews: &'a [Overview<'a>]) -> Result<Vec<Section<'a>>> {
    let sections: Vec<Section<'a>> = all_sections(overviews);
    let names: usize = distinct(&sections, |section| (&section.rival, section.job(), section.k)).len();
    ensure!(
        names == sections.len(),
        "two sets of matrices have the same setting; give each a block of its own"
    );
    Ok(sections)
}

fn by_rival<'a>(sections: &'a [Section<'a>]) -> Vec<Vec<&'a Section<'a>>> {
    grouped(sections, |section| &section.rival)
}

fn rival(case: &Case<'_>) -> String {
    let is_entered = |backend: &str| case.records.iter().any(|record| record.kernel.backend() == backend);
    let vendors = case.setting().task.vocabulary().vendors.iter().filter(|vendor| is_entered(vendor.backend));
    let names: Vec<String> = vendors
        .filter_map(|vendor| Some(format!("{} {}", vendor.name, vendor.version_on(case.machine)?)))
        .collect();
    let hardware: String = match case.setting().threads {
        Some(_) => format!("{} of {}", words::device(case.setting()), case.machine.cpu.replace("(R)", "")),
        None => case.machine.hardware("gpu"),
    };
    format!("{}, {hardware}", names.join(" and "))
}

impl<'a> Section<'a> {
    /// Per call, and in total.
    const MEASURES: [Measure<'a>; 2] = [Timed::duel, Timed::duel_in_total];

    /// What is computed, and how that departs from the published setting: `f64`, random values and 1,000 calls.
    fn job(&self) -> String {
        let Wording { phrases, departures, .. } = &self.task.wording;
        let is_transposed: bool = departures.iter().any(|word| word == "transpose");
        let mut parts: Vec<String> = is_transposed.then(|| "transposed".into()).into_iter().collect();
        parts
            .extend(phrases.iter().filter(|phrase| *phrase != "f64" && !phrase.starts_with("k = ")).cloned());
        if parts.iter().all(|part| part == "f32") {
            parts.insert(0, "plain".into());
        }
        parts.extend(match self.task.text("values") {
            None => Some("own values".into()),
            Some("random") => None,
            Some("ones") => Some("all ones".into()),
            Some("laplacian") => Some("Laplacian".into()),
            Some(other) => Some(format!("{other} values")),
        });
        let is_said =
            |word: &&String| ["transpose", "values=", "calls="].iter().any(|said| word.starts_with(said));
        parts.extend(departures.iter().filter(|word| !is_said(word)).cloned());
        parts.extend(
            (self.calls() != Task::USUAL_CALLS).then(|| units::counted(self.calls(), "call", "calls")),
        );
        parts.join(", ")
    }

    fn calls(&self) -> usize {
        self.task.calls().map_or(Task::USUAL_CALLS, |calls| calls as usize)
    }

    fn means(&self) -> [Option<Mean>; 2] {
        Self::means_over(&self.cases)
    }

    /// One case's speed-ups.
    fn speed_ups(case: &Placed<'a>) -> [Option<f64>; 2] {
        Self::means_over(slice::from_ref(case)).map(|mean| Some(mean?.speed_up.value))
    }

    fn means_over(cases: &[Placed<'a>]) -> [Option<Mean>; 2] {
        let duel = |measure: Measure<'a>, standings: &Standings<'a>| -> Option<Duel> {
            let auto: Timed<'a> = standings.ranked().find(|timed| timed.is_auto())?;
            measure(&[auto], &opponents(standings, Basis::BestRival))
        };
        Self::MEASURES.map(|measure| Mean::of(cases, |_, standings| duel(measure, standings)))
    }

    fn matrix(&self, number: usize) -> &'a str {
        &self.overview.matrices[number].label
    }
}
