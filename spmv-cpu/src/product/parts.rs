//! How many parts a product is divided into.

use spmv_core::{Parameter, Scalar};

use super::Setup;

pub(super) const PARTS: Parameter = Parameter::range("parts", 1, 4096);

/// The least work, in entries of an SpMV, that repays handing a part to another thread.
const GRAIN: usize = 4096;

/// The id's `parts`, or else one for each thread that has enough to do.
pub(super) fn part_count<T: Scalar>(setup: Setup<'_, T>) -> usize {
    let work = (setup.matrix.rows() + setup.matrix.nnz()).saturating_mul(setup.problem.k().div_ceil(4));
    setup.info.setting(&PARTS).unwrap_or((work / GRAIN).clamp(1, setup.executor.threads()))
}
