//! `spmv gate`.

use std::env;
use std::path::{self, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{Args, Command};
use spmv_report::comparison::Comparison;
use spmv_report::render;
use spmv_report::store::{Folder, Purpose};

use crate::exit::{Commentary, Exit};
use crate::gate::{self, Build, Builder, Gate};
use crate::options::{Modes, PolicyFlags, duration};
use crate::plugin::PluginFile;
use crate::process::{catch_interrupts, is_interrupted};
use crate::source::Source;
use crate::workload::Choice;
use crate::workloads::Request;
use crate::{machine, shell};

#[derive(Args)]
#[command(
    mut_arg("suite", |arg| arg.help("A suite of matrices [default: ci, if no MATRIX is given]")),
    mut_arg("kernels", |arg| arg.help("Kernel ids or globs, separated by commas; * leaves out the libraries")),
    mut_arg("k", |arg| arg.help("Columns of X and Y [default: the suite's, or 1,8]")),
    mut_arg("threads", |arg| arg.help("CPU thread counts [default: 1 and all cores]")),
    mut_arg("transpose", |arg| arg.help("Multiply only by the transpose [default: the suite's, or both ways]")),
)]
pub(super) struct Arguments {
    /// The git revision to build as the base
    #[arg(long, value_name = "REV", required_unless_present_any = ["base_bin", "base_plugin"], conflicts_with = "base_bin")]
    base: Option<String>,
    /// A built spmv to take as the base
    #[arg(long, value_name = "FILE")]
    base_bin: Option<PathBuf>,
    /// A built spmv to take as the head [default: the checkout, built, or with --base-bin this program]
    #[arg(long, value_name = "FILE")]
    head_bin: Option<PathBuf>,
    /// The base's build of each --plugin, in the same order [default: the same file]
    #[arg(long, value_name = "FILE", value_delimiter = ',', requires = "plugin")]
    base_plugin: Vec<PathBuf>,
    /// The cargo features of both builds [default: this program's]
    #[arg(long, value_delimiter = ',', conflicts_with = "base_bin")]
    features: Option<Vec<String>>,
    #[command(flatten)]
    policy: PolicyFlags,
    /// Empty the caches before every call, outside its time
    #[arg(long, env = "SPMV_COLD", value_parser = BoolishValueParser::new())]
    cold: bool,
    /// Stop measuring the undecided benchmarks after this long, once they have had 24 pairs of processes
    #[arg(long, value_name = "TIME", default_value = "150", value_parser = duration)]
    budget: Duration,
    /// Fail a kernel or a matrix that takes this long over one step: seconds, or as 10m
    #[arg(long, env = "SPMV_TIME_LIMIT", value_name = "TIME", default_value = "600", value_parser = duration)]
    time_limit: Duration,
    /// The folder for the report
    #[arg(long, value_name = "DIR", default_value = "spmv-gate")]
    out: PathBuf,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    request: Request,
}

pub(super) fn run(mut arguments: Arguments) -> Result<Exit> {
    arguments.request.selection.usual_suite = "ci";
    if arguments.base.is_none() && arguments.base_bin.is_none() && arguments.request.selection.kernels == "*"
    {
        // Both sides are this program, so only the plugins can differ.
        arguments.request.selection.kernels = "plugin-*".into();
    }
    let modes: Modes = Modes { cold: arguments.cold, ..Modes::default() };
    let choice: Choice = arguments.request.choice(modes)?;
    let sources: Vec<(Source, String)> = gate::sources(&arguments.request)?;
    let folder: Folder = Folder::claim(&arguments.out, Purpose::Comparison)?;
    catch_interrupts();
    let outcome: Result<Option<Comparison>> = compare(&arguments, choice, sources);
    if !matches!(outcome, Ok(Some(_))) && folder.path().join(Purpose::Comparison.store()).exists() {
        say!(
            "There is no new report. That in {} is an earlier one.",
            spmv_report::text::plain(&arguments.out.to_string_lossy())
        );
    }
    match outcome {
        Ok(Some(comparison)) => {
            render::publish_comparison(&mut Commentary, Some(&folder), &comparison, arguments.json)
                .map(|()| comparison.outcome.into())
        }
        Err(error) if !is_interrupted() => Err(error),
        _ => Ok(Exit::Interrupted),
    }
}

fn compare(
    arguments: &Arguments,
    choice: Choice,
    sources: Vec<(Source, String)>,
) -> Result<Option<Comparison>> {
    let Arguments { request, policy, budget, time_limit, .. } = arguments;
    let [base_plugins, plugins]: [Vec<PluginFile>; 2] = plugins(arguments)?;
    let features = || arguments.features.clone().unwrap_or_else(machine::features);
    let builder: Option<Builder> = arguments.base.as_ref().map(|_| Builder::new(features())).transpose()?;
    // A bare name would be looked up on the PATH.
    let base: Vec<PathBuf> = match builder.as_ref().zip(arguments.base.as_ref()) {
        Some((builder, revision)) => builder.base(revision)?,
        None => vec![arguments.base_bin.as_ref().map_or_else(env::current_exe, path::absolute)?],
    };
    let head: Vec<PathBuf> = match (&arguments.head_bin, &builder) {
        (Some(program), _) => vec![path::absolute(program)?],
        (None, Some(builder)) => builder.head()?,
        (None, None) => vec![env::current_exe()?],
    };
    let command: String =
        shell::own_command(&Arguments::augment_args(Command::new("gate")), Some(&arguments.out));
    Gate { request, sources, choice, policy: policy.policy(), budget: *budget, time_limit: *time_limit }
        .run([Build { layouts: base, plugins: base_plugins }, Build { layouts: head, plugins }], command)
}

/// Those of the base and of the head. Both builds of a plugin get the head's name, so that their kernels pair up.
fn plugins(arguments: &Arguments) -> Result<[Vec<PluginFile>; 2]> {
    let head: Vec<PluginFile> = arguments.request.plugins()?;
    let mut base: Vec<PluginFile> = head.clone();
    let count: usize = arguments.base_plugin.len();
    ensure!(count == 0 || count == head.len(), "give one --base-plugin for each --plugin, or none");
    for (file, path) in base.iter_mut().zip(&arguments.base_plugin) {
        *file = file.at(path)?;
    }
    // A file that does not load is the user's mistake, and no fault of a side.
    base.iter().chain(&head).try_for_each(|file| file.kernels(arguments.time_limit).map(drop))?;
    Ok([base, head])
}
