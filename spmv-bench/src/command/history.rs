//! `spmv history`.

use std::io::Write;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::RangedU64ValueParser;
use spmv_report::history::{self, Stored, Trend};
use spmv_report::records::Results;
use spmv_report::store::{EXPORT, Folder, Purpose};
use spmv_report::text::plain;
use spmv_report::{render, units};

use crate::exit::{Commentary, Exit};
use crate::file_names::strip_folders;
use crate::workloads::{interpret, read_results};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The history's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Add this run first: its folder, or its results.json; may be repeated
    #[arg(long, value_name = "RUN")]
    add: Vec<PathBuf>,
    /// Draw this many of the latest runs
    #[arg(long, value_name = "N", default_value = "100", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    last: usize,
}

pub(super) fn run(Arguments { folder, add, last }: &Arguments) -> Result<Exit> {
    let arrivals: Vec<Results> = add.iter().map(|run| read_results(run)).collect::<Result<_>>()?;
    ensure!(
        !add.is_empty() || history::has_runs(folder),
        "{} holds no history; start one with --add RUN",
        folder.display()
    );
    let folder: Folder = Folder::claim(folder, Purpose::History)?;
    for (path, mut run) in add.iter().zip(arrivals) {
        strip_folders(&mut run);
        let is_new: bool = history::add(&folder, &run, interpret)?;
        say!(
            "{} {}",
            if is_new { "Added" } else { "The history already has" },
            plain(&path.to_string_lossy())
        );
    }
    let stored: Stored = history::read_latest(&folder, *last, interpret, strip_folders)?;
    stored
        .damaged
        .iter()
        .for_each(|(_, fault)| say!("error: left out of the trends: {}", plain(&format!("{fault:#}"))));
    let trends: Vec<Trend<'_>> = history::trends(&stored.runs);
    let latest = history::export(&trends, stored.runs.len().saturating_sub(1));
    folder.write(EXPORT, |writer| Ok(serde_json::to_writer_pretty(writer, &latest)?))?;
    let index: PathBuf = path::absolute(render::write_trends(&folder, &stored, &trends)?)?;
    let runs: String = units::counted(stored.runs.len(), "run", "runs");
    writeln!(Commentary, "Trends over {runs}: {}, with {EXPORT}", index.display())?;
    Ok(if stored.damaged.is_empty() { Exit::Fine } else { Exit::BadInput })
}
