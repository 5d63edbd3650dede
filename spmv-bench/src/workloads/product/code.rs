//! The line of Rust that prepares a record's kernel for its case.

use spmv_report::records::{Machine, Record, Task};

use crate::workloads::linear::{Axes, Order, Spelling, tuned_id};

/// A plugin's kernel has none: it is the user's own code.
pub(super) fn line(record @ Record { kernel, setting, .. }: &Record, machine: &Machine) -> Option<String> {
    let problem: Option<String> = problem(&setting.task.parse().ok()?);
    let is_auto: bool = matches!(kernel.id.as_str(), "cpu-auto" | "gpu-auto");
    let Spelling { library, first, matrix, executor } = Spelling::of(setting, machine);
    let call: String = match (problem, first.filter(|_| is_auto)) {
        _ if kernel.is_plugin() => return None,
        (None, Some(first)) => format!("plan({first}&a)"),
        (Some(problem), Some(first)) => format!("plan_for({first}&a, &{problem})"),
        (problem, None) => {
            let problem: String = problem.unwrap_or("Problem::new(1)".into());
            format!("product::kernel({:?})?.prepare({matrix}, &{problem}, &{executor})", tuned_id(record))
        }
    };
    Some(format!("let plan = {library}::{call}?;"))
}

/// `None` for the default.
fn problem(&Axes { k, x_layout, y_layout, transpose, calls, .. }: &Axes) -> Option<String> {
    let layout = |order: Order| if order == Order::Row { "Layout::RowMajor" } else { "Layout::ColumnMajor" };
    let settings: [Option<String>; 3] = [
        [x_layout, y_layout]
            .contains(&Order::Col)
            .then(|| format!(".with_layouts({}, {})", layout(x_layout), layout(y_layout))),
        transpose.then(|| ".with_transpose(true)".into()),
        (calls != Task::USUAL_CALLS).then(|| format!(".with_expected_calls({calls})")),
    ];
    let settings: String = settings.into_iter().flatten().collect();
    (k != 1 || !settings.is_empty()).then(|| format!("Problem::new({k}){settings}"))
}
