//! What is stored of one case.

use super::Case;
use super::matrix::Matrix;
use super::measure::measure;
use super::sweep::{Sweep, sweep};
use crate::keyed::distinct;
use crate::registry::Kernel;
use crate::results::{Cases, Outcome, Point, Rejection};
use crate::timing::CriterionDriver;
use crate::workload::Heading;

/// A record for each kernel of `case`. In a sweep it is that of the kernel's best point, and all points follow.
pub(crate) fn record(
    case: &Case<'_>,
    matrix: &Matrix,
    heading: &Heading,
    criterion: Option<(&mut CriterionDriver, &str)>,
) -> Cases {
    let sweeps: Vec<Sweep> = if case.modes.sweep { sweep(case, matrix) } else { Vec::new() };
    let finalist = |index: usize| sweeps.get(index).map_or((case.kernels[index], Ok(())), Sweep::finalist);
    // Two sweeps can have the same winner.
    let finalists: Vec<(&Kernel, Result<(), Rejection>)> =
        distinct((0..case.kernels.len()).map(finalist), |(kernel, _)| kernel.info().id());
    let timed = finalists.iter().filter(|(_, verdict)| verdict.is_ok()).map(|&(kernel, _)| kernel);
    let mut outcomes =
        measure(&Case { kernels: timed.collect(), ..case.clone() }, matrix, criterion).into_iter();

    let records = finalists.into_iter().map(|(kernel, verdict)| {
        let outcome =
            verdict.map_or_else(Outcome::Not, |()| outcomes.next().expect("each finalist has an outcome"));
        heading.record(kernel, outcome)
    });
    let points = sweeps.iter().flat_map(|sweep| {
        let (swept, best): (String, Option<usize>) = (sweep.points[0].0.info().id(), sweep.best());
        sweep.points.iter().enumerate().map(move |(index, (kernel, glance))| Point {
            record: heading.record(kernel, glance.clone().into()),
            swept: swept.clone(),
            best: best == Some(index),
        })
    });
    Cases { results: records.collect(), sweep: points.collect(), ..Cases::default() }
}
