//! The product's axes, and the words for them.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use spmv_core::Layout;
use spmv_core::product::Problem;
use spmv_report::records::{Scaling, Task, Vocabulary, Wording};

use crate::options::name_of;
use crate::rivals;

/// The families that multiply straight from CSR, and the names of such rivals.
const PLAIN_FAMILIES: [&str; 5] = ["cpu-csr", "cpu-scatter", "gpu-csr", "gpu-partition", "gpu-scatter"];
const PLAIN_RIVALS: [&str; 2] = ["sprs-csr", "faer-csr"];

pub(super) static VOCABULARY: Vocabulary = Vocabulary {
    workload: "product",
    scaling: Scaling { axis: "k", titles: ("Scaling in k", "k") },
    is_plain: |kernel| {
        PLAIN_FAMILIES.contains(&kernel.family.as_str()) || PLAIN_RIVALS.contains(&kernel.name())
    },
    code: super::code::line,
    metrics: &[
        ("GFLOP/s", "Two operations for each entry and each of the k columns, over the time."),
        (
            "Bandwidth",
            "The bytes of the CSR, X and Y over the time, as a share of the read bandwidth measured in the \
             same run. Near 100 %, memory is the limit; a smaller format can exceed it. It is in brackets \
             where the case stays in the cache, and so says little.",
        ),
        ("Set-up", "The time to prepare a plan from the CSR: the median of up to six, and their range."),
        (
            "Total",
            "The set-up and all of the case's calls, which is what a user waits for. Every kernel was told \
             how many calls to expect.",
        ),
        ("In total", "The speed-up of that total, over the reference's mode with the least total."),
        ("Plan", "The memory that the plan holds besides the CSR."),
        (
            "Breaks even",
            "From how many calls on the total is below that of each of the reference's modes. Without a rival \
             or a chosen reference, the baseline is the fastest kernel that multiplies straight from CSR.",
        ),
        ("Refresh", "The time to give a plan new values on the same pattern."),
        (
            "Not ranked",
            "The kernel takes its vectors in an order of its own, and so does less than the others.",
        ),
    ],
    ..rivals::VOCABULARY
};

#[derive(Serialize, Deserialize)]
pub(super) struct Axes {
    pub(super) k: usize,
    pub(super) precision: String,
    pub(super) x_layout: Order,
    pub(super) y_layout: Order,
    pub(super) transpose: bool,
    pub(super) alpha: f64,
    pub(super) beta: f64,
    pub(super) cache: Cache,
    /// How many calls each kernel is told to expect, and totals are for.
    #[serde(default = "usual_calls")]
    pub(super) calls: usize,
    /// What replaced the matrix's own values, if anything did.
    pub(super) values: Option<NewValues>,
}

/// It is what results without the field were measured with.
fn usual_calls() -> usize {
    Task::USUAL_CALLS
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(super) enum Order {
    Row,
    Col,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Cache {
    Warm,
    Cold,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(super) enum NewValues {
    /// Seeded and incompressible; a symmetric matrix stays symmetric
    Random,
    /// Every entry is 1
    Ones,
    /// -1 off the diagonal, and one value along it
    Laplacian,
    /// Random negative weights, and a diagonal that outweighs its row
    Spd,
}

impl Axes {
    pub(super) fn task(&self) -> Task {
        let Self { k, precision, x_layout, y_layout, transpose, alpha, beta, cache, calls, values } = self;
        let departures: [Option<String>; 6] = [
            [x_layout, y_layout]
                .contains(&&Order::Col)
                .then(|| format!("{}-{}", name_of(x_layout), name_of(y_layout))),
            transpose.then(|| "transpose".into()),
            ((*alpha, *beta) == (-1.0, 1.0)).then(|| "residual".into()),
            (*cache == Cache::Cold).then(|| "cold".into()),
            values.map(|values| format!("values={}", name_of(&values))),
            (*calls != Task::USUAL_CALLS).then(|| format!("calls={calls}")),
        ];
        let wording: Wording = Wording {
            vocabulary: &VOCABULARY,
            label: format!("k={k},{precision}"),
            phrases: vec![format!("k = {k}"), precision.clone()],
            departures: departures.into_iter().flatten().collect(),
        };
        Task::new(self, wording)
    }

    pub(super) fn problem(&self) -> Problem {
        let layout = |order: Order| if order == Order::Row { Layout::RowMajor } else { Layout::ColumnMajor };
        Problem::new(self.k)
            .with_layouts(layout(self.x_layout), layout(self.y_layout))
            .with_transpose(self.transpose)
            .with_expected_calls(self.calls)
    }
}
