//! Times each kernel's set-up several times, in turns, since one time alone can be off by a factor of three.

use spmv_report::estimate::{median, order};
use spmv_report::records::{Measurement, Rejection};

use super::{Each, Runner, Watched, on_free_cores};

/// The fewest whose range holds their median at 95 %.
const REPEATS: usize = 6;
/// A kernel stops at this many once they have taken so many nanoseconds.
const SLOW: (usize, f64) = (3, 2e9);

/// Adds to the one set-up that each of `measured` has. It holds one plan at a time.
pub(super) fn repeat(&Runner { case, operands, kernels, .. }: &Runner<'_>, measured: &mut Each<Measurement>) {
    for Measurement { cost, details, .. } in measured.iter_mut().flatten() {
        details.setup_samples_ns = vec![cost.setup_ns];
    }
    let mut disturbed: Option<String> = measured.iter().flatten().find_map(|first| first.disturbed.clone());
    for place in (1..REPEATS).flat_map(|round| order(round, kernels.len())) {
        let Ok(Measurement { cost, details, .. }) = &mut measured[place] else { continue };
        let samples: &mut Vec<f64> = &mut details.setup_samples_ns;
        if samples.len() >= SLOW.0 && samples.iter().sum::<f64>() > SLOW.1 {
            continue;
        }
        let prepare = || Watched::prepare(case, operands, &kernels[place]);
        let prepared = match disturbed {
            Some(_) => prepare().map(|again| (again, None)),
            None => on_free_cores(case, &kernels[place], prepare),
        };
        match prepared {
            Ok((again, why)) => {
                disturbed = disturbed.or(why);
                samples.push(again.setup_ns);
                cost.setup_ns = median(samples.iter().copied());
            }
            Err(Rejection::Skipped(_)) => {}
            Err(fault) => measured[place] = Err(fault),
        }
    }
    measured.iter_mut().flatten().for_each(|measurement| measurement.disturbed.clone_from(&disturbed));
}
