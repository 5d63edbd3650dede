//! `results.json`. It is a stored format: fields may be added, but none may change its meaning.

mod machine;
mod measurement;
mod portrait;
mod record;
mod run;
mod setting;
mod shard;
mod vocabulary;

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
pub use machine::Machine;
pub use measurement::*;
pub use portrait::{Bin, Portrait, RowLengths};
pub use record::*;
pub use run::{Identity, RunRecord};
use serde::{Deserialize, Serialize};
pub use setting::*;
pub use shard::Shard;
pub use vocabulary::*;

use crate::keyed::{distinct, grouped};
use crate::text::some_of;

pub(crate) const SCHEMA: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Results {
    schema: u32,
    /// That of every run which does not name its own.
    pub machine: Machine,
    pub runs: Vec<RunRecord>,
    #[serde(flatten)]
    pub cases: Cases,
}

/// Finished cases: one, or all of a run's.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Cases {
    pub results: Vec<Record>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<Point>,
    /// By fingerprint.
    pub matrices: BTreeMap<String, Portrait>,
}

impl Cases {
    /// Makes sense of records that have just been deserialised: each keeps, of the fields that this crate does not
    /// know, only the axes and figures of its workload.
    pub fn interpret(&mut self, interpret: Interpret) -> Result<()> {
        for Point { record, .. } in &mut self.sweep {
            record.setting.task = interpret(&record.setting.task)?;
        }
        for Record { setting, outcome, .. } in &mut self.results {
            setting.task = interpret(&setting.task)?;
            if let Outcome::Ok(Measurement { details, .. }) = outcome {
                let figures: &[Figure] = setting.task.vocabulary().figures;
                details.figures.retain(|field, _| figures.iter().any(|figure| figure.field == field));
            }
        }
        Ok(())
    }

    pub fn append(&mut self, other: Self) {
        self.results.extend(other.results);
        self.sweep.extend(other.sweep);
        self.matrices.extend(other.matrices);
    }

    /// The wrong and failed points of sweeps, but for those that are among the results too.
    pub fn further_faults(&self) -> impl Iterator<Item = &Point> {
        let faulty = self.results.iter().filter(|record| record.rejection().is_some_and(Rejection::is_fault));
        let known: HashSet<(CaseKey, &str)> =
            faulty.map(|record| (record.case_key(), record.kernel.id.as_str())).collect();
        self.sweep.iter().filter(move |Point { record, .. }| {
            record.rejection().is_some_and(Rejection::is_fault)
                && !known.contains(&(record.case_key(), &record.kernel.id))
        })
    }

    /// Whether every time and every kernel's fault that `other` has is here too.
    pub fn holds(&self, other: &Self) -> bool {
        other.findings().is_subset(&self.findings())
    }

    /// Without the inputs' names, which lose their folders in a history.
    fn findings(&self) -> HashSet<Finding<'_>> {
        let of_points = self.sweep.iter().filter_map(|point| finding(&point.record, |brief| brief.median_ns));
        let of_results =
            self.results.iter().filter_map(|record| finding(record, |measured| measured.median_ns));
        of_results.chain(of_points).collect()
    }

    /// Forgets the cases on which every kernel was skipped.
    pub fn drop_skipped(&mut self) {
        let was_tried = |rejection: Option<&Rejection>| rejection.is_none_or(Rejection::is_fault);
        let of_results =
            self.results.iter().filter(|record| was_tried(record.rejection())).map(Record::case_key);
        let points = self.sweep.iter().map(|point| &point.record);
        let of_points = points.filter(|record| was_tried(record.rejection())).map(Record::case_key);
        let tried: HashSet<CaseKey> = of_results.chain(of_points).collect();
        self.results.retain(|record| tried.contains(&record.case_key()));
        self.sweep.retain(|point| tried.contains(&point.record.case_key()));
    }

    /// Appends each case of `others` that is not here yet.
    pub(crate) fn append_new(&mut self, others: impl IntoIterator<Item = Self>) {
        let mut known: HashSet<CaseKey> = self.results.iter().map(Record::case_key).collect();
        for mut other in others {
            other.results.retain(|record| !known.contains(&record.case_key()));
            other.sweep.retain(|point| !known.contains(&point.record.case_key()));
            known.extend(other.results.iter().map(Record::case_key));
            self.append(other);
        }
    }

    fn rename_run(&mut self, old: &str, new: &str) {
        let of_points = self.sweep.iter_mut().map(|point| &mut point.record.run);
        let ids = self.results.iter_mut().map(|record| &mut record.run).chain(of_points);
        ids.filter(|id| *id == old).for_each(|id| new.clone_into(id));
    }
}

/// A run, a matrix's fingerprint, a setting, a kernel, and the bits of its time unless it was at fault.
type Finding<'a> = (&'a str, &'a str, String, &'a str, Option<u64>);

