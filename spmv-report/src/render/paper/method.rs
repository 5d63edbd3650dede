//! A paragraph that states the machine, the versions and the method.

use crate::keyed::distinct;
use crate::records::{Machine, Record};
use crate::render::overview::Overview;
use crate::store::METHOD_START;
use crate::text::plain;
use crate::units;

pub(super) fn paragraph(overview: &Overview<'_>) -> String {
    let records: &[Record] = &overview.results.cases.results;
    let machines: Vec<String> = overview.machines.iter().map(|machine| described(machine)).collect();
    let mut rounds: Vec<usize> =
        distinct(records.iter().filter_map(|record| Some(record.measurement()?.rounds_ns.len())), |&count| {
            count
        });
    rounds.sort_unstable();
    let rounds: Vec<String> = rounds.into_iter().map(units::count).collect();
    let has = |is_so: fn(&Record) -> bool| records.iter().any(is_so);
    let sentences: [(bool, &str); 5] = [
        (
            has(|record| record.setting.threads.is_some()),
            "On the CPU, all kernels had the same cores and number of threads.",
        ),
        (
            has(|record| record.setting.threads.is_none()),
            "On the GPU, times are between events on the stream, with the operands resident.",
        ),
        (has(|record| record.kernel.is_plugin()), "Each plugin ran in a process of its own."),
        (
            has(|record| record.setting.task.calls().is_some()),
            "Calls ran back to back unless a case is marked cold, and their times leave out the set-up.",
        ),
        (
            has(|record| record.disturbance().is_some()),
            "Cases during which another program kept a core busy were left out.",
        ),
    ];
    let more: String =
        sentences.iter().filter(|(applies, _)| *applies).map(|(_, text)| format!(" {text}")).collect();
    plain(&format!(
        "{METHOD_START} {}. Each kernel's result was verified against a serial reference before it was timed. Kernels took turns in {} \
         rounds of rotating order. A speed-up is the median of the ratios of those rounds, and is called faster or slower only if the \
         sign test's 95 % interval leaves out 1. The best rival is the fastest of the rivals' modes on each case, and means are \
         geometric.{more}",
        machines.join(". Others were measured with spmv "),
        rounds.join(" or "),
    ))
}

fn described(machine: &Machine) -> String {
    let within = |before: &str, parts: Vec<String>| {
        if parts.is_empty() { String::new() } else { format!("{before}{}", parts.join(", ")) }
    };
    let pairs = |map: &std::collections::BTreeMap<String, String>, between: &str| {
        map.iter().map(|(name, value)| format!("{name}{between}{value}")).collect()
    };
    let Machine { version, commit, cpu, cores, isa, os, gpu, cuda_driver, rustc, rivals, variables, .. } =
        machine;
    [
        version.clone(),
        commit.iter().map(|commit| format!(" (commit {commit})")).collect(),
        format!(", built by {rustc}{}", if machine.debug_build { " without optimisation" } else { "" }),
        format!(
            ", on {cpu} ({}, {isa}, {})",
            units::counted(*cores, "core", "cores"),
            units::bytes(machine.memory_bytes as usize)
        ),
        gpu.iter().map(|gpu| format!(" and {gpu}")).collect(),
        cuda_driver.iter().map(|driver| format!(" (driver for CUDA {driver})")).collect(),
        os.iter().map(|os| format!(" under {os}")).collect(),
        within(". The libraries were ", pairs(rivals, " ")),
        within(". The environment had ", pairs(variables, "=")),
    ]
    .concat()
}
