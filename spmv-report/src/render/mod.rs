//! What is shown of results: in the terminal, as pages, as CSV and as Markdown.

mod advice;
mod changes;
mod csv;
pub mod figures;
mod gpu_pays;
mod headline;
mod html;
mod markdown;
mod means;
mod overview;
mod paper;
mod plugins;
mod rates;
mod summary;
mod terminal;
mod troubles;
mod words;

use std::io::Write;
use std::path::{self, PathBuf};

use anyhow::Result;
pub use changes::publish_comparison;
pub use html::write_trends;
use overview::Overview;
use summary::Summary;
pub use terminal::{case_text, print_machine};

use crate::records::Results;
use crate::statistics::Reference;
use crate::store::{CSV, FILE_NAME, Folder, INDEX, MARKDOWN, PAGES, PAPER, paper_files};

/// Writes the report of `results` into their folder, and prints its summary.
pub fn publish(
    out: &mut dyn Write,
    folder: &Folder,
    results: &Results,
    reference: Option<&Reference>,
) -> Result<()> {
    let overview: Overview<'_> = Overview::new(results, reference);
    let summary: Summary<'_> = Summary::new(&overview);
    remove(folder)?;
    folder.write(CSV, |writer| csv::write(writer, &summary))?;
    folder.write(MARKDOWN, |writer| Ok(markdown::write(writer, &summary)?))?;
    paper::write(folder, &overview)?;
    html::write(folder, &summary)?;

    terminal::print_summary(out, &summary)?;
    let path: PathBuf = path::absolute(folder.path())?;
    writeln!(out, "Results: {}, with {CSV}, {MARKDOWN} and {PAPER}", path.join(FILE_NAME).display())?;
    Ok(writeln!(out, "HTML report: {}", path.join(INDEX).display())?)
}

/// Removes the report that the folder has, so that it is never taken for that of newer results.
pub fn remove(folder: &Folder) -> Result<()> {
    [INDEX, CSV, MARKDOWN, PAGES].into_iter().try_for_each(|name| folder.remove(name))?;
    paper_files(folder.path()).try_for_each(|name| folder.remove(name))
}