fn finding<M>(record: &Record<M>, time: fn(&M) -> f64) -> Option<Finding<'_>> {
    let Record { run, input, setting, kernel, .. } = record;
    let matrix: &str = input.fingerprint().filter(|_| record.rejection().is_none_or(Rejection::is_fault))?;
    Some((
        run,
        matrix,
        setting.label(),
        &kernel.id,
        record.measurement().map(|measured| time(measured).to_bits()),
    ))
}

impl Results {
    pub fn new(machine: Machine) -> Self {
        Self { schema: SCHEMA, machine, runs: Vec::new(), cases: Cases::default() }
    }

    pub fn machine_of<'a>(&'a self, run: &'a RunRecord) -> &'a Machine {
        run.machine.as_ref().unwrap_or(&self.machine)
    }

    pub(crate) fn machines_by_run(&self) -> HashMap<&str, &Machine> {
        self.runs.iter().map(|run| (run.id.as_str(), self.machine_of(run))).collect()
    }

    /// One of each kind of machine that it was run on.
    pub(crate) fn kinds_of_machine(&self) -> Vec<&Machine> {
        distinct(self.runs.iter().map(|run| self.machine_of(run)), |machine| machine.conditions())
    }

    /// For each input, the name that finds it in another run, where its folder may differ: the short one, unless
    /// two inputs have that.
    pub fn matrix_names(&self) -> HashMap<&str, &str> {
        let inputs: Vec<&Input> =
            distinct(self.cases.results.iter().map(|record| &record.input), |input| &input.name);
        let mut names: HashMap<&str, &str> = HashMap::new();
        for alike in grouped(inputs, |input| &input.short_name) {
            match alike[..] {
                [only] => names.extend([(only.name.as_str(), only.short_name.as_str())]),
                _ => names.extend(alike.iter().map(|input| (input.name.as_str(), input.name.as_str()))),
            }
        }
        names
    }

    /// How many cases it has of each run, by id.
    pub fn cases_by_run(&self) -> HashMap<String, usize> {
        let cases: Vec<&Record> = distinct(&self.cases.results, |record| record.case_key());
        grouped(cases, |record| &record.run).iter().map(|own| (own[0].run.clone(), own.len())).collect()
    }

    /// Each way in which it has less than it was to have: the run at fault, if it is one, and a sentence that
    /// lacks its subject.
    pub(crate) fn gaps(&self) -> Vec<(Option<&RunRecord>, String)> {
        let stored: HashMap<String, usize> = self.cases_by_run();
        let mut gaps: Vec<(Option<&RunRecord>, String)> = Vec::new();
        for run in &self.runs {
            let (done, planned): (usize, usize) =
                (stored.get(&run.id).copied().unwrap_or(0), run.planned_cases);
            let words =
                || format!("is unfinished: it has {done} of {planned} cases. --resume goes on with it.");
            gaps.extend((done < planned).then(|| (Some(run), words())));
        }
        let sharded = self.runs.iter().filter_map(|run| Some((run.shard?, &run.identity.flags)));
        for shards in grouped(sharded, |&(shard, flags)| (shard.count, flags)) {
            let (count, here): (usize, HashSet<usize>) =
                (shards[0].0.count, shards.iter().map(|(shard, _)| shard.index).collect());
            let absent = (1..=count).filter(|index| !here.contains(index)).take(100);
            let absent: Vec<String> = absent.map(|index| index.to_string()).collect();
            let which: String = match here.len() > 1 && absent.len() < 100 {
                true => format!(" Missing: {}.", some_of(&absent, 20)),
                false => String::new(),
            };
            let words = || format!("has {} of {count} shards; `spmv report` merges them.{which}", here.len());
            gaps.extend((!absent.is_empty()).then(|| (None, words())));
        }
        gaps
    }

    pub fn add_run(&mut self, run: RunRecord, machine: Machine) {
        self.runs.push(RunRecord { machine: (machine != self.machine).then_some(machine), ..run });
    }

    /// Takes in other folders' results. A case that two of them hold counts once.
    pub fn merge(&mut self, others: Vec<Self>) {
        let mut arrivals: Vec<Cases> = Vec::new();
        for Self { machine: usual, runs, mut cases, .. } in others {
            for mut run in runs {
                let machine: Machine = run.machine.take().unwrap_or_else(|| usual.clone());
                let stored_id: String = run.id.clone();
                // Results of two machines must never be taken for one run's.
                while self.runs.iter().any(|known| known.id == run.id && *self.machine_of(known) != machine) {
                    run.id.push('-');
                }
                cases.rename_run(&stored_id, &run.id);
                if self.runs.iter().all(|known| known.id != run.id) {
                    self.add_run(run, machine);
                }
            }
            arrivals.push(cases);
        }
        self.cases.append_new(arrivals);
    }
}
