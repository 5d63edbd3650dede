//! How many parts a product is divided into.

use spmv_core::{Parameter, Scalar};

use super::Setup;

pub(super) const PARTS: Parameter = Parameter::range("parts", 1, 4096);

/// The least work, in entries of an SpMV, that repays handing a part to another thread.
const GRAIN: usize = 4096;

/// The least work in a part that exists only so that a faster thread can take it over.
const SPARE_GRAIN: usize = 1 << 18;

/// The id's `parts`. Or else one for each thread that has enough to do, and on a large product up to
/// `most_per_thread`, because equal shares seldom take equal times.
pub(super) fn part_count<T: Scalar>(setup: Setup<'_, T>, most_per_thread: usize) -> usize {
    let work = (setup.matrix.rows() + setup.matrix.nnz()).saturating_mul(setup.problem.k().div_ceil(4));
    let threads = (work / GRAIN).clamp(1, setup.executor.threads());
    let per_thread = if threads == 1 { 1 } else { (work / threads / SPARE_GRAIN).clamp(1, most_per_thread) };
    setup.info.setting(&PARTS).unwrap_or(threads * per_thread)
}
