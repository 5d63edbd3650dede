//! `summary.md`, for a pull request or a job's summary.

use std::io::{self, Write};

use super::summary::Summary;
use super::{advice, gpu_pays, headline};
use crate::table::Table;
use crate::text::plain;

/// The most lines of one kind, which keeps it within what a comment may hold.
const MOST_LINES: usize = 100;

pub(super) fn write(out: &mut dyn Write, summary: &Summary<'_>) -> io::Result<()> {
    let Summary { overview, advice, gpu_pays, means, troubles } = summary;
    writeln!(out, "# spmv results\n")?;
    let gravest_first = troubles.lines(MOST_LINES).into_iter().rev();
    overview
        .machine_lines()
        .into_iter()
        .chain(gravest_first)
        .try_for_each(|line| writeln!(out, "- {}", escape(&line)))?;
    if !advice::fits_in_sentences(advice) {
        write_table(out, advice::CAPTION, &advice::table(advice, MOST_LINES))?;
    } else if !advice.is_empty() {
        writeln!(out, "\n## {}", advice::CAPTION)?;
        for own in advice {
            let [subject, kernel, rest] =
                [&own.subject.join(", "), &plain(own.kernel.id()), &own.sentences()].map(|text| escape(text));
            writeln!(out, "\nOn {subject}: **use {kernel}.** {rest}")?;
            own.code.iter().try_for_each(|code| writeln!(out, "\n    {code}"))?;
        }
    }
    write_table(out, gpu_pays::CAPTION, &gpu_pays::table(gpu_pays.iter().take(MOST_LINES)))?;
    let (winners, more): (Table, Option<String>) = headline::table(overview, MOST_LINES);
    write_table(out, "The fastest kernel on each case", &winners)?;
    more.into_iter().chain(headline::score(overview)).try_for_each(|line| writeln!(out, "\n{line}"))?;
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
