//! Where the results come from, and how to get them again.

use askama::Template;

use crate::records::{Machine, RunRecord};
use crate::render::overview::Overview;
use crate::text::plain;
use crate::units;

/// The commands of a collection's shards are long, and alike.
const MOST_COMMANDS: usize = 8;

#[derive(Template)]
#[template(path = "provenance.html")]
pub(super) struct Provenance {
    machines: Vec<Vec<(String, String)>>,
    /// When and where each run was made, and its command.
    runs: Vec<(String, String)>,
    more_runs: usize,
}

impl Provenance {
    pub(super) fn new(overview: &Overview<'_>) -> Self {
        let runs: &[RunRecord] = &overview.results.runs;
        let run = |run: &RunRecord| {
            let machine: &Machine = overview.results.machine_of(run);
            let kind: usize = overview.machines.iter().position(|known| known.is_like(machine)).unwrap_or(0);
            let place: String = if runs.len() > 1 {
                format!(" on machine {}, host {}", kind + 1, machine.host)
            } else {
                String::new()
            };
            (plain(&format!("Started {}{place}", run.started)), plain(&run.command))
        };
        Self {
            machines: overview.machines.iter().map(|machine| facts(machine)).collect(),
            runs: runs.iter().take(MOST_COMMANDS).map(run).collect(),
            more_runs: runs.len().saturating_sub(MOST_COMMANDS),
        }
    }
}

pub(super) fn facts(machine: &Machine) -> Vec<(String, String)> {
    let mut facts: Vec<(String, String)> = machine.conditions();
    facts.insert(2, ("Memory".into(), units::bytes(machine.memory_bytes as usize)));
    facts.extend(machine.commit.clone().map(|commit| ("Commit".into(), commit)));
    facts.iter().map(|(name, value)| (plain(name), plain(value))).collect()
}
