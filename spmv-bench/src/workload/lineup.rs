//! The kernels of a case whose workload prepares and verifies each in one go.

use std::time::Duration;

use spmv_core::Result;

use super::{Admitted, Case, Each, Watch, measure};
use crate::registry::Kernel;
use crate::results::{Details, Measurement, PlanCost, Rejection, Work};
use crate::timing::{Contestants, CriterionDriver, timed};

/// One prepared kernel, with its case's input.
pub(crate) trait Runner {
    /// Holds its results to the reference.
    fn verify(&mut self) -> Result<(), Rejection>;

    /// The time of one call. Whatever restores its input first is outside that.
    fn call(&mut self) -> Result<Duration>;

    /// What further calls can tell.
    fn details(&mut self) -> Result<Details>;

    /// The memory that it holds.
    fn bytes(&self) -> usize;
}

/// A case whose kernels have been verified.
pub(crate) struct Entry<'a> {
    lineup: Lineup<'a>,
    admitted: Each<Admitted>,
    work: Work,
}

struct Lineup<'a> {
    watch: Watch<'a>,
    /// Each with its id.
    runners: Vec<(String, Box<dyn Runner + 'a>)>,
}

impl<'a> Entry<'a> {
    pub(crate) fn new<T>(
        case: &Case<'a, T>,
        work: Work,
        prepare: impl Fn(&'a Kernel) -> Result<Box<dyn Runner + 'a>>,
    ) -> Self {
        let mut lineup: Lineup<'a> = Lineup { watch: case.watch(), runners: Vec::new() };
        let admitted: Each<Admitted> = Admitted::rivals_first(&case.kernels, |place| {
            let (kernel, id): (&Kernel, String) = (case.kernels[place], case.kernels[place].info().id());
            let (runner, setup) = lineup.watch.start(&id, || {
                // The first one loads libraries and modules, which is no part of the set-up.
                drop(prepare(kernel)?);
                let (mut runner, setup) = timed(|| prepare(kernel))?;
                runner.verify().map(|()| (runner, setup))
            })?;
            let cost: PlanCost = PlanCost::new(setup, runner.bytes(), 0, [kernel.info(); 2]);
            lineup.runners.push((id, runner));
            Ok(Admitted { contestant: lineup.runners.len() - 1, cost })
        });
        Self { lineup, admitted, work }
    }

    pub(super) fn verdicts(self) -> Each<()> {
        self.admitted.into_iter().map(|admitted| admitted.map(drop)).collect()
    }

    /// Lends the kernels to `work`, with each one's number among them.
    pub(super) fn lend<R>(
        mut self,
        work: impl FnOnce(&mut dyn Contestants, Each<usize>) -> R,
    ) -> Result<R, Each<usize>> {
        let numbers = self.admitted.into_iter().map(|admitted| Ok(admitted?.contestant));
        match require_work(self.work) {
            Ok(()) => Ok(work(&mut self.lineup, numbers.collect())),
            Err(rejection) => Err(numbers.map(|number| number.and(Err(rejection.clone()))).collect()),
        }
    }

    pub(super) fn measure(
        self,
        case: &Case<'_>,
        criterion: Option<(&mut CriterionDriver, &str)>,
    ) -> Each<Measurement> {
        let Self { mut lineup, admitted, work } = self;
        let measured =
            require_work(work).and_then(|()| measure(case, &mut lineup, admitted.clone(), work, criterion));
        let measured: Each<(usize, Measurement)> = measured.unwrap_or_else(|rejection| {
            admitted.into_iter().map(|admitted| admitted.and(Err(rejection.clone()))).collect()
        });
        let finish = |entry: Result<(usize, Measurement), Rejection>| {
            let (contestant, mut measurement) = entry?;
            let (id, runner) = &mut lineup.runners[contestant];
            measurement.details = lineup.watch.step(id, || runner.details())?;
            measurement.cost.plan_bytes = runner.bytes();
            Ok(measurement)
        };
        measured.into_iter().map(finish).collect()
    }
}

/// A call with nothing to do can take no time at all.
fn require_work(work: Work) -> Result<(), Rejection> {
    match work.amount.count() {
        0 => Err(Rejection::Skipped("the input is empty, so there is nothing to time".into())),
        _ => Ok(()),
    }
}

impl Contestants for Lineup<'_> {
    fn time(&mut self, contestant: usize, calls: u64) -> Result<Duration> {
        let (id, runner) = &mut self.runners[contestant];
        (0..calls).map(|_| self.watch.step(id, || runner.call())).sum()
    }
}
