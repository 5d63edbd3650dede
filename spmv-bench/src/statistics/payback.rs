//! After how many calls a cost up front has paid for itself.

use super::{Standings, Timed, Verdict, median};
use crate::results::{Entrant, Measurement, Transfers};

/// The families that multiply straight from CSR, and how the names of such rivals start.
const PLAIN_FAMILIES: [&str; 5] = ["cpu-csr", "cpu-scatter", "gpu-csr", "gpu-partition", "gpu-scatter"];
const PLAIN_RIVALS: [&str; 5] = ["mkl-plain", "sprs-csr", "faer-csr", "cusparse-csr", "cusparse-transpose"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Payback {
    /// It is what the others are held against.
    Baseline,
    After(u64),
    /// It is not clearly faster or slower.
    Unclear,
    Never,
}

impl Payback {
    fn of(cost_ns: f64, saving_ns: f64) -> Self {
        if saving_ns > 0.0 { Self::After((cost_ns / saving_ns).ceil().max(1.0) as u64) } else { Self::Never }
    }
}

/// When `kernel`'s set-up is won back against the case's fastest plain CSR kernel, if it has one.
pub(crate) fn break_even<'a>(standings: &Standings<'a>, kernel: Timed<'a>) -> Option<Payback> {
    let is_plain = |kernel: &Entrant| {
        PLAIN_FAMILIES.contains(&kernel.family.as_str())
            || PLAIN_RIVALS.iter().any(|start| kernel.id.starts_with(start))
    };
    let plain: Timed<'a> = standings.ranked().find(|timed| is_plain(&timed.record.kernel))?;
    let speed_up = kernel.speed_up_over(plain);
    Some(match speed_up.verdict() {
        _ if kernel.is(plain) => Payback::Baseline,
        Verdict::Unclear => Payback::Unclear,
        Verdict::Slower => Payback::Never,
        Verdict::Faster => Payback::of(
            kernel.measurement.cost.setup_ns - plain.measurement.cost.setup_ns,
            median(plain.rounds().iter().copied()) * (1.0 - speed_up.value.recip()),
        ),
    })
}

/// When the GPU has won back its copies and set-up: if X and Y stay on it, and if they travel in every call.
pub(crate) fn gpu_payback(cpu: &Measurement, gpu: &Measurement, reads_y: bool) -> Option<[Payback; 2]> {
    let Transfers { matrix_ns, x_ns, y_ns } = gpu.details.transfers?;
    let vectors_ns: f64 = x_ns + y_ns * if reads_y { 2.0 } else { 1.0 };
    let (cost_ns, saving_ns): (f64, f64) =
        (matrix_ns + gpu.cost.setup_ns - cpu.cost.setup_ns, cpu.median_ns - gpu.median_ns);
    Some([Payback::of(cost_ns + vectors_ns, saving_ns), Payback::of(cost_ns, saving_ns - vectors_ns)])
}
