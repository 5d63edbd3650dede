//! The axes of conjugate gradients, and the words for them.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use spmv_core::cg::{Preconditioner, Settings};
use spmv_report::records::{Figure, Machine, Record, Task, Vocabulary, Wording};
use spmv_report::units::count;

use crate::options::name_of;
use crate::rivals;
use crate::workloads::linear::{NewValues, Spelling, tuned_id};

pub(super) const ITERATIONS: &str = "iterations";
pub(super) const RESIDUAL: &str = "true_residual";

pub(super) static VOCABULARY: Vocabulary = Vocabulary {
    workload: "cg",
    figures: &[
        Figure { field: ITERATIONS, title: "Iterations", text: |iterations, _| count(iterations as usize) },
        Figure { field: RESIDUAL, title: "Residual", text: |residual, _| format!("{residual:.1e}") },
    ],
    code,
    metrics: &[
        (
            "A call",
            "One solve from x = 0 for a seeded random b, until the true residual meets the tolerance.",
        ),
        (
            "Set-up",
            "The product's plan, the preconditioner and its solves: the median of up to six, and their range.",
        ),
        ("Total", "The set-up and one solve, which is what a user waits for."),
        ("Iterations", "Each has one product. They differ between kernels only by rounding."),
        ("Residual", "|b - A x| / |b|, as the check computed it."),
        (
            "GFLOP/s",
            "For each of our solver's iterations: two operations for each entry of the matrix and of the factors, and \
             ten for each row.",
        ),
        (
            "Bandwidth",
            "For each of them, those as CSR and ten passes over a vector, as a share of the read bandwidth measured in \
             the same run.",
        ),
    ],
    ..rivals::VOCABULARY
};

#[derive(Serialize, Deserialize)]
pub(super) struct Axes {
    pub(super) precision: String,
    pub(super) preconditioner: Preconditioning,
    /// Without one, the library's default holds.
    pub(super) tolerance: Option<f64>,
    pub(super) values: Option<NewValues>,
    /// The solves that totals are for.
    pub(super) calls: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Preconditioning {
    /// Plain conjugate gradients
    None,
    /// The diagonal
    Jacobi,
    /// Symmetric Gauss-Seidel
    Sgs,
    /// Incomplete Cholesky without fill
    Ic0,
}

impl Preconditioning {
    pub(super) fn has_factor(self) -> bool {
        matches!(self, Self::Sgs | Self::Ic0)
    }

    pub(crate) fn settings(self, tolerance: Option<f64>) -> Settings {
        let settings: Settings = Settings::new(match self {
            Self::None => Preconditioner::None,
            Self::Jacobi => Preconditioner::Jacobi,
            Self::Sgs => Preconditioner::GaussSeidel,
            Self::Ic0 => Preconditioner::IncompleteCholesky,
        });
        tolerance.map_or(settings, |tolerance| settings.with_tolerance(tolerance))
    }
}

impl Axes {
    pub(super) fn task(&self) -> Task {
        let Self { precision, preconditioner, tolerance, values, .. } = self;
        let phrase: &str = match preconditioner {
            Preconditioning::None => "no preconditioner",
            Preconditioning::Jacobi => "Jacobi",
            Preconditioning::Sgs => "Gauss-Seidel",
            Preconditioning::Ic0 => "IC(0)",
        };
        let departures =
            [tolerance.map(|tolerance| format!("tolerance={tolerance:e}")), values.map(NewValues::departure)];
        let wording: Wording = Wording {
            vocabulary: &VOCABULARY,
            label: format!("cg={},{precision}", name_of(preconditioner)),
            phrases: vec![phrase.into(), precision.clone()],
            departures: departures.into_iter().flatten().collect(),
        };
        Task::new(self, wording)
    }
}

/// The line of Rust that prepares a record's kernel for its case.
fn code(record @ Record { kernel, setting, .. }: &Record, machine: &Machine) -> Option<String> {
    let Axes { preconditioner, tolerance, .. } = setting.task.parse().ok()?;
    let tolerance: String =
        tolerance.map_or(String::new(), |tolerance| format!(".with_tolerance({tolerance:e})"));
    let settings: String = format!(
        "&Settings::new(Preconditioner::{:?}){tolerance}",
        preconditioner.settings(None).preconditioner()
    );
    let Spelling { library, first, matrix, executor } = Spelling::of(setting, machine);
    Some(match first.filter(|_| !kernel.rival) {
        Some(first) => format!("{library}::cg::solve({first}&a, &b, &mut x, {settings})?;"),
        None => {
            let (id, view): (&str, &str) =
                (tuned_id(record), if setting.threads.is_none() { ".view()" } else { "" });
            format!(
                "{library}::cg::kernel({id:?})?.prepare({matrix}{view}, {settings}, &{executor})?.solve(&b, &mut x)?;"
            )
        }
    })
}
