//! The flags of the product, and the tasks that they ask for.

use clap::Args;
use clap::builder::BoolishValueParser;
use spmv_matrices::Suite;
use spmv_report::records::Task;

use super::task::task;
use crate::options::Modes;
use crate::workloads::linear::{self, Axes, Loading, Rows};

#[derive(Args)]
#[command(next_help_heading = "With --workload product")]
pub(super) struct Flags {
    /// Compute the residual update Y -= A X, by default on the second half of the rows
    #[arg(long, env = "SPMV_RESIDUAL", value_parser = BoolishValueParser::new())]
    residual: bool,
    /// Multiply by only these rows of each matrix, counted from 0
    #[arg(long, env = "SPMV_ROWS", value_name = "FIRST..END")]
    rows: Option<Rows>,
    #[command(flatten)]
    linear: linear::Flags,
}

impl Flags {
    /// Every combination of the axes. `suite` gives the defaults.
    pub(super) fn tasks(&self, suite: &Suite, modes: Modes) -> Vec<Task> {
        let (alpha, beta): (f64, f64) =
            if self.residual || suite.is_residual { (-1.0, 1.0) } else { (1.0, 0.0) };
        self.linear
            .axes(suite.k, suite, modes)
            .into_iter()
            .map(|axes| task(&Axes { alpha, beta, ..axes }))
            .collect()
    }

    pub(super) fn loading(&self, suite: &Suite) -> Loading {
        let usual: Rows = if self.residual || suite.is_residual { Rows::SecondHalf } else { Rows::All };
        Loading::new(self.rows.unwrap_or(usual), self.linear.matrix.values)
    }
}
