//! The flags of conjugate gradients, and the tasks that they ask for.

use clap::Args;
use spmv_report::records::Task;

use super::task::{Axes, Preconditioning};
use crate::workloads::linear::MatrixFlags;

#[derive(Args)]
#[command(next_help_heading = "With --workload cg")]
pub(super) struct Flags {
    /// The preconditioners
    #[arg(
        long,
        env = "SPMV_PRECONDITIONER",
        value_delimiter = ',',
        default_value = "jacobi",
        ignore_case = true
    )]
    preconditioner: Vec<Preconditioning>,
    /// The relative residual to reach [default: 1e-8, or 1e-4 in f32]
    #[arg(long, env = "SPMV_TOLERANCE", value_parser = positive, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    #[command(flatten)]
    pub(super) matrix: MatrixFlags,
}

impl Flags {
    /// Every combination of the axes.
    pub(super) fn tasks(&self) -> Vec<Task> {
        let Self { tolerance, matrix: MatrixFlags { ref precision, values }, .. } = *self;
        let pairs = precision
            .iter()
            .flat_map(|precision| self.preconditioner.iter().map(move |&kind| (precision, kind)));
        pairs
            .map(|(precision, preconditioner)| {
                Axes { precision: precision.to_string(), preconditioner, tolerance, values, calls: 1 }.task()
            })
            .collect()
    }
}

pub(crate) fn positive(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|&number: &f64| number > 0.0 && number.is_finite())
        .ok_or("give a positive number, such as 1e-8")
}
