//! Takes a case of any workload from its input to its records: prepare, verify, and only then time.

mod measure;
mod setups;
mod sweep;
mod tuning;
mod watched;

use std::collections::BTreeMap;

pub(crate) use measure::{Heading, record};
use spmv_report::records::{Rejection, Task};
pub(crate) use watched::Watched;

use crate::device::{Driver, with_driver};
use crate::kernel::{Kernel, rejection};
use crate::timing::{PAUSE, Waits, undisturbed};
use crate::workload::{Aim, Case, LoadedInput, Operands, Stage};

/// How often a time outside the rounds is taken, for as long as another program has a thread's core.
const ATTEMPTS: usize = 6;

/// One value, or the reason for its lack, for each kernel of a case.
pub(crate) type Each<V> = Vec<Result<V, Rejection>>;

/// A case's kernels, on the operands of one stage.
struct Runner<'a> {
    case: &'a Case<'a>,
    operands: &'a dyn Operands,
    /// The case's, with any parameters that a trial has chosen.
    kernels: &'a [Kernel],
    /// Which are still in the running.
    verdicts: &'a mut Each<()>,
}

/// Puts the kernels through their screenings, and has `finish` take them on the final operands. If it gets no
/// further, it says why for each.
fn run<V>(
    case: &Case<'_>,
    input: &dyn LoadedInput,
    aim: Aim,
    finish: impl FnOnce(&mut Runner<'_>) -> Result<V, Rejection>,
) -> Result<V, Vec<Rejection>> {
    let mut kernels: Vec<Kernel> = case.kernels.iter().copied().cloned().collect();
    if kernels.is_empty() {
        return Err(Vec::new());
    }
    let (mut verdicts, mut finish, mut finished) = (vec![Ok(()); kernels.len()], Some(finish), None);
    let visited = input.with_operands(case, aim, &mut |stage, operands| {
        // A sweep has made its own choice.
        if matches!(stage, Stage::Screening) && aim == Aim::Measure && !case.modes.sweep {
            tuning::tune(case, operands, &mut kernels, &mut verdicts);
        }
        let mut runner: Runner<'_> = Runner { case, operands, kernels: &kernels, verdicts: &mut verdicts };
        match stage {
            Stage::Screening => drop(runner.one_by_one(|_| Ok(()))),
            Stage::Final => finished = finish.take().map(|finish| finish(&mut runner)),
        }
        // No kernel is blamed for what the operands' own end does.
        case.reporter.inspect(|reporter| reporter.attend(None));
    });
    let outcome = visited.map_err(rejection).and_then(|()| finished.expect("an input has final operands"));
    // What stops the whole case must not hide a kernel already found wrong.
    outcome
        .map_err(|cause| verdicts.into_iter().map(|verdict| verdict.err().unwrap_or(cause.clone())).collect())
}

fn all_lack<V>(rejections: Vec<Rejection>) -> Each<V> {
    rejections.into_iter().map(Err).collect()
}

/// Verifies each kernel of `case`, also on its workload's variants of the task.
pub(crate) fn check(case: &Case<'_>, input: &dyn LoadedInput) -> Each<()> {
    let verdicts = |task: Task| {
        let case: Case<'_> = Case { task, ..case.clone() };
        run(&case, input, Aim::Check, |runner| Ok(runner.one_by_one(|_| Ok(())))).unwrap_or_else(all_lack)
    };
    let is_fault = |verdict: &Result<(), Rejection>| verdict.as_ref().is_err_and(Rejection::is_fault);
    let mut gravest: Each<()> = verdicts(case.task.clone());
    for variant in case.workload.variants_to_check(&case.task) {
        // A kernel need not take a variant, but must be right if it does.
        for (known, verdict) in gravest.iter_mut().zip(verdicts(variant)) {
            if is_fault(&verdict) && !is_fault(known) {
                *known = verdict;
            }
        }
    }
    gravest
}

/// Verifies each kernel of `case`, and lends them all to `work`, which it calls once whatever happens.
pub(crate) fn lend<R>(
    case: &Case<'_>,
    input: &dyn LoadedInput,
    were_verified: bool,
    mut work: impl FnMut(Each<Watched<'_>>) -> R,
) -> R {
    let lent = run(case, input, Aim::Gate { were_verified }, |runner| {
        let admitted: Each<Watched<'_>> = runner.admit_all();
        runner.require_work().map(|()| work(admitted))
    });
    lent.unwrap_or_else(|rejections| work(all_lack(rejections)))
}

impl<'a> Runner<'a> {
    /// Prepares and verifies each kernel. Rivals go first, so that a lack of memory never leaves us a weaker one.
    fn admit_all(&mut self) -> Each<Watched<'a>> {
        let mut order: Vec<usize> = (0..self.kernels.len()).collect();
        order.sort_by_key(|&kernel| !self.kernels[kernel].info().is_rival());
        let admitted: BTreeMap<usize, _> =
            order.into_iter().map(|kernel| (kernel, self.admit(kernel))).collect();
        admitted.into_values().collect()
    }

    /// Prepares and verifies each kernel, and drops it after `work`, so that memory holds one at a time.
    fn one_by_one<V>(&mut self, work: impl Fn(Watched<'a>) -> Result<V, Rejection>) -> Each<V> {
        (0..self.kernels.len()).map(|kernel| self.admit(kernel).and_then(&work)).collect()
    }

    fn admit(&mut self, place: usize) -> Result<Watched<'a>, Rejection> {
        self.verdicts[place].clone()?;
        let prepare = || Watched::prepare(self.case, self.operands, &self.kernels[place]);
        // Where the set-up is timed only once, a first one loads the libraries and modules.
        let loaded: Result<(), Rejection> =
            if self.case.workload.has_plans() { Ok(()) } else { prepare().map(drop) };
        let admitted =
            loaded.and_then(|()| prepare()).and_then(|mut kernel| kernel.verify().map(|()| kernel));
        admitted.inspect_err(|rejection| self.verdicts[place] = Err(rejection.clone()))
    }

    /// A call with nothing to do can take no time at all.
    fn require_work(&self) -> Result<(), Rejection> {
        match self.operands.work().amount.count() {
            0 => Err(Rejection::Skipped("the input is empty, so there is nothing to time".into())),
            _ => Ok(()),
        }
    }
}

/// What `work`, which uses `kernel`, gave with every core free. If that never was, the last attempt's, and why.
fn on_free_cores<V, E>(
    case: &Case<'_>,
    kernel: &Kernel,
    work: impl FnMut() -> Result<V, E>,
) -> Result<(V, Option<String>), E> {
    // The wait for MKL's threads to sleep is no part of an attempt.
    with_driver!(case.device, |driver| driver.run(kernel.info(), true, || ()));
    let (value, waited) = undisturbed((ATTEMPTS, PAUSE), &mut case.device.waits(), work)?;
    Ok((value, waited.map(|waited| Waits::reason(&kernel.info().id(), waited))))
}
