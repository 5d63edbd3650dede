//! An order of the rows in which those that follow one another use the same rows of X.
//!
//! Each row gets a hash, and then, step by step, the least among its own and its neighbours'. Rows with the same hash
//! after t steps lie within t steps of one row. So sorting by a late hash, and then by earlier ones, gives nested clusters.

use rayon::prelude::*;
use spmv_core::Result;
use spmv_core::format::{Buffer, Pattern};

use crate::Executor;

/// The steps after which the hashes count, the least significant first.
const STEPS: [usize; 3] = [1, 3, 8];
/// The entries and rows that one thread takes at a time.
const GRAIN: usize = 1 << 15;

/// The rows of a square pattern, in that order.
pub(super) fn clustered(pattern: Pattern<'_>, executor: &Executor) -> Result<Buffer<u32>> {
    let rows: usize = pattern.offsets.rows();
    let chunk: usize = (GRAIN * rows / (1 + rows + pattern.columns.len())).max(1);
    let (mut hashes, mut next): (Buffer<u32>, Buffer<u32>) =
        (Buffer::zeroed_on(executor, rows)?, Buffer::zeroed_on(executor, rows)?);
    // A row's number, below its hashes.
    let mut keys: Buffer<u128> = Buffer::zeroed_on(executor, rows)?;
    executor.for_each_chunk(&mut hashes, chunk, |index, hashes| {
        (index * chunk..).zip(hashes).for_each(|(row, own)| *own = hash(row as u32));
    });
    for step in 1..=STEPS[STEPS.len() - 1] {
        let last: &[u32] = &hashes;
        executor.for_each_chunk(&mut next, chunk, |index, next| {
            for (row, least) in (index * chunk..).zip(next) {
                let neighbours = pattern.columns[pattern.offsets.entries(row)].iter();
                *least = neighbours.map(|&column| last[column as usize]).fold(last[row], u32::min);
            }
        });
        (hashes, next) = (next, hashes);
        if let Some(rank) = STEPS.iter().position(|&counted| counted == step) {
            executor.for_each_chunk(&mut keys, chunk, |index, keys| {
                for (row, key) in (index * chunk..).zip(keys) {
                    *key |= u128::from(hashes[row]) << (32 * (rank + 1)) | row as u128;
                }
            });
        }
    }
    executor.run(|| keys.par_sort_unstable());
    executor.for_each_chunk(&mut hashes, chunk, |index, order| {
        order.iter_mut().zip(&keys[index * chunk..]).for_each(|(row, &key)| *row = key as u32);
    });
    Ok(hashes)
}

/// One to one, and with no trace of the rows' own order.
fn hash(row: u32) -> u32 {
    (0..3).fold(row, |bits, _| (bits ^ bits >> 15).wrapping_add(1).wrapping_mul(0x9e37_79b9))
}

#[cfg(test)]
mod tests {
    use spmv_core::Csr;

    use super::*;

    #[test]
    fn each_row_comes_once_and_a_shuffled_ring_is_mostly_put_together_again() {
        let node = |place: usize| place * 3571 % 10_000;
        let edges = (0..10_000).flat_map(|at| [(node(at), node(at + 1), 1.0), (node(at + 1), node(at), 1.0)]);
        let ring = Csr::from_triplets(10_000, 10_000, edges).unwrap();
        let order = clustered(ring.view().into(), &Executor::default()).unwrap();
        let mut places = vec![usize::MAX; 10_000];
        order.iter().enumerate().for_each(|(place, &row)| places[row as usize] = place);
        assert!(!places.contains(&usize::MAX));
        let near =
            ring.view().entries().filter(|&(row, column, _)| places[row].abs_diff(places[column]) < 32);
        assert!(near.count() > 17_000);
    }
}
