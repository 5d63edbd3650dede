//! The triangular solve's axes, and the words for them.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use spmv_core::triangular::{Problem, Triangle};
use spmv_report::records::{Machine, Record, Scaling, Task, Vocabulary, Wording};

use crate::options::name_of;
use crate::rivals;
use crate::workloads::linear;

pub(super) static VOCABULARY: Vocabulary = Vocabulary {
    workload: "triangular",
    scaling: Scaling { axis: "k", titles: ("Scaling in k", "k") },
    is_plain: |kernel| kernel.name() == "cpu-triangular-serial",
    code,
    metrics: &[
        (
            "GFLOP/s",
            "Two operations for each entry of the triangle and each of the k right-hand sides, over the time.",
        ),
        (
            "Bandwidth",
            "The bytes of the triangle as a CSR and of both dense operands over the time, as a share of the read \
             bandwidth measured in the same run. A smaller format can exceed it.",
        ),
        ("Set-up", "The analysis, with any copy of the triangle: the median of up to six, and their range."),
        ("Total", "The set-up and all of the case's calls. Every kernel was told how many to expect."),
        ("Plan", "The memory that the plan holds besides the whole matrix."),
    ],
    ..rivals::VOCABULARY
};

#[derive(Serialize, Deserialize)]
pub(super) struct Axes {
    #[serde(flatten)]
    pub(super) linear: linear::Axes,
    pub(super) triangle: Side,
    pub(super) unit_diagonal: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(super) enum Side {
    Lower,
    Upper,
}

impl Axes {
    pub(super) fn task(&self) -> Task {
        let (mut wording, side): (Wording, String) =
            (self.linear.wording(&VOCABULARY), name_of(&self.triangle));
        wording.label = format!("{side},{}", wording.label);
        wording.phrases.push(format!("{side} triangle"));
        wording.departures.extend(self.unit_diagonal.then(|| "unit".into()));
        Task::new(self, wording)
    }

    pub(super) fn problem(&self) -> Problem {
        let linear::Axes { k, x_layout, y_layout, transpose, calls, .. } = self.linear;
        Problem::new(if self.triangle == Side::Upper { Triangle::Upper } else { Triangle::Lower })
            .with_unit_diagonal(self.unit_diagonal)
            .with_transpose(transpose)
            .with_columns(k, x_layout.into(), y_layout.into())
            .with_expected_calls(calls)
    }
}

/// The line of Rust that prepares a record's kernel for its case.
fn code(Record { kernel, setting, .. }: &Record, machine: &Machine) -> Option<String> {
    let problem: Problem = setting.task.parse::<Axes>().ok()?.problem();
    let ((x, y), k, calls) = (problem.layouts(), problem.k(), problem.expected_calls());
    let settings: [Option<String>; 4] = [
        problem.has_unit_diagonal().then(|| ".with_unit_diagonal(true)".into()),
        problem.is_transposed().then(|| ".with_transpose(true)".into()),
        (k != 1).then(|| format!(".with_columns({k}, Layout::{x:?}, Layout::{y:?})")),
        (calls != Task::USUAL_CALLS).then(|| format!(".with_expected_calls({calls})")),
    ];
    let settings: String = settings.into_iter().flatten().collect();
    let problem: String = format!("&Problem::new(Triangle::{:?}){settings}", problem.triangle());
    let linear::Spelling { library, first, matrix, executor } = linear::Spelling::of(setting, machine);
    let call: String = match first.filter(|_| kernel.id.ends_with("-auto")) {
        Some(first) => format!("plan_for({first}&a, {problem})"),
        None => format!("kernel({:?})?.prepare({matrix}, {problem}, &{executor})", kernel.id),
    };
    Some(format!("let plan = {library}::triangular::{call}?;"))
}
