//! Takes a run through its cases, stores each as it ends, and finishes with the report.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use spmv_core::Extent;
use spmv_report::records::{Cases, KernelRecord, Portrait, Rejection, Results, RunRecord, Shape};
use spmv_report::render;
use spmv_report::store::{Folder, Journal, Purpose, criterion_pages};

use super::budget::{Budget, extent_of};
use super::progress::Progress;
use super::protocol::Assignment;
use super::tally::Tally;
use super::workers::Workers;
use super::{Front, Job, Run, start};
use crate::exit::{Commentary, Exit};
use crate::kernel::Kernel;
use crate::options::Timing;
use crate::process::{catch_interrupts, is_interrupted};
use crate::runner::Heading;
use crate::workload::Case;
use crate::workloads::interpret;

struct Supervisor<'a> {
    run_id: String,
    timing: &'a Timing,
    folder: &'a Folder,
    journal: Journal<'a>,
    workers: Workers,
    budget: Budget,
    progress: Progress,
}

/// Times `jobs`, prints a table for each case, and leaves the results and their report in the front's folder.
pub(crate) fn bench(run: &Run<'_>, mut jobs: Vec<Job<'_>>, timing: &Timing, front: &Front) -> Result<Exit> {
    if let Some(reference) = &timing.reference {
        reference.require_among(&run.kernels.iter().map(Kernel::record).collect::<Vec<KernelRecord>>())?;
    }
    // A filter that selects nothing must not cost the last run's report. An empty shard is still to be merged.
    if jobs.is_empty() && run.request.selection.shard.is_none() {
        return Ok(Tally::default().conclude());
    }
    let progress: Progress = Progress::new(front.criterion_arguments.is_some());
    let (workers, machine) = Workers::start(timing.time_limit, &progress)?;
    catch_interrupts();
    let record: RunRecord = start::describe(run, &jobs, timing, front, &workers.build)?;
    let (planned, folder): (usize, Folder) =
        (record.planned_cases, Folder::claim(&front.folder, Purpose::Run)?);
    render::print_machine(&mut Commentary, &machine)?;

    let is_resumed: bool = timing.resume && folder.has_results();
    let results: Results = if is_resumed {
        start::resume(&folder, record, machine)?
    } else {
        criterion_pages::forget_earlier_runs(&folder)?;
        let mut results: Results = Results::new(machine.clone());
        results.add_run(record, machine);
        results
    };
    drop_finished(&mut jobs, &results);
    render::remove(&folder)?;
    let run_id: String = results.runs.last().expect("this run is among them").id.clone();
    let journal: Journal<'_> = if is_resumed {
        Journal::resume(&folder, results)?
    } else {
        Journal::replace(&folder, results, interpret)?
    };

    let budget: Budget = Budget::new(run, timing.memory);
    let supervisor: Supervisor<'_> =
        Supervisor { run_id, timing, folder: &folder, journal, workers, budget, progress };
    let results: Results = supervisor.work(&jobs, planned)?;

    front.criterion.iter().for_each(|criterion| criterion.finish());
    render::publish(&mut Commentary, &folder, &results, timing.reference.as_ref())?;
    if is_interrupted() {
        say!("Interrupted. The same command with --resume (or SPMV_RESUME=1) goes on from here.");
        return Ok(Exit::Interrupted);
    }
    Ok(if planned == 0 { Exit::Fine } else { Tally::of(&results.cases).conclude() })
}

fn drop_finished(jobs: &mut Vec<Job<'_>>, results: &Results) {
    let finished: HashSet<(&str, String)> = results
        .cases
        .results
        .iter()
        .map(|record| (record.input.name.as_str(), record.setting.label()))
        .collect();
    jobs.retain_mut(|Job { source, cases, .. }| {
        cases.retain(|(_, case)| !finished.contains(&(source.text(), case.setting().label())));
        !cases.is_empty()
    });
}

impl Supervisor<'_> {
    fn work(mut self, jobs: &[Job<'_>], planned: usize) -> Result<Results> {
        let extents: Vec<(Extent, Extent)> = jobs.iter().map(Job::extents).collect();
        let cases = jobs
            .iter()
            .zip(&extents)
            .flat_map(|(job, &(extent, _))| job.cases.iter().map(move |(_, case)| (case, extent)));
        let efforts: Vec<f64> = cases.map(|(case, extent)| self.effort(case, extent)).collect();
        self.progress.plan(planned, &efforts);
        for (job, extents) in jobs.iter().zip(extents).take_while(|_| !is_interrupted()) {
            match self.do_job(job, extents) {
                Err(_) if is_interrupted() => break,
                outcome => outcome?,
            }
        }
        self.journal.close()
    }

    fn effort(&self, case: &Case<'_>, extent: Extent) -> f64 {
        self.budget.admit_case(case, extent).map_or(0.0, |()| case.effort(extent, !self.timing.rounds_only))
    }

    fn do_job(&mut self, job: &Job<'_>, extents: (Extent, Extent)) -> Result<()> {
        self.progress.begin(&format!("loading {}", job.source.text()));
        let loaded: Result<(Shape, Option<Portrait>), Rejection> =
            self.workers.load_within(job, extents, &self.budget, &self.progress)?;
        match &loaded {
            Err(Rejection::Skipped(reason)) => {
                self.progress.say(&format!("error: {}: {reason}", job.source.text()))
            }
            Err(rejection) if !is_interrupted() => {
                self.progress.say(&format!("error: {}", rejection.reason()))
            }
            _ => {}
        }
        for (group, case) in job.cases.iter().take_while(|_| !is_interrupted()) {
            let input = job.source.input(loaded.as_ref().ok().map(|(shape, _)| shape.clone()));
            let heading: Heading = Heading { run: self.run_id.clone(), group: group.clone(), input };
            let finished: Cases = match &loaded {
                Err(rejection) => heading.reject(case, rejection),
                Ok((shape, portrait)) => {
                    let mut finished: Cases = match self.do_case(job, case, &heading, shape)? {
                        Err(_) if is_interrupted() => break,
                        outcome => outcome.unwrap_or_else(|rejection| heading.reject(case, &rejection)),
                    };
                    finished
                        .matrices
                        .extend(portrait.clone().map(|portrait| (shape.fingerprint.clone(), portrait)));
                    finished
                }
            };
            let table: String = if loaded.is_ok() {
                render::case_text(&finished, self.timing.reference.as_ref())
            } else {
                String::new()
            };
            self.journal.add(finished)?;
            // The results are on disk, and the run goes on without a terminal.
            let _ = self.progress.aside(|| Commentary.write_all(table.as_bytes()));
            self.progress.finish_case(self.effort(case, extents.0));
        }
        Ok(())
    }

    fn do_case(
        &mut self,
        job: &Job<'_>,
        case: &Case<'_>,
        heading: &Heading,
        shape: &Shape,
    ) -> Result<Result<Cases, Rejection>> {
        if let Err(rejection) = self.budget.admit_case(case, extent_of(shape)) {
            return Ok(Err(rejection));
        }
        self.progress.begin(&format!("{} {}", job.source.short_name(), case.setting().label()));
        let kernels: Vec<String> = case.kernels.iter().map(|kernel| kernel.info().id()).collect();
        let assignment: Assignment = Assignment {
            heading: heading.clone(),
            setting: case.setting().label(),
            kernels,
            barred: Default::default(),
        };
        let begin = || match self.timing.rounds_only {
            true => Ok(()),
            false => criterion_pages::begin_case(self.folder, &heading.group, &shape.fingerprint),
        };
        self.workers.measure(&job.source, assignment, begin, &self.progress)
    }
}
