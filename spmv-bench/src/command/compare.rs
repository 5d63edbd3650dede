//! `spmv compare`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Command};
use spmv_report::comparison::{self, Comparison};
use spmv_report::render;
use spmv_report::store::{Folder, Purpose};

use crate::exit::{Commentary, Exit};
use crate::file_names::file_names;
use crate::options::PolicyFlags;
use crate::shell;
use crate::workloads::read_results;

#[derive(Args)]
pub(super) struct Arguments {
    /// The base: a run's folder, or its results.json
    old: PathBuf,
    /// The head, likewise
    new: PathBuf,
    #[command(flatten)]
    policy: PolicyFlags,
    /// A folder for the comparison as HTML, Markdown and JSON
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { old, new, policy, out, json }: &Arguments) -> Result<Exit> {
    let command: String = shell::own_command(&Arguments::augment_args(Command::new("compare")), None);
    let comparison: Comparison = comparison::compare(
        [&read_results(old)?, &read_results(new)?],
        file_names,
        &policy.policy(),
        command,
    );
    let folder: Option<Folder> =
        out.as_ref().map(|out| Folder::claim(out, Purpose::Comparison)).transpose()?;
    render::publish_comparison(&mut Commentary, folder.as_ref(), &comparison, *json)?;
    Ok(comparison.outcome.into())
}
