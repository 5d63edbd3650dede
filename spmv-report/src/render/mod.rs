//! What is shown of results: in the terminal, as pages, as CSV and as Markdown.

mod changes;
mod csv;
pub mod figures;
mod headline;
mod html;
mod markdown;
mod means;
mod overview;
mod plugins;
mod rates;
mod terminal;
mod troubles;
mod words;

use std::io::Write;
use std::path::{self, PathBuf};

use anyhow::Result;
pub use changes::publish_comparison;
pub use html::write_trends;
use means::Means;
use overview::Overview;
pub use terminal::{case_text, print_machine};
use troubles::Troubles;

use crate::records::Results;
use crate::statistics::Reference;
use crate::store::{CSV, FILE_NAME, Folder, INDEX, MARKDOWN, PAGES};

/// Writes the report of `results` into their folder, and prints its summary.
pub fn publish(
    out: &mut dyn Write,
    folder: &Folder,
    results: &Results,
    reference: Option<&Reference>,
) -> Result<()> {
    let overview: Overview<'_> = Overview::new(results, reference);
    let (troubles, means): (Troubles, Means) = (Troubles::new(&overview), Means::new(&overview));
    remove(folder)?;
    folder.write(CSV, |writer| csv::write(writer, &overview))?;
    folder.write(MARKDOWN, |writer| Ok(markdown::write(writer, &overview, &troubles, &means)?))?;
    html::write(folder, &overview, &troubles, &means)?;

    terminal::print_summary(out, &overview, &troubles, &means)?;
    let path: PathBuf = path::absolute(folder.path())?;
    writeln!(out, "Results: {}, with {CSV} and {MARKDOWN}", path.join(FILE_NAME).display())?;
    Ok(writeln!(out, "HTML report: {}", path.join(INDEX).display())?)
}

/// Removes the report that the folder has, so that it is never taken for that of newer results.
pub fn remove(folder: &Folder) -> Result<()> {
    [INDEX, CSV, MARKDOWN, PAGES].into_iter().try_for_each(|name| folder.remove(name))
}
