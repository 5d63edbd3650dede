//! The graph's axes, and the words for them.

use serde::{Deserialize, Serialize};
use spmv_report::records::{Alternatives, Scaling, Task, Vocabulary, Wording};
use spmv_report::units::{count, counted};

use crate::rivals;

pub(super) static VOCABULARY: Vocabulary = Vocabulary {
    workload: "graph",
    nouns: ("graph", "graphs"),
    size: |input| {
        let size = input.size().unwrap_or_default();
        format!("{}, {}", counted(size.rows, "vertex", "vertices"), counted(size.nnz, "edge", "edges"))
    },
    scaling: Scaling { axis: "last_percent", titles: ("Batch size", "the last batch, in % of the edges") },
    alternatives: Some(Alternatives {
        title: "Where merging pays",
        sentence: "Merging one batch, against the fastest rebuild of the whole graph.",
        ways: [("Merging", "-merge"), ("Rebuilding", "-rebuild")],
    }),
    metrics: &[
        (
            "A call",
            "All batches from an empty graph, or the last batch into the graph of the other edges. A kernel \
             that rebuilds sorts every edge so far for each batch.",
        ),
        ("M edges/s", "Millions of arriving edges over the time."),
        (
            "Bandwidth",
            "The bytes of each batch and of the pattern after it over the time, as a share of the read \
             bandwidth measured in the same run.",
        ),
        ("Memory", "What the kernel holds between calls: the pattern and its scratch, but not the input."),
        (
            "Phases",
            "Each summed over a call's batches. These and each batch's time are medians of three further \
             calls.",
        ),
    ],
    ..rivals::VOCABULARY
};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Batching {
    /// All edges, from an empty graph. It keeps only the latest `window` batches.
    Stream { batches: usize, window: Option<usize> },
    /// The last share of the edges, into the graph of the others.
    Last { last_percent: f64 },
}

impl Batching {
    pub(super) fn task(self) -> Task {
        let (label, phrases): (String, Vec<String>) = match self {
            Self::Stream { batches, window: None } => {
                (format!("batches={batches}"), vec![counted(batches, "batch", "batches")])
            }
            Self::Stream { batches, window: Some(window) } => (
                format!("batches={batches},window={window}"),
                vec![counted(batches, "batch", "batches"), format!("a window of {}", count(window))],
            ),
            Self::Last { last_percent } => {
                (format!("last={last_percent}"), vec![format!("the last {last_percent} %")])
            }
        };
        Task::new(&self, Wording { vocabulary: &VOCABULARY, label, phrases, departures: Vec::new() })
    }
}
