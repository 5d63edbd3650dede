//! Finds values that repeat. Two are the same if their bits are, so that nothing is lost.

use bytemuck::cast_slice;
use spmv_core::Scalar;

const SAMPLES: usize = 64;

pub(super) fn are_same<T: Scalar>(some: &[T], others: &[T]) -> bool {
    cast_slice::<T, u8>(some) == cast_slice::<T, u8>(others)
}

pub(super) fn are_all_one<T: Scalar>(values: &[T]) -> bool {
    values.is_empty() || are_same(&values[1..], &values[..values.len() - 1])
}

/// The share of distinct values in a sample. It is 1 if there are none.
pub(super) fn variety<T: Scalar>(values: &[T]) -> f64 {
    if values.is_empty() {
        return 1.0;
    }
    let mut sample: [u64; SAMPLES] =
        std::array::from_fn(|index| values[spread(index, values.len())].to_f64().to_bits());
    sample.sort_unstable();
    sample.chunk_by(u64::eq).count() as f64 / SAMPLES as f64
}

/// Sample number `index` of `len` things. Multiples of the golden ratio spread evenly, and fall in step with no stencil.
pub(super) fn spread(index: usize, len: usize) -> usize {
    ((u64::from((index as u32).wrapping_mul(0x9e37_79b9)) * len as u64) >> 32) as usize
}
