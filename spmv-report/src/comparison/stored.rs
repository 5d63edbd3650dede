//! What can be told from two stored runs. Their processes did not alternate, so a library that ran in both stands
//! in for the machine.

use std::collections::HashMap;

use super::{Change, Comparison, Conclusion, Fate, Finding, Method, Policy, Status, differences};
use crate::estimate::{Estimate, log_ratios, median};
use crate::keyed::distinct;
use crate::records::{Machine, Measurement, Outcome, Record, Results};

const CAVEAT: &str = "Stored runs did not alternate on one machine, so the intervals leave out how a machine changes \
                      from run to run. spmv gate covers that.";

/// A benchmark's name in any run: its matrix, its setting and its kernel.
type Key<'a> = (String, String, &'a str);

#[derive(Clone, Copy)]
struct Side<'a> {
    record: &'a Record,
    machine: &'a Machine,
}

/// A benchmark with a time in both runs.
struct Both<'a> {
    sides: [Side<'a>; 2],
    logs: Vec<f64>,
}

/// `file_names` gives each input's name without its folders: the other side may come from a history, or have had
/// its files elsewhere.
pub fn compare(
    [old, new]: [&Results; 2],
    file_names: fn(&Results) -> HashMap<String, String>,
    policy: &Policy,
    command: String,
) -> Comparison {
    let [base, head]: [Vec<(Key<'_>, Side<'_>)>; 2] =
        [old, new].map(|results| sides(results, &file_names(results)));
    let keys: Vec<&Key<'_>> = distinct(head.iter().chain(&base).map(|(key, _)| key), |&key| key);
    // Of a benchmark that a merged file has twice, the later one stays.
    let [of_base, of_head]: [HashMap<&Key<'_>, Side<'_>>; 2] =
        [&base, &head].map(|sides| sides.iter().map(|(key, side)| (key, *side)).collect());
    let both = |key: &Key<'_>| Both::new(*of_base.get(key)?, *of_head.get(key)?);
    let family: usize = keys.iter().filter_map(|key| both(key)).count();
    let mut drifts: HashMap<(&str, &str), Vec<f64>> = HashMap::new();
    for &key in &keys {
        let library: Option<Both<'_>> = both(key).filter(Both::is_same_library);
        drifts.entry((&key.0, &key.1)).or_default().extend(library.map(|library| median(library.logs)));
    }

    let mut changes: Vec<Change> = Vec::new();
    for &key in &keys {
        let sides: [Option<Side<'_>>; 2] = [&of_base, &of_head].map(|side| side.get(key).copied());
        let [before, after]: [Fate; 2] = sides.map(fate);
        let drift: &[f64] = &drifts[&(key.0.as_str(), key.1.as_str())];
        let findings: Vec<Finding> = match (both(key), &before, &after) {
            (Some(both), ..) => vec![both.judge(family, drift, policy.threshold)],
            (None, Fate::Timed(_), Fate::Timed(_)) => Finding::on_other_matrices(&before, &after).collect(),
            _ => Finding::without_ratio(&before, &after).into_iter().collect(),
        };
        changes.extend(findings.into_iter().filter_map(|finding| {
            let Record { group, input, setting, kernel, .. } =
                sides[usize::from(finding.status != Status::Removed)]?.record;
            let (input, setting, kernel) = (input.clone(), setting.clone(), kernel.id.clone());
            Some(Change { benchmark: format!("{group}/{kernel}"), input, setting, kernel, finding })
        }));
    }
    let machines: [Machine; 2] = [old.machine.clone(), new.machine.clone()];
    let gaps = [("base", old), ("head", new)].into_iter().flat_map(|(side, results)| {
        results.gaps().into_iter().map(move |(_, gap)| format!("The {side} run {gap}"))
    });
    let gaps: Vec<String> = gaps.collect();
    let is_whole: bool = gaps.is_empty();
    let mut comparison: Comparison =
        Comparison::new(Method::StoredRuns, policy, command, machines, notes(old, new, gaps), changes);
    if !is_whole && comparison.outcome != Conclusion::Failed {
        comparison.outcome = Conclusion::Inconclusive;
    }
    comparison
}

fn sides<'a>(results: &'a Results, files: &HashMap<String, String>) -> Vec<(Key<'a>, Side<'a>)> {
    let machines: HashMap<&str, &Machine> = results.machines_by_run();
    let names: HashMap<&str, &str> = results.matrix_names();
    let sides =
        results.cases.results.iter().map(|record| Side { record, machine: machines[record.run.as_str()] });
    let keyed = sides.map(|side| {
        let Record { input, setting, kernel, .. } = side.record;
        let name: &str = names[input.name.as_str()];
        (
            (
                files.get(name).map_or(name, String::as_str).to_owned(),
                setting.label_on(side.machine),
                kernel.id.as_str(),
            ),
            side,
        )
    });
    keyed.collect()
}

