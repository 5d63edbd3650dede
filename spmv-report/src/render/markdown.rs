//! `summary.md`, for a pull request or a job's summary.

use std::io::{self, Write};

use super::headline;
use super::means::Means;
use super::overview::Overview;
use super::troubles::Troubles;
use crate::table::Table;

/// The most lines of one kind, which keeps it within what a comment may hold.
const MOST_LINES: usize = 100;

pub(super) fn write(
    out: &mut dyn Write,
    overview: &Overview<'_>,
    troubles: &Troubles,
    means: &Means,
) -> io::Result<()> {
    writeln!(out, "# spmv results\n")?;
    let gravest_first = troubles.lines(MOST_LINES).into_iter().rev();
    overview
        .machine_lines()
        .into_iter()
        .chain(gravest_first)
        .try_for_each(|line| writeln!(out, "- {}", escape(&line)))?;
    let (winners, more): (Table, Option<String>) = headline::table(overview, MOST_LINES);
    write_table(out, "The fastest kernel on each case", &winners)?;
    more.map_or(Ok(()), |more| writeln!(out, "\n{more}"))?;
    means.tables().into_iter().try_for_each(|(caption, table)| write_table(out, caption, table))
}

pub(super) fn write_table(out: &mut dyn Write, title: &str, table: &Table) -> io::Result<()> {
    if table.is_empty() {
        return Ok(());
    }
    write!(out, "\n## {title}\n\n{}", self::table(table, escape))
}

/// `cell` gives the Markdown of each cell's text.
pub(super) fn table(table: &Table, cell: fn(&str) -> String) -> String {
    let titles: Vec<String> = table.columns.iter().map(|column| column.title.clone()).collect();
    let rules: Vec<String> =
        table.columns.iter().map(|column| if column.is_numeric { "--:" } else { "---" }.into()).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(|text| cell(text)).collect());
    [titles, rules].into_iter().chain(rows).map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

/// Keeps text from becoming markup, or a link or mention on a code host.
pub(super) fn escape(text: &str) -> String {
    const WORD_JOINER: &str = "&#8288;";
    let escape = |character: char| match character {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '@' | '#' => format!("{character}{WORD_JOINER}"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{character}"),
        _ => character.to_string(),
    };
    let escaped: String = text.chars().map(escape).collect();
    escaped.replace("://", &format!(":{WORD_JOINER}//")).replace("www.", &format!("www{WORD_JOINER}."))
}
