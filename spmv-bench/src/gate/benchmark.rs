//! What a gate knows of each case and benchmark so far.

use spmv_report::comparison::{Change, Fate, Finding, Status};
use spmv_report::estimate::{Estimate, median};
use spmv_report::records::{Rejection, Setting, Shape};

use crate::source::Source;

pub(super) struct Case {
    pub(super) source: Source,
    pub(super) group: String,
    pub(super) setting: Setting,
    /// What the base and the head loaded.
    pub(super) shapes: [Option<Shape>; 2],
    pub(super) benchmarks: Vec<Benchmark>,
}

pub(super) struct Benchmark {
    pub(super) kernel: String,
    /// In the base and the head.
    pub(super) states: [SideState; 2],
    /// The logarithm of the head's time over the base's, in each pair of processes.
    pub(super) logs: Vec<f64>,
    pub(super) status: Status,
}

pub(super) enum SideState {
    Absent,
    Rejected(Rejection),
    /// With its time in each process so far.
    Running(Vec<f64>),
}

impl SideState {
    pub(super) fn times(&self) -> Option<&[f64]> {
        if let Self::Running(times) = self { Some(times) } else { None }
    }

    fn fate(&self) -> Fate {
        match self {
            Self::Rejected(rejection) => Fate::Rejected(rejection.clone()),
            Self::Running(times) if !times.is_empty() => Fate::Timed(median(times.iter().copied())),
            _ => Fate::Absent,
        }
    }
}

impl Benchmark {
    pub(super) fn new(kernel: String, is_in: [bool; 2]) -> Self {
        let states: [SideState; 2] =
            is_in.map(|is_in| if is_in { SideState::Running(Vec::new()) } else { SideState::Absent });
        Self { kernel, states, logs: Vec::new(), status: Status::Inconclusive }
    }

    pub(super) fn is_paired(&self) -> bool {
        self.states.iter().all(|state| state.times().is_some())
    }

    /// Whether another process should run it. One that only one side has is verified and timed once.
    pub(super) fn is_open(&self) -> bool {
        if self.is_paired() {
            return self.status == Status::Inconclusive;
        }
        self.states.iter().filter_map(SideState::times).any(<[f64]>::is_empty)
    }
}

impl Case {
    pub(super) fn has_other_matrices(&self) -> bool {
        matches!(&self.shapes, [Some(base), Some(head)] if base != head)
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = Change> {
        self.benchmarks.iter().flat_map(move |benchmark| {
            self.findings(benchmark).into_iter().map(move |finding| Change {
                benchmark: format!("{}/{}", self.group, benchmark.kernel),
                input: self.source.input(self.shapes[usize::from(finding.status != Status::Removed)].clone()),
                setting: self.setting.clone(),
                kernel: benchmark.kernel.clone(),
                finding,
            })
        })
    }

    fn findings(&self, benchmark: &Benchmark) -> Vec<Finding> {
        let [base, head]: [Fate; 2] = benchmark.states.each_ref().map(SideState::fate);
        if !benchmark.is_paired() {
            return Finding::without_ratio(&base, &head).into_iter().collect();
        }
        if self.has_other_matrices() {
            return Finding::on_other_matrices(&base, &head).collect();
        }
        vec![Finding {
            ratio: Some(Estimate::of_logs(benchmark.logs.iter().copied(), 1)),
            ratios: benchmark.logs.iter().map(|log| log.exp()).collect(),
            ..Finding::new(benchmark.status, &base, &head)
        }]
    }
}
