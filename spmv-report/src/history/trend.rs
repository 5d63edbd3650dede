//! Each case's benchmarks through the runs of a history.

use std::collections::HashMap;

use crate::estimate::{Estimate, median};
use crate::keyed::{distinct, grouped};
use crate::records::{Machine, Record, Results, Setting};
use crate::statistics::Timed;

/// One matrix and setting, on whatever machine.
pub struct Trend<'a> {
    pub(crate) matrix: &'a str,
    pub(crate) setting: String,
    /// The one rival that all its ratios are formed with, so that a change of the best one makes no step.
    pub(crate) rival: Option<&'a str>,
    /// In the order of the runs.
    pub(crate) samples: Vec<Sample<'a>>,
}

pub(crate) struct Sample<'a> {
    /// Its run's position among those given.
    pub(crate) run: usize,
    pub(crate) machine: &'a Machine,
    pub(crate) timed: Timed<'a>,
    /// Its time over the rival's in the same rounds.
    pub(crate) ratio: Option<Estimate>,
}

impl Sample<'_> {
    /// In nanoseconds. Beside a rival it follows from the ratio, so that the two never disagree on which is faster.
    pub(crate) fn time(&self) -> Estimate {
        let own: Estimate = self
            .ratio
            .unwrap_or_else(|| Estimate::of_logs(self.timed.rounds().iter().map(|time| time.ln()), 1));
        let scale: f64 = self.timed.call() / own.value;
        Estimate { value: self.timed.call(), low: own.low * scale, high: own.high * scale }
    }
}

pub fn trends(runs: &[Results]) -> Vec<Trend<'_>> {
    let mut samples: Vec<((&str, String), Sample<'_>)> = Vec::new();
    for (run, results) in runs.iter().enumerate() {
        let (machines, names): (HashMap<&str, &Machine>, HashMap<&str, &str>) =
            (results.machines_by_run(), results.matrix_names());
        for record in results.cases.results.iter().filter(|record| record.disturbance().is_none()) {
            let Some(timed) = Timed::of(record) else { continue };
            let machine: &Machine = machines[record.run.as_str()];
            let sample: Sample<'_> = Sample { run, machine, timed, ratio: None };
            samples.push(((names[record.input.name.as_str()], label(record, machine)), sample));
        }
    }
    let cases = grouped(samples, |(key, sample)| (key.clone(), sample.timed.record.input.fingerprint()));
    let mut trends: Vec<Trend<'_>> = cases.into_iter().map(trend).collect();
    // Another matrix under the same name starts another trend.
    let mut seen: HashMap<(&str, String), usize> = HashMap::new();
    for trend in &mut trends {
        let count: &mut usize = seen.entry((trend.matrix, trend.setting.clone())).or_default();
        *count += 1;
        if *count > 1 {
            trend.setting += &format!(",version={count}");
        }
    }
    trends
}

/// A setting's label that holds on a runner with another number of cores.
fn label(record: &Record, machine: &Machine) -> String {
    let setting: &Setting = &record.setting;
    let label: String = setting.label_on(machine);
    match setting.threads {
        Some(threads @ 2..) if threads == machine.cores => label.replace(&format!("t={threads}"), "t=all"),
        _ => label,
    }
}

fn trend<'a>(keyed: Vec<((&'a str, String), Sample<'a>)>) -> Trend<'a> {
    let (matrix, setting): (&str, String) = keyed[0].0.clone();
    let mut samples: Vec<Sample<'_>> = keyed.into_iter().map(|(_, sample)| sample).collect();
    let rival: Option<&str> = steadiest_rival(&samples);
    let of_rival = samples.iter().filter(|sample| Some(sample.timed.id()) == rival);
    let by_run: HashMap<(usize, &str), Timed<'_>> =
        of_rival.map(|sample| ((sample.run, sample.timed.record.run.as_str()), sample.timed)).collect();
    for sample in samples.iter_mut().filter(|sample| Some(sample.timed.id()) != rival) {
        let rival: Option<&Timed<'_>> = by_run.get(&(sample.run, sample.timed.record.run.as_str()));
        sample.ratio = rival.map(|rival| rival.speed_up_over(sample.timed));
        sample.timed = rival.map_or(sample.timed, |&rival| sample.timed.paired_with(rival));
    }
    Trend { matrix, setting, rival, samples }
}

/// Of the rivals in the latest run that has any, one that had all the threads, is in the most runs, and was the
/// fastest when it first ran.
fn steadiest_rival<'a>(samples: &[Sample<'a>]) -> Option<&'a str> {
    let rivals = samples.iter().filter(|sample| sample.timed.is_rival());
    let latest: usize = rivals.clone().next_back()?.run;
    let mut candidates: Vec<Vec<&Sample<'a>>> = grouped(rivals, |sample| sample.timed.id());
    candidates.retain(|samples| samples.iter().any(|sample| sample.run == latest));
    let merit = |samples: &[&Sample<'_>]| {
        let (first, runs): (Timed<'_>, usize) =
            (samples[0].timed, distinct(samples, |sample| sample.run).len());
        (first.is_fair_rival(), runs, -(median(first.rounds().iter().copied()) as i64))
    };
    candidates.iter().max_by_key(|samples| merit(samples)).map(|samples| samples[0].timed.id())
}
