//! The report as plain text.

mod case;
mod sweep;

use std::io::{self, Write};

use super::means::Means;
use super::overview::Overview;
use super::troubles::Troubles;
use super::{headline, words};
use crate::records::{Cases, Machine, Record};
use crate::statistics::{Reference, Standings};
use crate::table::Table;

/// The most lines of one kind in the summary.
const MOST_LINES: usize = 100;

pub fn print_machine(out: &mut dyn Write, machine: &Machine) -> io::Result<()> {
    writeln!(out, "Machine: {}\n", words::machine(machine))
}

/// The tables of one case that has just ended.
pub fn case_text(finished: &Cases, reference: Option<&Reference>) -> String {
    let records: Vec<&Record> = finished.results.iter().collect();
    let standings: Option<Standings<'_>> = Standings::new(&records, reference);
    let mut blocks: Vec<String> = vec![case::text(&records, standings.as_ref())];
    blocks.extend(sweep::texts(&finished.sweep, standings.as_ref()));
    blocks.join("\n\n") + "\n\n"
}

pub(super) fn print_summary(
    out: &mut dyn Write,
    overview: &Overview<'_>,
    troubles: &Troubles,
    means: &Means,
) -> io::Result<()> {
    if overview.machines.len() > 1 {
        writeln!(out, "{}\n", overview.machine_lines().join("\n"))?;
    }
    let (winners, more): (Table, Option<String>) = headline::table(overview, MOST_LINES);
    if !winners.is_empty() {
        writeln!(out, "The fastest kernel on each case\n{}", winners.text())?;
        writeln!(out, "{}", more.map_or(String::new(), |more| more + "\n"))?;
    }
    let [per_call, in_total, plugins, by_rival] = means.tables();
    for (caption, table) in [by_rival, per_call, in_total, plugins] {
        if !table.is_empty() {
            writeln!(out, "{caption}\n{}\n", table.text())?;
        }
    }
    let lines: Vec<String> = troubles.lines(MOST_LINES);
    if lines.is_empty() { Ok(()) } else { writeln!(out, "{}\n", lines.join("\n")) }
}
