//! Every CPU kernel of the triangular solve, and the choice among ours.

use spmv_core::{Candidates, KernelInfo, Result, Scalar, Unsupported};

use super::{Kernel, Problem, Setup, rivals, scheduled, serial};
use crate::Executor;

/// The calls that pay for a schedule, and for a transposed copy as well.
const CALLS_FOR_SCHEDULE: [usize; 2] = [6, 16];

/// The kernels of this build, ours first.
pub fn kernels() -> Vec<Kernel> {
    [auto(), serial::serial(), scheduled::levels(), scheduled::sync_free()]
        .into_iter()
        .chain(rivals::kernels())
        .collect()
}

/// The kernel that `id` names, such as `cpu-triangular-levels`.
pub fn kernel(id: &str) -> Result<Kernel> {
    KernelInfo::select_built(kernels(), &missing_kernels(), id)
}

/// The name of each kernel that this build leaves out, with the reason.
#[doc(hidden)]
pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    rivals::missing_kernels()
}

pub(super) fn auto() -> Kernel {
    let info = KernelInfo::new("cpu-triangular-auto", "schedules the rows if the calls pay for that");
    Kernel::chooser(info, propose, propose)
}

fn propose<T: Scalar>(Setup { problem, .. }: Setup<'_, T>) -> Result<Candidates<Executor, T, Problem>> {
    let calls: usize = problem.expected_calls().saturating_mul(problem.k());
    let pays: bool = calls >= CALLS_FOR_SCHEDULE[usize::from(problem.is_transposed())];
    if pays && problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let kernels: Vec<Kernel> = pays.then(scheduled::sync_free).into_iter().collect();
    Ok(Candidates { kernels, fallback: serial::serial(), most_bytes: usize::MAX, beta: T::ZERO })
}
