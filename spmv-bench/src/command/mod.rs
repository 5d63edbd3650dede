//! The `spmv` command.

mod bench;
mod compare;
mod figures;
mod gate;
mod help;
mod history;
mod info;
mod list;
mod multiply;
mod output;
mod replace;
mod report;
mod solve;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use output::Output;
use spmv_core::io::SparseFormat;

use crate::exit::{Exit, conclude};
use crate::options::{Modes, PluginLimit, Plugins};
use crate::registry::Registry;
use crate::run::{Run, check};
use crate::source::{Cache, Source};
use crate::workloads::Request;
use crate::{fetch, plugin};

/// Sparse matrix products on CPU and GPU, verified and timed beside MKL, cuSPARSE and sprs
#[derive(Parser)]
#[command(name = "spmv", version, after_help = help::OVERVIEW)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the kernels, and why any is unavailable here
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        plugins: Plugins,
        #[command(flatten)]
        limit: PluginLimit,
    },
    /// Show a matrix's size and row lengths
    Info {
        /// A file, - for standard input, a catalogue name or a generator
        matrix: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        cache: Cache,
    },
    /// Write a matrix as Matrix Market or for SciPy
    Generate {
        /// A file, - for standard input, a catalogue name or a generator
        matrix: String,
        /// The file to write: .mtx, .mtx.gz or .npz [default: Matrix Market on standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        cache: Cache,
    },
    /// Compute Y = A X
    Multiply(multiply::Arguments),
    /// Solve A x = b by conjugate gradients
    Solve(solve::Arguments),
    /// Verify kernels without timing them
    Check {
        #[command(flatten)]
        request: Request,
        #[command(flatten)]
        limit: PluginLimit,
    },
    /// Verify and time kernels, and report which is fastest
    Bench(bench::Arguments),
    /// Merge runs, and draw their report again
    Report(report::Arguments),
    /// Download matrices of the SuiteSparse collection into the cache
    Fetch(fetch::Arguments),
    /// Fail if this code is slower than a base revision, by timing both in turns
    Gate(gate::Arguments),
    /// Compare two stored runs
    Compare(compare::Arguments),
    /// Add runs to a history, and draw its trends
    History(history::Arguments),
    /// Print a script that completes this command in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
    #[command(name = crate::gate::SUBCOMMAND, hide = true)]
    GateSide(Cache),
    #[command(hide = true)]
    Figures(figures::Arguments),
}

/// Runs the `spmv` command on the process's arguments, and returns the exit status.
pub fn run_command(registry: Registry) -> ExitCode {
    if let Some(status) = plugin::serve_if_host() {
        return status;
    }
    let arguments = Arguments::from_arg_matches(&help::with_examples(Arguments::command()).get_matches());
    conclude(dispatch(&registry, arguments.unwrap_or_else(|error| error.exit()).command))
}

fn dispatch(registry: &Registry, command: Command) -> Result<Exit> {
    match command {
        Command::List { json, plugins, limit } => {
            list::print(&registry.with_plugins(&plugins.files()?, limit.time_limit)?, json)?
        }
        Command::Info { matrix, json, cache } => {
            info::print(&Source::parse(&matrix, &cache)?.load(&cache)?, json)?
        }
        Command::Generate { matrix, out, cache } => {
            let source: Source = Source::parse(&matrix, &cache)?;
            let format = out.as_deref().map_or(Ok(SparseFormat::MatrixMarket), SparseFormat::of)?;
            let output: Output<'_> = Output::open(out.as_deref(), &source, None)?;
            let matrix = source.load(&cache)?;
            output.write(|writer| format.write(writer, matrix.view()))?;
        }
        Command::Multiply(arguments) => multiply::run(registry, &arguments)?,
        Command::Solve(arguments) => solve::run(&arguments)?,
        Command::Check { request, limit } => {
            let run: Run<'_> = Run::new(registry, &request, Modes::default(), limit.time_limit)?;
            return check(&run, &run.jobs(|_| true)?);
        }
        Command::Bench(arguments) => return bench::run(registry, &arguments),
        Command::Report(arguments) => report::run(&arguments)?,
        Command::Fetch(arguments) => return fetch::run(&arguments),
        Command::Gate(arguments) => return gate::run(arguments),
        Command::Compare(arguments) => return compare::run(&arguments),
        Command::History(arguments) => return history::run(&arguments),
        Command::Completions { shell } => {
            // Into memory, because the generator panics on a closed pipe.
            let mut script: Vec<u8> = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "spmv", &mut script);
            io::stdout().write_all(&script)?;
        }
        Command::Figures(arguments) => figures::run(&arguments)?,
        Command::GateSide(cache) => return crate::gate::serve(registry, &cache),
    }
    Ok(Exit::Fine)
}
