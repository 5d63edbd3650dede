//! What a workload is to the runner, the gate and the command line.

mod case;
mod input;

use anyhow::Result;
pub(crate) use case::{Case, Demand};
use clap::{ArgMatches, Command};
pub(crate) use input::{Aim, LoadedInput, Operands, Prepared, Stage, Visit};
use serde_json::Value;
use spmv_core::Extent;
use spmv_report::records::{Task, Vocabulary};

use crate::kernel::Kernel;
use crate::options::{Modes, Selection};
use crate::source::{Cache, Source};

/// A job that kernels compete at.
pub(crate) trait Workload: Sync {
    fn vocabulary(&self) -> &'static Vocabulary;

    fn name(&self) -> &'static str {
        self.vocabulary().workload
    }

    /// For `--help`.
    fn summary(&self) -> &'static str;

    /// Adds its flags. Workloads may share one, which then has the first one's definition.
    fn add_flags(&self, command: Command) -> Command;

    fn kernels(&self) -> Vec<Kernel>;

    /// The kernels that this build leaves out, each with the reason.
    fn missing_kernels(&self) -> Vec<(&'static str, &'static str)>;

    /// Whether its kernels make plans for many calls. Their set-up is then timed several times, and `--cold`, `--sweep`
    /// and `--refresh` apply.
    fn has_plans(&self) -> bool {
        false
    }

    /// What its `flags` ask for. It refuses what it would ignore.
    fn choose(&self, flags: &ArgMatches, selection: &Selection, modes: Modes) -> Result<Choice>;

    /// The inputs of all shards, each once.
    fn sources(&self, _flags: &ArgMatches, selection: &Selection) -> Result<Vec<Source>> {
        selection.sources()
    }

    /// The input that one of those calls `text`.
    fn source(&self, text: &str, cache: &Cache) -> Result<Source> {
        Source::parse(text, cache)
    }

    /// A task that was stored or sent, with only its own axes, and with its words.
    fn interpret(&self, task: &Task) -> Result<Task>;

    /// Why `task` needs a GPU's kernel, if it does.
    fn needs_gpu(&self, _task: &Task) -> Option<&'static str> {
        None
    }

    /// Tasks that `spmv check` verifies besides `task`.
    fn variants_to_check(&self, _task: &Task) -> Vec<Task> {
        Vec::new()
    }

    /// What `case` takes, on an input of this size.
    fn demand(&self, case: &Case<'_>, extent: Extent) -> Demand;

    /// Takes the [part](Part::recipe) of `source` that was chosen.
    fn load(&self, source: &Source, recipe: &Value) -> Result<Box<dyn LoadedInput>>;
}

pub(crate) struct Choice {
    /// Every combination of the axes.
    pub(crate) tasks: Vec<Task>,
    pub(crate) part: Part,
}

/// What is taken of each source.
#[derive(Clone)]
pub(crate) struct Part {
    /// In the workload's own form, which a gate sends to other releases.
    pub(crate) recipe: Value,
    /// What tells a benchmark's id from that of another part of the same source.
    pub(crate) label: String,
    pub(crate) most_entries: Option<usize>,
}
