//! The parts that every line of Rust in a report has.

use spmv_report::records::{Machine, Record, Setting};

/// The Rust for a setting's threads on the CPU, unless they are the default's.
pub(crate) fn executor_code(setting: &Setting, machine: &Machine) -> Option<String> {
    setting
        .threads
        .filter(|&threads| threads != machine.cores)
        .map(|threads| format!("Executor::pinned({threads})?"))
}

/// A rival was timed with the parameters that won its trial.
pub(crate) fn tuned_id(record: &Record) -> &str {
    let choice: Option<&str> = record.measurement().and_then(|measured| measured.cost.choice.as_deref());
    choice.filter(|_| record.kernel.rival).unwrap_or(&record.kernel.id)
}
