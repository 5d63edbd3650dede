//! Hands a case to its workload: to verify it, to lend its kernels to a gate, or to time and record it.

use serde::{Deserialize, Serialize};

use super::{Case, Each, Entry, Subject};
use crate::product::{self, Matrix};
use crate::registry::Kernel;
use crate::results::{Cases, Input, Measurement, Outcome, Record, Rejection, Setting, Task};
use crate::timing::{Contestants, CriterionDriver};
use crate::{graph, particles};

/// What names a case in its records.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub(crate) run: String,
    pub(crate) group: String,
    pub(crate) input: Input,
    pub(crate) setting: Setting,
}

impl Heading {
    /// The records of a case that did not run.
    pub(crate) fn reject(&self, case: &Case<'_>, rejection: &Rejection) -> Cases {
        self.records(case, all_lack(case, rejection))
    }

    pub(crate) fn record<M>(&self, kernel: &Kernel, outcome: Outcome<M>) -> Record<M> {
        let Self { run, group, input, setting } = self.clone();
        Record { run, group, input, setting, kernel: kernel.info().into(), outcome }
    }

    fn records(&self, case: &Case<'_>, outcomes: Each<Measurement>) -> Cases {
        let records =
            case.kernels.iter().zip(outcomes).map(|(kernel, outcome)| self.record(kernel, outcome.into()));
        Cases { results: records.collect(), ..Cases::default() }
    }
}

fn all_lack<V: Clone>(case: &Case<'_>, rejection: &Rejection) -> Each<V> {
    vec![Err(rejection.clone()); case.kernels.len()]
}

/// The product has trials and sweeps of its own. The other workloads come verified.
enum Route<'a> {
    Product(product::Case<'a>, &'a Matrix),
    Entered(Entry<'a>),
}

fn route<'a>(case: &Case<'a>, subject: &'a Subject) -> Result<Route<'a>, Rejection> {
    Ok(match (&case.task, subject) {
        (Task::Product(task), Subject::Matrix(matrix)) => {
            Route::Product(case.with_task(task.clone()), matrix)
        }
        (&Task::Graph(task), Subject::Edges(edges)) => {
            Route::Entered(graph::enter(&case.with_task(task), edges)?)
        }
        (&Task::Particles(task), Subject::Target(target)) => {
            Route::Entered(particles::enter(&case.with_task(task), target)?)
        }
        _ => return Err(Rejection::Failed("the input was loaded for another workload".into())),
    })
}

/// Verifies each kernel of `case`.
pub(crate) fn check(case: &Case<'_>, subject: &Subject) -> Each<()> {
    match route(case, subject) {
        Ok(Route::Product(case, matrix)) => product::check_with_other_factors(&case, matrix),
        Ok(Route::Entered(entry)) => entry.verdicts(),
        Err(rejection) => all_lack(case, &rejection),
    }
}

/// Verifies each kernel of `case`, and lends their plans to `work`, with each one's number among them. Products
/// that `were_verified` in another process get the shorter check. If there can be no plans, it says why for each.
pub(crate) fn lend_plans<R>(
    case: &Case<'_>,
    subject: &Subject,
    were_verified: bool,
    work: impl FnOnce(&mut dyn Contestants, Each<usize>) -> R,
) -> Result<R, Each<usize>> {
    match route(case, subject).map_err(|rejection| all_lack(case, &rejection))? {
        Route::Product(case, matrix) => product::lend_plans(&case, matrix, were_verified, work),
        Route::Entered(entry) => entry.lend(work),
    }
}

/// Verifies and times each kernel of `case`.
pub(crate) fn record(
    case: &Case<'_>,
    subject: &Subject,
    heading: &Heading,
    criterion: Option<&mut CriterionDriver>,
) -> Cases {
    let criterion: Option<(&mut CriterionDriver, &str)> =
        criterion.map(|criterion| (criterion, heading.group.as_str()));
    match route(case, subject) {
        Ok(Route::Product(case, matrix)) => product::record(&case, matrix, heading, criterion),
        Ok(Route::Entered(entry)) => heading.records(case, entry.measure(case, criterion)),
        Err(rejection) => heading.reject(case, &rejection),
    }
}
