//! `spmv list`.

use std::io::{self, Write};

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use crate::registry::{Kernel, Registry};
use crate::report::Table;
use crate::results::{Workload, name_of};

#[derive(Default, Serialize)]
struct Entry {
    id: &'static str,
    workload: String,
    available: bool,
    /// Why it is not available.
    reason: Option<String>,
    summary: Option<&'static str>,
    family: Option<&'static str>,
    parameters: Vec<String>,
    serial: bool,
    departure: Option<String>,
}

pub(super) fn print(registry: &Registry, as_json: bool) -> Result<()> {
    let obstacle = obstacles();
    let mut entries: Vec<Entry> = Vec::new();
    for workload in Workload::value_variants() {
        entries.extend(registry.kernels(*workload).map(|kernel| {
            let (info, reason) = (kernel.info(), obstacle(kernel));
            Entry {
                id: info.name(),
                workload: name_of(workload),
                available: reason.is_none(),
                reason,
                summary: Some(info.summary()),
                family: Some(info.family()),
                parameters: info.parameters().map(ToString::to_string).collect(),
                serial: info.is_serial(),
                departure: info.departure(),
            }
        }));
        entries.extend(Registry::missing(*workload).into_iter().map(|(id, reason)| Entry {
            id,
            workload: name_of(workload),
            reason: Some(reason.into()),
            ..Entry::default()
        }));
    }
    if as_json {
        return Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&entries)?)?);
    }

    let mut table: Table = Table::new(&["kernel", "workload", "parameters", "what it is"]);
    for entry in entries {
        let summary =
            format!("{}{}", entry.summary.unwrap_or_default(), if entry.serial { " (serial)" } else { "" });
        let description = entry.reason.map_or(summary, |reason| format!("unavailable: {reason}"));
        table.add([entry.id.to_owned(), entry.workload, entry.parameters.join(" "), description]);
    }
    Ok(writeln!(io::stdout(), "{}", table.text())?)
}

/// Tells what keeps a built-in kernel from running on this machine.
#[cfg(feature = "cuda")]
fn obstacles() -> impl Fn(&Kernel) -> Option<String> {
    let gpu = crate::device::Gpu::default();
    move |kernel| {
        let info = (!kernel.is_on_cpu()).then(|| kernel.info())?;
        let ready = gpu.executor().and_then(|executor| spmv_gpu::product::require_library(info, executor));
        ready.err().map(|error| error.to_string())
    }
}

#[cfg(not(feature = "cuda"))]
fn obstacles() -> impl Fn(&Kernel) -> Option<String> {
    |_| None
}
