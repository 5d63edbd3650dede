//! The cg workload: a whole solve by conjugate gradients.

mod flags;
mod operands;
mod task;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use flags::Flags;
pub(crate) use flags::positive;
use serde_json::Value;
use spmv_core::Extent;
use spmv_report::records::{Task, Vocabulary};
use task::Axes;
pub(crate) use task::Preconditioning;

use super::linear::{Loading, Matrix, Rows, kernels_of};
use crate::kernel::Kernel;
use crate::options::{Modes, Selection};
use crate::source::Source;
use crate::workload::{Case, Choice, Demand, LoadedInput, Workload};

/// For telling the time left.
const LIKELY_ITERATIONS: f64 = 200.0;

pub(super) struct Cg;

impl Workload for Cg {
    fn vocabulary(&self) -> &'static Vocabulary {
        &task::VOCABULARY
    }

    fn summary(&self) -> &'static str {
        "Solving A x = b by conjugate gradients"
    }

    fn add_flags(&self, command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn kernels(&self) -> Vec<Kernel> {
        kernels_of!(cg)
    }

    fn missing_kernels(&self) -> Vec<(&'static str, &'static str)> {
        [spmv_cpu::cg::missing_kernels(), spmv_gpu::cg::missing_kernels()].concat()
    }

    fn has_plans(&self) -> bool {
        true
    }

    fn choose(&self, flags: &ArgMatches, _: &Selection, modes: Modes) -> Result<Choice> {
        ensure!(
            !(modes.cold || modes.refresh || modes.sweep),
            "--workload cg takes no --cold, --refresh or --sweep"
        );
        let flags: Flags = Flags::from_arg_matches(flags)?;
        Ok(Choice { tasks: flags.tasks(), part: Loading::new(Rows::All, flags.matrix.values).part() })
    }

    fn interpret(&self, task: &Task) -> Result<Task> {
        Ok(task.parse::<Axes>()?.task())
    }

    /// Each solver holds a format of the matrix and its vectors, and perhaps up to four halves of a matrix for a factor.
    fn demand(&self, case: &Case<'_>, Extent { rows, entries, .. }: Extent) -> Demand {
        let copies: f64 = if case.axes::<Axes>().preconditioner.has_factor() { 3.0 } else { 1.0 };
        let solver: f64 = copies * 12.0 * entries + 80.0 * rows;
        Demand {
            bytes: 24.0 * entries + case.kernels_on_host() as f64 * solver,
            seconds: LIKELY_ITERATIONS * (entries + 8.0 * rows) * 1e-9,
        }
    }

    fn load(&self, source: &Source, recipe: &Value) -> Result<Box<dyn LoadedInput>> {
        Matrix::<Self>::load(source, recipe)
    }
}
