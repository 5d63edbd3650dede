//! The flags of the triangular solve, and the tasks that they ask for.

use clap::Args;
use clap::builder::BoolishValueParser;
use spmv_matrices::Suite;
use spmv_report::records::Task;

use super::task::{Axes, Side};
use crate::options::Modes;
use crate::workloads::linear;

#[derive(Args)]
#[command(next_help_heading = "With --workload triangular")]
pub(super) struct Flags {
    /// Which triangles of each matrix to solve with
    #[arg(long, env = "SPMV_TRIANGLE", value_delimiter = ',', default_value = "lower", ignore_case = true)]
    triangle: Vec<Side>,
    /// Take the diagonal as ones, whatever is stored there
    #[arg(long, env = "SPMV_UNIT_DIAGONAL", value_parser = BoolishValueParser::new())]
    unit_diagonal: bool,
    #[command(flatten)]
    pub(super) linear: linear::Flags,
}

impl Flags {
    /// Every combination of the axes.
    pub(super) fn tasks(&self, suite: &Suite, modes: Modes) -> Vec<Task> {
        let of_triangle = |&triangle: &Side| {
            let axes = move |linear| Axes { linear, triangle, unit_diagonal: self.unit_diagonal };
            self.linear.axes(&[1], suite, modes).into_iter().map(axes)
        };
        self.triangle.iter().flat_map(of_triangle).map(|axes| axes.task()).collect()
    }
}
