//! How many parts a product is divided into.

use spmv_core::{Parameter, Scalar};

use super::Setup;

pub(super) const PARTS: Parameter = Parameter::range("parts", 1, 4096);

/// The least work, in entries of an SpMV, that repays handing a part to another thread.
const GRAIN: usize = 4096;

/// With fewer parts each, a thread that is half as fast again finds none of another's left to take over.
const FEWEST_TO_BALANCE: usize = 4;

/// The least work in each of more parts than that.
const SPARE_GRAIN: usize = 1 << 18;

/// The id's `parts`. Or else one for each thread that has enough to do, and on a larger product up to
/// `most_per_thread`, because equal shares seldom take equal times.
pub(super) fn part_count<T: Scalar>(setup: Setup<'_, T>, most_per_thread: usize) -> usize {
    let work = (setup.matrix.rows() + setup.matrix.nnz()).saturating_mul(setup.problem.k().div_ceil(4));
    let threads = (work / GRAIN).clamp(1, setup.executor.threads());
    let per_thread: usize = match work / threads {
        share if threads == 1 || share < FEWEST_TO_BALANCE * GRAIN => 1,
        share => (share / SPARE_GRAIN).max(FEWEST_TO_BALANCE).min(most_per_thread),
    };
    setup.info.setting(&PARTS).unwrap_or(threads * per_thread)
}
