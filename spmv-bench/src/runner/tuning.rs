//! Gives rivals what `auto` takes for itself: a choice by trial.

use spmv_report::records::Rejection;

use super::sweep::combinations;
use super::{Each, Watched, on_free_cores, rejection};
use crate::kernel::Kernel;
use crate::rivals::VENDORS;
use crate::timing::time_briefly;
use crate::workload::{Case, Operands};

/// Gives each vendor's kernel the fastest values of the parameters that its id leaves open, such as a block size. One
/// that takes none of those values stays as it is. The trial is no part of the rival's set-up.
pub(super) fn tune(
    case: &Case<'_>,
    operands: &dyn Operands,
    kernels: &mut [Kernel],
    verdicts: &mut Each<()>,
) {
    for (kernel, verdict) in kernels.iter_mut().zip(verdicts) {
        if verdict.is_ok() && VENDORS.iter().any(|vendor| vendor.backend == kernel.info().backend()) {
            *verdict = at_its_best(case, operands, kernel).map(|best| *kernel = best);
        }
    }
}

fn at_its_best(case: &Case<'_>, operands: &dyn Operands, kernel: &Kernel) -> Result<Kernel, Rejection> {
    let mut best: (f64, Kernel) = (f64::INFINITY, kernel.clone());
    for point in combinations(kernel, operands) {
        // A core that stays busy is left for the rounds to report.
        let timed = Watched::prepare(case, operands, &point).and_then(|mut plan| {
            Ok(on_free_cores(case, &point, || time_briefly(&mut plan)).map_err(rejection)?.0)
        });
        match timed {
            Ok(time) if time < best.0 => best = (time, point),
            Ok(_) | Err(Rejection::Skipped(_)) => {}
            Err(fault) => {
                return Err(Rejection::Failed(format!("as {}: {}", point.info().id(), fault.reason())));
            }
        }
    }
    Ok(best.1)
}
