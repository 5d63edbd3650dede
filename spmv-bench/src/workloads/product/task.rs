//! The product's tasks, and the words for them.

use spmv_core::product::Problem;
use spmv_report::records::{Scaling, Task, Vocabulary};

use crate::rivals;
use crate::workloads::linear::Axes;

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

pub(super) fn task(axes: &Axes) -> Task {
    Task::new(axes, axes.wording(&VOCABULARY))
}

pub(super) fn problem(axes: &Axes) -> Problem {
    Problem::new(axes.k)
        .with_layouts(axes.x_layout.into(), axes.y_layout.into())
        .with_transpose(axes.transpose)
        .with_expected_calls(axes.calls)
}
