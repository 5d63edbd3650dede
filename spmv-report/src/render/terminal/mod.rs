//! The report as plain text.

mod case;
mod sweep;

use std::io::{self, Write};

use super::advice::{self, Advice};
use super::summary::Summary;
use super::{gpu_pays, headline, words};
use crate::records::{Cases, Machine, Record};
use crate::statistics::{Reference, Standings};
use crate::table::Table;
use crate::text::plain;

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

/// It ends with the advice, which is what stays on the screen.
pub(super) fn print_summary(out: &mut dyn Write, summary: &Summary<'_>) -> io::Result<()> {
    let Summary { overview, advice, gpu_pays, means, troubles } = summary;
    if overview.machines.len() > 1 {
        writeln!(out, "{}\n", overview.machine_lines().join("\n"))?;
    }
    let (winners, more): (Table, Option<String>) = headline::table(overview, MOST_LINES);
    if !winners.is_empty() {
        writeln!(out, "The fastest kernel on each case\n{}", winners.text())?;
        more.into_iter().chain(headline::score(overview)).try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out)?;
    }
    let [per_call, in_total, plugins, by_rival] = means.tables();
    let pays: Table = gpu_pays::table(gpu_pays.iter().take(MOST_LINES));
    for (caption, table) in [by_rival, per_call, in_total, plugins, (gpu_pays::CAPTION, &pays)] {
        if !table.is_empty() {
            writeln!(out, "{caption}\n{}\n", table.text())?;
        }
    }
    let lines: Vec<String> = troubles.lines(MOST_LINES);
    if !lines.is_empty() {
        writeln!(out, "{}\n", lines.join("\n"))?;
    }
    print_advice(out, advice)
}

fn print_advice(out: &mut dyn Write, advice: &[Advice<'_>]) -> io::Result<()> {
    if !advice::fits_in_sentences(advice) {
        let table: String = advice::table(advice, MOST_LINES).text();
        return writeln!(
            out,
            "{}\n{table}\nThe HTML report has the line of code for each.\n",
            advice::CAPTION
        );
    }
    for own in advice {
        writeln!(
            out,
            "On {}: use {}.\n  {}",
            own.subject.join(", "),
            plain(own.kernel.id()),
            own.sentences()
        )?;
        own.code.iter().try_for_each(|code| writeln!(out, "  {code}"))?;
        writeln!(out)?;
    }
    Ok(())
}
