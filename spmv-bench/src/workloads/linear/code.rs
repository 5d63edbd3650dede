//! The parts that every line of Rust in a report has.

use spmv_report::records::{Machine, Record, Setting};

/// How a program names a setting's backend.
pub(crate) struct Spelling {
    pub(crate) library: &'static str,
    /// What comes before the matrix in a call with the defaults, unless the setting's threads are not the default's.
    pub(crate) first: Option<&'static str>,
    /// The arguments of `prepare`.
    pub(crate) matrix: &'static str,
    pub(crate) executor: String,
}

impl Spelling {
    pub(crate) fn of(setting: &Setting, machine: &Machine) -> Self {
        let (library, first, matrix, executor): (&str, Option<&str>, &str, String) = match setting.threads {
            None => ("spmv_gpu", Some("&gpu, "), "DeviceCsr::upload(&gpu, a.view())?", "gpu".into()),
            Some(all) if all == machine.cores => ("spmv_cpu", Some(""), "&a", "Executor::default()".into()),
            Some(threads) => ("spmv_cpu", None, "&a", format!("Executor::pinned({threads})?")),
        };
        Self { library, first, matrix, executor }
    }
}

/// A rival was timed with the parameters that won its trial.
pub(crate) fn tuned_id(record: &Record) -> &str {
    let choice: Option<&str> = record.measurement().and_then(|measured| measured.cost.choice.as_deref());
    choice.filter(|_| record.kernel.rival).unwrap_or(&record.kernel.id)
}
