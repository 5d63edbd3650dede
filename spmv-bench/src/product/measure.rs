//! Takes one case from a matrix to its outcomes: prepare, verify, and only then time.

use std::cell::OnceCell;

use spmv_core::product::Trial;
use spmv_core::{Csr, CsrView, Dense, Precision};

use super::case::{Case, work};
use super::rig::{Admitted, Rig, rig};
use crate::device::Element;
use crate::results::{Measurement, Outcome, Rejection};
use crate::timing::{CriterionDriver, interleave, median};

/// One value, or the reason for its lack, for each kernel of a case.
type Each<V> = Vec<Result<V, Rejection>>;

/// A loaded matrix, and its `f32` copy once a case has needed that.
pub(crate) struct Matrix {
    double: Csr<f64>,
    single: OnceCell<Result<Csr<f32>, Rejection>>,
}

impl Matrix {
    pub(crate) fn new(double: Csr<f64>) -> Self {
        Self { double, single: OnceCell::new() }
    }

    fn single(&self) -> Result<CsrView<'_, f32>, Rejection> {
        self.single.get_or_init(|| Ok(self.double.cast()?)).as_ref().map(Csr::view).map_err(Rejection::clone)
    }
}

/// Verifies each kernel of `case`.
pub(crate) fn check(case: &Case<'_>, matrix: &Matrix) -> Each<()> {
    let verdicts = |_: &mut dyn Rig, admitted: Each<Admitted>| {
        Ok(admitted.into_iter().map(|kernel| kernel.map(drop)).collect())
    };
    with_verified(case, matrix, verdicts)
}

/// Verifies and times each kernel of `case`. Criterion, if given, files them under the group's name.
pub(crate) fn measure(
    case: &Case<'_>,
    matrix: &Matrix,
    criterion: Option<(&mut CriterionDriver, &str)>,
) -> Vec<Outcome> {
    let (rows, cols, nnz) = (matrix.double.rows(), matrix.double.cols(), matrix.double.nnz());
    let measured = with_verified(case, matrix, |rig, admitted| {
        let work = if case.precision == Precision::F32 { work::<f32> } else { work::<f64> }(
            rows,
            cols,
            nnz,
            case.problem.k(),
        );
        let (limits, transfers) = (case.device.limits()?, rig.transfers());
        let nothing_to_time =
            Rejection::Skipped("the matrix has no entries, so there is nothing to time".into());
        let start = |(kernel, admitted): (usize, Result<Admitted, Rejection>)| {
            let Admitted { contestant, setup, plan_bytes } = admitted?;
            let (setup_ns, samples_ns, rounds_ns) = (setup.as_nanos() as f64, Vec::new(), Vec::new());
            let measurement = Measurement {
                median_ns: 0.0,
                setup_ns,
                plan_bytes,
                samples_ns,
                rounds_ns,
                work,
                limits,
                transfers,
            };
            (nnz > 0)
                .then(|| ((contestant, case.kernels[kernel].info().id()), measurement))
                .ok_or_else(|| nothing_to_time.clone())
        };
        let mut entries: Each<Entry> = admitted.into_iter().enumerate().map(start).collect();

        let contestants: Vec<usize> =
            entrants(&entries).into_iter().map(|(contestant, _)| contestant).collect();
        record(&mut entries, interleave(rig, &contestants), |measurement| &mut measurement.rounds_ns);
        if let Some((criterion, group)) = criterion {
            let samples = criterion.sample(group, work.compulsory_bytes, rig, &entrants(&entries));
            record(&mut entries, samples, |measurement| &mut measurement.samples_ns);
        }
        Ok(entries.into_iter().map(|entry| entry.map(|(_, measurement)| measurement)).collect())
    });
    measured.into_iter().map(|kernel| kernel.map_or_else(Outcome::Not, Outcome::Ok)).collect()
}

/// A kernel that is being timed: its number in the rig and its id, and what is known so far.
type Entry = ((usize, String), Measurement);

fn entrants(entries: &Each<Entry>) -> Vec<(usize, String)> {
    entries.iter().flatten().map(|(entrant, _)| entrant.clone()).collect()
}

/// Stores each entrant's `times` in `field`. The latest times that there are give the median.
fn record(
    entries: &mut Each<Entry>,
    times: Vec<spmv_core::Result<Vec<f64>>>,
    field: fn(&mut Measurement) -> &mut Vec<f64>,
) {
    for (entry, times) in entries.iter_mut().filter(|entry| entry.is_ok()).zip(times) {
        match (entry.as_mut(), times) {
            (Ok((_, measurement)), Ok(times)) if !times.is_empty() => {
                measurement.median_ns = median(times.iter().copied());
                *field(measurement) = times;
            }
            (_, Err(error)) => *entry = Err(Rejection::Failed(error.to_string())),
            _ => {}
        }
    }
}

/// Puts the kernels through both trials, and hands `finish` the rig of the second with those that passed.
fn with_verified<V: Clone>(
    case: &Case<'_>,
    matrix: &Matrix,
    finish: impl FnOnce(&mut dyn Rig, Each<Admitted>) -> Result<Each<V>, Rejection>,
) -> Each<V> {
    let mut verdicts: Each<()> = vec![Ok(()); case.kernels.len()];
    let finished = match case.precision {
        Precision::F32 => matrix.single().and_then(|matrix| run_trials(case, matrix, &mut verdicts, finish)),
        _ => run_trials(case, matrix.double.view(), &mut verdicts, finish),
    };
    // What stops the whole case must not hide a kernel already found wrong.
    finished.unwrap_or_else(|rejection| {
        verdicts.into_iter().map(|verdict| verdict.and(Err(rejection.clone()))).collect()
    })
}

fn run_trials<T: Element, V>(
    case: &Case<'_>,
    matrix: CsrView<'_, T>,
    verdicts: &mut Each<()>,
    finish: impl FnOnce(&mut dyn Rig, Each<Admitted>) -> Result<Each<V>, Rejection>,
) -> Result<Each<V>, Rejection> {
    let (alpha, beta) = (T::from_f64(case.alpha), T::from_f64(case.beta));
    let mut admit_all = |rig: &mut dyn Rig| -> Each<Admitted> {
        let admit = |(verdict, kernel): (&mut Result<(), Rejection>, &&crate::registry::Kernel)| {
            let admitted = verdict.clone().and_then(|()| rig.admit(kernel));
            *verdict = admitted.clone().map(drop);
            admitted
        };
        verdicts.iter_mut().zip(&case.kernels).map(admit).collect()
    };

    // The exact trial goes first, so that loading libraries and modules is not in the set-up times kept.
    let exact = Trial::exact(matrix, &case.problem, alpha, beta)?;
    let mut y: Dense<T> = exact.initial_y()?;
    admit_all(&mut *rig(case.device, &exact, &mut y, false)?);
    drop(exact);

    let rounded = Trial::rounded(matrix, &case.problem, alpha, beta)?;
    let mut rig = rig(case.device, &rounded, &mut y, case.cold)?;
    let admitted = admit_all(&mut *rig);
    finish(&mut *rig, admitted)
}
