//! `spmv list`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use spmv_report::table::Table;

use crate::device::{Device, Driver, GPU, Place, with_driver};
use crate::kernel::Kernel;
use crate::registry::Registry;
use crate::workloads::WORKLOADS;

#[derive(Default, Serialize)]
struct ListedKernel {
    id: &'static str,
    workload: &'static str,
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
    let gpu: Option<Device> = Device::open(Place::Gpu).ok();
    let obstacle = |kernel: &Kernel| {
        let gpu: &Device = gpu.as_ref().filter(|_| kernel.device == GPU)?;
        with_driver!(gpu, |driver| driver.require(kernel.info())).err().map(|error| error.to_string())
    };
    let mut entries: Vec<ListedKernel> = Vec::new();
    for workload in WORKLOADS {
        entries.extend(registry.kernels(*workload).map(|kernel| {
            let (info, reason) = (kernel.info(), obstacle(kernel));
            ListedKernel {
                id: info.name(),
                workload: workload.name(),
                available: reason.is_none(),
                reason,
                summary: Some(info.summary()),
                family: Some(info.family()),
                parameters: info.parameters().map(ToString::to_string).collect(),
                serial: info.is_serial(),
                departure: info.departure(),
            }
        }));
        entries.extend(workload.missing_kernels().into_iter().map(|(id, reason)| ListedKernel {
            id,
            workload: workload.name(),
            reason: Some(reason.into()),
            ..ListedKernel::default()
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
        table.add([entry.id.to_owned(), entry.workload.to_owned(), entry.parameters.join(" "), description]);
    }
    Ok(writeln!(io::stdout(), "{}", table.text())?)
}
