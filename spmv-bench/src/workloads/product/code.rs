//! The line of Rust that prepares a record's kernel for its case.

use spmv_report::records::{Machine, Record, Task};

use crate::workloads::linear::{Axes, Order, executor_code, tuned_id};

/// A plugin's kernel has none: it is the user's own code.
pub(super) fn line(record @ Record { kernel, setting, .. }: &Record, machine: &Machine) -> Option<String> {
    let problem: Option<String> = problem(&setting.task.parse().ok()?);
    let is_auto: bool = matches!(kernel.id.as_str(), "cpu-auto" | "gpu-auto");
    let pinned: Option<String> = executor_code(setting, machine);
    let is_default: bool = pinned.is_none();
    let (library, first): (&str, &str) =
        if setting.threads.is_some() { ("spmv_cpu", "") } else { ("spmv_gpu", "&gpu, ") };
    let call: String = match (problem, setting.threads) {
        _ if kernel.is_plugin() => return None,
        (None, _) if is_auto && is_default => format!("plan({first}&a)"),
        (Some(problem), _) if is_auto && is_default => format!("plan_for({first}&a, &{problem})"),
        (problem, threads) => {
            let (matrix, executor): (&str, String) = match threads {
                None => ("DeviceCsr::upload(&gpu, a.view())?", "gpu".into()),
                Some(_) => ("&a", pinned.unwrap_or("Executor::default()".into())),
            };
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
