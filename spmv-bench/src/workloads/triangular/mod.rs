//! The triangular workload: a solve with one triangle of each matrix.

mod flags;
mod operands;
mod task;

use anyhow::Result;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use flags::Flags;
use serde_json::Value;
use spmv_core::Extent;
use spmv_report::records::{Task, Vocabulary};
use task::Axes;

use super::linear::{Loading, Matrix, Rows, kernels_of};
use crate::kernel::Kernel;
use crate::options::{Modes, Selection};
use crate::source::Source;
use crate::workload::{Case, Choice, Demand, LoadedInput, Workload};

pub(super) struct Triangular;

impl Workload for Triangular {
    fn vocabulary(&self) -> &'static Vocabulary {
        &task::VOCABULARY
    }

    fn summary(&self) -> &'static str {
        "Solving with a triangle of the matrix"
    }

    fn add_flags(&self, command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn kernels(&self) -> Vec<Kernel> {
        kernels_of!(triangular)
    }

    fn missing_kernels(&self) -> Vec<(&'static str, &'static str)> {
        [spmv_cpu::triangular::missing_kernels(), spmv_gpu::triangular::missing_kernels()].concat()
    }

    fn has_plans(&self) -> bool {
        true
    }

    fn choose(&self, flags: &ArgMatches, selection: &Selection, modes: Modes) -> Result<Choice> {
        let flags: Flags = Flags::from_arg_matches(flags)?;
        let part = Loading::new(Rows::All, flags.linear.matrix.values).part();
        Ok(Choice { tasks: flags.tasks(selection.suite()?, modes), part })
    }

    fn interpret(&self, task: &Task) -> Result<Task> {
        Ok(task.parse::<Axes>()?.task())
    }

    /// With an alpha that no case has.
    fn variants_to_check(&self, task: &Task) -> Vec<Task> {
        let scaled = |mut axes: Axes| {
            axes.linear.alpha = -1.5;
            axes.task()
        };
        task.parse().into_iter().map(scaled).collect()
    }

    /// Besides the matrix, the trials hold up to three copies, and each plan one and perhaps a transpose.
    fn demand(&self, case: &Case<'_>, Extent { rows, entries, .. }: Extent) -> Demand {
        let Axes { linear, .. } = case.axes();
        let (k, plans): (f64, usize) =
            (linear.k as f64, case.kernels_on_host() * (1 + usize::from(linear.transpose)));
        let bytes: f64 = (4 + plans) as f64 * (12.0 * entries + 32.0 * rows) + 24.0 * rows * k;
        Demand { bytes, seconds: (entries + 4.0 * rows) * k * 1e-9 }
    }

    fn load(&self, source: &Source, recipe: &Value) -> Result<Box<dyn LoadedInput>> {
        Matrix::<Self>::load(source, recipe)
    }
}
