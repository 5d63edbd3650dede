//! `spmv bench`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Command};

use crate::exit::Exit;
use crate::options::{DEFAULT_FOLDER, Timing};
use crate::process::quietly;
use crate::registry::Registry;
use crate::run::{self, Front, Run};
use crate::shell;
use crate::timing::CriterionDriver;
use crate::workloads::Request;

#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    timing: Timing,
}

pub(super) fn run(registry: &Registry, Arguments { request, timing }: &Arguments) -> Result<Exit> {
    let run: Run<'_> = Run::new(registry, request, timing.modes, timing.time_limit)?;
    let folder: PathBuf = timing.out.clone().unwrap_or_else(|| DEFAULT_FOLDER.into());
    let criterion: Option<CriterionDriver> =
        (!timing.rounds_only).then(|| quietly(|| CriterionDriver::new(&folder)));
    if run::is_worker() {
        return run::serve(&run, criterion);
    }
    let command: String = shell::own_command(&Arguments::augment_args(Command::new("bench")), Some(&folder));
    let front: Front = Front { folder, command, criterion, criterion_arguments: None };
    run::bench(&run, run.jobs(|_| true)?, timing, &front)
}
