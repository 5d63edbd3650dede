//! The product workload: SpMV and SpMM.

mod code;
mod flags;
mod model;
mod operands;
mod plugged;
mod task;

use anyhow::Result;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use flags::Flags;
use serde_json::Value;
use spmv_core::Extent;
use spmv_report::records::{Task, Vocabulary};

use super::linear::{Axes, Matrix, kernels_of};
use crate::kernel::Kernel;
use crate::options::{Modes, Selection};
use crate::source::Source;
use crate::workload::{Case, Choice, Demand, LoadedInput, Workload};

pub(super) struct Product;

impl Workload for Product {
    fn vocabulary(&self) -> &'static Vocabulary {
        &task::VOCABULARY
    }

    fn summary(&self) -> &'static str {
        "Sparse matrix products"
    }

    fn add_flags(&self, command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn kernels(&self) -> Vec<Kernel> {
        kernels_of!(product)
    }

    fn missing_kernels(&self) -> Vec<(&'static str, &'static str)> {
        [spmv_cpu::product::missing_kernels(), spmv_gpu::product::missing_kernels()].concat()
    }

    fn has_plans(&self) -> bool {
        true
    }

    fn choose(&self, flags: &ArgMatches, selection: &Selection, modes: Modes) -> Result<Choice> {
        let (flags, suite) = (Flags::from_arg_matches(flags)?, selection.suite()?);
        Ok(Choice { tasks: flags.tasks(suite, modes), part: flags.loading(suite).part() })
    }

    fn interpret(&self, task: &Task) -> Result<Task> {
        Ok(task::task(&task.parse()?))
    }

    /// With an alpha and a beta that no case has.
    fn variants_to_check(&self, task: &Task) -> Vec<Task> {
        task.parse()
            .into_iter()
            .map(|axes: Axes| task::task(&Axes { alpha: -1.5, beta: 0.5, ..axes }))
            .collect()
    }

    fn demand(&self, case: &Case<'_>, extent: Extent) -> Demand {
        model::demand(case, extent)
    }

    fn load(&self, source: &Source, recipe: &Value) -> Result<Box<dyn LoadedInput>> {
        Matrix::<Self>::load(source, recipe)
    }
}
