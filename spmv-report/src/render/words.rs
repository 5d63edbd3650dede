//! Phrases that every form of the report shares.

use crate::records::{Input, Machine, Measurement, Setting, Vocabulary};
use crate::statistics::{Payback, Timed};
use crate::text::plain;
use crate::units;

pub(super) fn machine(machine: &Machine) -> String {
    let gpu: String = machine.gpu.as_ref().map(|gpu| format!("; {gpu}")).unwrap_or_default();
    plain(&(machine.hardware("cpu") + &gpu))
}

/// As `k = 8`, `f64`, `2 threads` and `cold`. What is usual on `machine` is left out.
pub(super) fn setting(setting: &Setting, machine: &Machine) -> Vec<String> {
    let mut parts: Vec<String> = setting.task.wording.phrases.clone();
    parts.push(device(setting));
    parts.extend(setting.isa.clone().filter(|isa| *isa != machine.isa));
    parts.extend_from_slice(&setting.task.wording.departures);
    parts
}

pub(super) fn device(setting: &Setting) -> String {
    setting.threads.map_or("GPU".into(), |threads| units::counted(threads, "thread", "threads"))
}

pub(super) fn size(input: &Input, vocabulary: &Vocabulary) -> String {
    if input.shape.is_some() { (vocabulary.size)(input) } else { "not loaded".into() }
}

/// What a case's times should be read against.
pub(super) fn context(Timed { record, measurement, .. }: Timed<'_>) -> String {
    let Measurement { work, limits, details, .. } = measurement;
    let mut facts: Vec<String> =
        vec![format!("memory reads at {} GB/s", units::number(limits.read_bandwidth / 1e9))];
    if record.setting.task.calls().is_some() && work.touched_bytes < work.compulsory_bytes / 2 {
        let needed: String = units::bytes(work.touched_bytes as usize);
        facts.push(format!("the traffic model counts every row and column, but only {needed} are needed"));
    }
    facts.extend(record.setting.task.calls().map(|calls| {
        format!("a total is the set-up and {}", units::counted(calls as usize, "call", "calls"))
    }));
    if measurement.fits_in_cache() {
        facts.push("the case fits in the last-level cache".into());
    }
    facts.extend(limits.launch_ns.map(|launch| format!("an empty launch takes {}", units::time(launch))));
    facts.extend(details.transfers.map(|transfers| {
        let [matrix, x, y] = [transfers.matrix_ns, transfers.x_ns, transfers.y_ns].map(units::time);
        format!("copying A takes {matrix}, X {x} and Y {y}")
    }));
    facts.extend(record.disturbance().map(|why| format!("there is no speed-up, because {}", plain(why))));
    facts.join("; ")
}

pub(super) fn payback(payback: Option<Payback>) -> String {
    match payback {
        None => "-".into(),
        Some(Payback::Baseline) => "baseline".into(),
        Some(Payback::After { calls, low, high }) => {
            let [least, most]: [String; 2] = [low, high].map(|end| units::count(end as usize));
            let interval: String = if low == high { String::new() } else { format!(" ({least} to {most})") };
            units::counted(calls as usize, "call", "calls") + &interval
        }
        Some(Payback::Unclear) => "unclear".into(),
        Some(Payback::Never) => "never".into(),
    }
}
