//! The most used columns of a matrix.

use spmv_core::{Result, Scalar};

use crate::cub::Cub;
use crate::device::{DeviceBuffer, DevicePointer, Image, image, mirror};
use crate::product::Setup;
use crate::product::shared::Pattern;

const IMAGE: Image = image!("hot_build");
const THREADS: usize = 256;
const KEY_BITS: u32 = 16;

/// `Ranking` of `hot_build.cu`.
#[repr(C)]
struct Ranking {
    pattern: Pattern,
    keys: DevicePointer<u32>,
    ranked: DevicePointer<u32>,
    worthy: DevicePointer<u32>,
    hot: u32,
}

mirror!(Ranking { pattern, keys, ranked, worthy, hot } for "hot_build": "rank_");

/// Up to `most` columns that have enough uses to repay copying their elements, the most used first; and what each
/// column of the matrix becomes: its place among those, or else in x as if x followed them.
pub(super) fn hot_columns<T: Scalar>(
    Setup { matrix, executor, .. }: Setup<'_, T>,
    most: usize,
) -> Result<[DeviceBuffer<u32>; 2]> {
    let (mut keys, mut ranked, worthy): (DeviceBuffer<u32>, DeviceBuffer<u32>, DeviceBuffer<u32>) =
        (executor.filled(matrix.cols(), 0)?, executor.allocate(matrix.cols())?, executor.filled(1, 0)?);
    let run = |name: &str, threads: usize, [keys, ranked]: [&DeviceBuffer<u32>; 2], hot: usize| {
        let (keys, ranked, worthy) = (keys.pointer(), ranked.pointer(), worthy.pointer());
        let job: Ranking = Ranking { pattern: Pattern::of(matrix), keys, ranked, worthy, hot: hot as u32 };
        // SAFETY: both arrays have a word for each column, and the ranked numbers are columns.
        unsafe { executor.function(&IMAGE, name)?.launch_for(threads, THREADS, &job) }
    };
    run("rank_count", matrix.nnz(), [&keys, &ranked], 0)?;
    run("rank_list", matrix.cols(), [&keys, &ranked], 0)?;
    Cub::new(executor).sort_pairs(&mut keys, &mut ranked, KEY_BITS)?;
    let mut hot: DeviceBuffer<u32> = executor.allocate(most.min(executor.to_vec(&worthy)?[0] as usize))?;
    run("rank_renumber", matrix.cols(), [&keys, &ranked], hot.len())?;
    executor.copy(&ranked[..hot.len()], &mut hot)?;
    Ok([hot, keys])
}
