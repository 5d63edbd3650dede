//! Times the kernels of a case that have been verified, and makes their records.

use serde::{Deserialize, Serialize};
use spmv_report::estimate::median;
use spmv_report::keyed::distinct;
use spmv_report::records::{
    Cases, Details, Input, Limits, Measurement, Outcome, Point, Record, Rejection, Work,
};

use super::sweep::{Sweep, sweep};
use super::{Each, Runner, Watched, all_lack, rejection, run, setups};
use crate::device::{Driver, with_driver};
use crate::kernel::Kernel;
use crate::timing::{CriterionDriver, Disturbance, Rounds, Steal, Timer, Waits, interleave};
use crate::workload::{Aim, Case, LoadedInput};

/// What names a case in its records, besides its setting.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub(crate) run: String,
    pub(crate) group: String,
    pub(crate) input: Input,
}

impl Heading {
    /// The records of a case that did not run.
    pub(crate) fn reject(&self, case: &Case<'_>, rejection: &Rejection) -> Cases {
        let records = case.kernels.iter().map(|kernel| self.record(case, kernel, Err(rejection.clone())));
        Cases { results: records.collect(), ..Cases::default() }
    }

    fn record<M>(&self, case: &Case<'_>, kernel: &Kernel, outcome: Result<M, Rejection>) -> Record<M> {
        let Self { run, group, input } = self.clone();
        Record {
            run,
            group,
            input,
            setting: case.setting(),
            kernel: kernel.record(),
            outcome: Outcome::from(outcome),
        }
    }
}

/// A record for each kernel of `case`. In a sweep it is that of the kernel's best point, and all points follow.
pub(crate) fn record(
    case: &Case<'_>,
    input: &dyn LoadedInput,
    heading: &Heading,
    criterion: Option<&mut CriterionDriver>,
) -> Cases {
    let sweeps: Vec<Sweep> = if case.modes.sweep { sweep(case, input) } else { Vec::new() };
    let finalist = |index: usize| sweeps.get(index).map_or((case.kernels[index], Ok(())), Sweep::finalist);
    // Two sweeps can have the same winner.
    let finalists: Vec<(&Kernel, Result<(), Rejection>)> =
        distinct((0..case.kernels.len()).map(finalist), |(kernel, _)| kernel.info().id());
    let kernels = finalists.iter().filter(|(_, verdict)| verdict.is_ok()).map(|&(kernel, _)| kernel);
    let timed: Case<'_> = Case { kernels: kernels.collect(), ..case.clone() };
    let measured = run(&timed, input, Aim::Measure, |runner| measure(runner, &heading.group, criterion));
    let mut measured = measured.unwrap_or_else(all_lack).into_iter();
    let records = finalists.into_iter().map(|(kernel, verdict)| {
        heading.record(
            case,
            kernel,
            verdict.and_then(|()| measured.next().expect("each finalist has an outcome")),
        )
    });
    let points = sweeps.iter().flat_map(|sweep| {
        let (swept, best): (String, Option<usize>) = (sweep.points[0].0.info().id(), sweep.best());
        sweep.points.iter().enumerate().map(move |(index, (kernel, brief))| Point {
            record: heading.record(case, kernel, brief.clone()),
            swept: swept.clone(),
            best: best == Some(index),
        })
    });
    Cases { results: records.collect(), sweep: points.collect(), ..Cases::default() }
}

/// Criterion, if given, files its samples under the name `group`.
fn measure(
    runner: &mut Runner<'_>,
    group: &str,
    criterion: Option<&mut CriterionDriver>,
) -> Result<Each<Measurement>, Rejection> {
    let (mut admitted, case): (Each<Watched<'_>>, &Case<'_>) = (runner.admit_all(), runner.case);
    runner.require_work()?;
    let limits: Limits = with_driver!(case.device, |driver| driver.limits()).map_err(rejection)?;
    let (work, before): (Work, Option<Steal>) = (runner.operands.work(), Steal::now());

    let (ids, mut timers) = still_running(&mut admitted);
    let Rounds { times, disturbance } = interleave(&mut timers, case.modes.rounds, &mut case.device.waits());
    let disturbed: Option<String> =
        disturbance.map(|Disturbance { kernel, waited }| Waits::reason(&ids[kernel], waited));
    let stolen: Option<f64> = before.zip(Steal::now()).and_then(|(before, after)| before.share_until(after));
    let rounds: Vec<Vec<f64>> = spread(&mut admitted, times);
    let samples = criterion.map_or_else(Vec::new, |criterion| {
        let (ids, mut timers) = still_running(&mut admitted);
        criterion.sample(group, work.compulsory_bytes, &mut timers, &ids)
    });
    let samples: Vec<Vec<f64>> = spread(&mut admitted, samples);

    let times = rounds.into_iter().zip(samples);
    let measured = admitted.iter_mut().zip(times).map(|(kernel, (rounds_ns, samples_ns))| {
        let kernel: &mut Watched<'_> = kernel.as_mut().map_err(|rejection| rejection.clone())?;
        let median_ns: f64 =
            median(if samples_ns.is_empty() { &rounds_ns } else { &samples_ns }.iter().copied());
        // The details come last, because a refreshed plan may read a copy of the values that the others do not share.
        let (cost, details): (_, Details) = (kernel.cost(), kernel.details()?);
        Ok(Measurement {
            median_ns,
            cost,
            stolen,
            disturbed: disturbed.clone(),
            samples_ns,
            rounds_ns,
            work,
            limits,
            details,
        })
    });
    let mut measured: Each<Measurement> = measured.collect();
    drop(admitted);
    if case.workload.has_plans() {
        setups::repeat(runner, &mut measured);
    }
    for ((selected, tuned), measurement) in case.kernels.iter().zip(runner.kernels).zip(&mut measured) {
        if let Ok(Measurement { cost, .. }) = measurement
            && tuned.info().id() != selected.info().id()
        {
            cost.choice = Some(tuned.info().id());
        }
    }
    Ok(measured)
}

/// The ids of the kernels that have not been rejected, and those kernels.
fn still_running<'a>(admitted: &'a mut Each<Watched<'_>>) -> (Vec<String>, Vec<&'a mut dyn Timer>) {
    admitted.iter_mut().flatten().map(|kernel| (kernel.id.clone(), kernel as &mut dyn Timer)).unzip()
}

/// The `times` of the kernels that were still running, each at its kernel's place. One that failed is rejected.
fn spread(admitted: &mut Each<Watched<'_>>, times: Vec<spmv_core::Result<Vec<f64>>>) -> Vec<Vec<f64>> {
    let mut times = times.into_iter();
    let own = admitted.iter_mut().map(|kernel| match kernel.as_ref().ok().and_then(|_| times.next()) {
        Some(Err(error)) => {
            *kernel = Err(Rejection::Failed(error.to_string()));
            Vec::new()
        }
        own => own.and_then(Result::ok).unwrap_or_default(),
    });
    own.collect()
}
