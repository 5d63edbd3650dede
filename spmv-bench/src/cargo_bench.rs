//! The `cargo bench` front: criterion's flags, and `SPMV_*` variables for the rest.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use regex::Regex;

use crate::exit::{Exit, conclude};
use crate::options::Timing;
use crate::registry::Registry;
use crate::run::{self, Front, Job, Run, check};
use crate::timing::CriterionDriver;
use crate::workloads::Request;
use crate::{machine, plugin, shell};

/// Criterion's flags that take a value, which must not be mistaken for the filter.
const FLAGS_WITH_VALUES: [&str; 20] = [
    "-c",
    "--color",
    "--colour",
    "-s",
    "--save-baseline",
    "-b",
    "--baseline",
    "--baseline-lenient",
    "--format",
    "--profile-time",
    "--load-baseline",
    "--sample-size",
    "--warm-up-time",
    "--measurement-time",
    "--nresamples",
    "--noise-threshold",
    "--confidence-level",
    "--significance-level",
    "--plotting-backend",
    "--output-format",
];

#[derive(Parser)]
// Twelve rounds give a 96 % interval as twenty do, if a wider one, and keep a first look short.
#[command(name = "cargo bench", mut_arg("rounds", |rounds| rounds.default_value("12")))]
struct Variables {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    timing: Timing,
}

/// Runs as a benchmark target with `harness = false`, and returns the exit status.
pub fn run_cargo_bench(registry: Registry) -> ExitCode {
    plugin::serve_if_host().unwrap_or_else(|| conclude(run(&registry)))
}

fn run(registry: &Registry) -> Result<Exit> {
    // Cargo starts us in the package's folder, but the user's paths are relative to where they typed.
    if let Some(typed_in) =
        env::var_os("CARGO").and(env::var_os("PWD")).filter(|folder| Path::new(folder).is_dir())
    {
        env::set_current_dir(typed_in)?;
    }
    let Variables { mut request, timing } = Variables::parse_from(["cargo bench"]);
    request.selection.matrices =
        matrices(&env::var_os("SPMV_MATRICES").unwrap_or_default().to_string_lossy());
    let folder = timing.out.clone().unwrap_or_else(default_folder);

    // Criterion keeps its filter to itself, and we need it to load only the matrices that it selects.
    let arguments: Vec<String> = shell::arguments();
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let filter = find_filter(&arguments).unwrap_or_default();
    let pattern = if has("--exact") { format!("^{}$", regex::escape(filter)) } else { filter.to_owned() };
    let filter = Regex::new(&pattern).context("the filter is not a regular expression")?;
    let criterion = crate::process::quietly(|| CriterionDriver::new(&folder)).with_arguments();
    let criterion: Option<CriterionDriver> = (!timing.rounds_only).then_some(criterion);

    let run = Run::new(registry, &request, timing.modes, timing.time_limit)?;
    if run::is_worker() {
        return run::serve(&run, criterion);
    }
    let jobs = run.jobs(|id| filter.is_match(id) && !has("--ignored"))?;
    if has("--list") {
        jobs.iter().flat_map(Job::ids).try_for_each(|id| writeln!(io::stdout(), "{id}: benchmark"))?;
        Ok(Exit::Fine)
    } else if has("--bench") && !has("--test") {
        let given: Vec<String> =
            arguments.iter().filter(|&argument| argument != "--bench").cloned().collect();
        let front: Front = Front {
            folder,
            command: command(&given, timing.out.as_deref()),
            criterion,
            criterion_arguments: Some(given),
        };
        run::bench(&run, jobs, &timing, &front)
    } else if jobs.is_empty() {
        // `cargo test --all-targets NAME` passes its filter to every target.
        Ok(Exit::Fine)
    } else {
        check(&run, &jobs)
    }
}

/// The command that repeats this run.
fn command(criterion_arguments: &[String], out: Option<&Path>) -> String {
    let mut words: Vec<String> = vec!["cargo".into(), "bench".into()];
    let features: String = machine::features().join(",");
    words.extend((!features.is_empty()).then(|| ["--features".into(), features]).into_iter().flatten());
    words.extend(criterion_arguments.first().map(|_| "--".into()));
    words.extend_from_slice(criterion_arguments);
    // A baseline is kept in the run's own folder.
    let has_baseline: bool = criterion_arguments.iter().any(|word| word.contains("baseline") || word == "-b");
    let out = (!has_baseline).then(|| shell::Out::Variable(out.unwrap_or(Path::new("target/spmv"))));
    shell::command(&Variables::command(), &["SPMV_MATRICES"], &words, out)
}

/// Splits at commas, because generators contain colons. A path that exists stays whole.
fn matrices(list: &str) -> Vec<String> {
    let items: Vec<&str> =
        if Path::new(list).exists() { vec![list] } else { list.split(',').map(str::trim).collect() };
    items.into_iter().filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn find_filter(arguments: &[String]) -> Option<&str> {
    let is_value =
        |position: usize| position > 0 && FLAGS_WITH_VALUES.contains(&arguments[position - 1].as_str());
    let position = (0..arguments.len())
        .find(|&position| !arguments[position].starts_with('-') && !is_value(position))?;
    Some(&arguments[position])
}

/// `spmv` in the target folder, if the executable still lies in its `PROFILE/deps`.
fn default_folder() -> PathBuf {
    let executable = env::current_exe().unwrap_or_default();
    let deps = executable.parent().filter(|folder| folder.ends_with("deps"));
    deps.and_then(|deps| deps.ancestors().nth(2))
        .map_or(crate::options::DEFAULT_FOLDER.into(), |target| target.join("spmv"))
}