fn fate(side: Option<Side<'_>>) -> Fate {
    match side.map(|side| &side.record.outcome) {
        None => Fate::Absent,
        Some(Outcome::Not(rejection)) => Fate::Rejected(rejection.clone()),
        Some(Outcome::Ok(measurement)) => Fate::Timed(median(measurement.rounds_ns.iter().copied())),
    }
}

impl<'a> Both<'a> {
    fn new(base: Side<'a>, head: Side<'a>) -> Option<Self> {
        let (before, after): (&Measurement, &Measurement) =
            (base.record.measurement()?, head.record.measurement()?);
        let logs: Vec<f64> = log_ratios(&before.rounds_ns, &after.rounds_ns).collect();
        (base.record.input.shape == head.record.input.shape).then_some(Self { sides: [base, head], logs })
    }

    /// Whether the kernel is a library's, and both runs had the same version of it.
    fn is_same_library(&self) -> bool {
        let [before, after]: [Option<&String>; 2] =
            self.sides.map(|side| side.machine.rivals.get(side.record.kernel.backend()));
        before.is_some() && before == after
    }

    /// `drift` has the logarithm of the ratio of each unchanged library on the same case.
    fn judge(self, family: usize, drift: &[f64], threshold: f64) -> Finding {
        let ([base, head], bound): ([Side<'_>; 2], f64) = (self.sides, 1.0 + threshold);
        let [ratio, sure]: [Estimate; 2] =
            [1, family].map(|family| Estimate::of_logs(self.logs.clone(), family));
        let is_library: bool = self.is_same_library();
        let to_rival: Option<f64> =
            (!is_library && !drift.is_empty()).then(|| ratio.value / median(drift.iter().copied()).exp());
        let device: &str = &head.record.setting.device;
        let is_same_hardware: bool = base.machine.hardware(device) == head.machine.hardware(device);
        if self.sides.iter().any(|side| side.record.disturbance().is_some()) {
            let finding: Finding = Finding::new(Status::Inconclusive, &fate(Some(base)), &fate(Some(head)));
            return Finding { reason: Some("a core was busy during one of the runs".into()), ..finding };
        }
        let (status, reason): (Status, Option<&str>) = if !is_same_hardware {
            (Status::Inconclusive, Some("the hardware differs"))
        } else if sure.low > bound && to_rival.is_some_and(|to_rival| to_rival <= bound) {
            (Status::Inconclusive, Some("the libraries slowed too, so it may be the machine"))
        } else if sure.low > bound {
            (Status::Regressed, None)
        } else if sure.high < 1.0 && to_rival.unwrap_or(0.0).max(ratio.value) < 1.0 / bound {
            (Status::Improved, None)
        } else if ratio.high < bound && to_rival.is_some_and(|to_rival| to_rival > bound * bound) {
            (Status::Inconclusive, Some("the libraries sped up, and it did not"))
        } else if ratio.high < bound {
            (Status::Unchanged, None)
        } else {
            (Status::Inconclusive, Some("the interval reaches past the threshold"))
        };
        let allowed: bool = is_library && is_same_hardware && status <= Status::Inconclusive;
        Finding {
            allowed,
            reason: if allowed { Some("the same library in both runs") } else { reason }.map(str::to_owned),
            ratio: Some(ratio),
            ratios: self.logs.iter().map(|log| log.exp()).collect(),
            ratio_to_rival: to_rival,
            ..Finding::new(status, &fate(Some(base)), &fate(Some(head)))
        }
    }
}

fn notes(old: &Results, new: &Results, gaps: Vec<String>) -> Vec<String> {
    let [before, after]: [Vec<&Machine>; 2] = [old, new].map(Results::kinds_of_machine);
    let pairs = before.iter().flat_map(|&base| after.iter().map(move |&head| (base, head)));
    let mut notes: Vec<String> =
        distinct(pairs.flat_map(|(base, head)| differences(base, head)), String::clone);
    if notes.is_empty() && old.machine.host != new.machine.host {
        notes.push("The runs were made on two machines of the same kind.".into());
    }
    notes.extend(gaps);
    notes.push(CAVEAT.into());
    notes
}
