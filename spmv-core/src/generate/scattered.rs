//! Matrices without locality.

use rayon::prelude::*;

use super::from_rows;
use crate::csr::{Triplet, assemble};
use crate::memory::tabulate;
use crate::random::Random;
use crate::{Csr, Error, MAX_SIZE, Result};

const EDGE_SEED: u64 = 3;
const LABEL_SEED: u64 = 4;
const COLUMN_SEED: u64 = 5;

/// R-MAT (Chakrabarti, Zhan and Faloutsos, 2004) with the parameters of Graph500.
pub(super) fn rmat(scale: usize) -> Result<Csr<f64>> {
    const EDGES_PER_VERTEX: usize = 16;
    /// Where the quadrants' probabilities 0.57, 0.19, 0.19 and 0.05 meet.
    const THRESHOLDS: [f64; 3] = [0.57, 0.76, 0.95];
    const MAX_SCALE: usize = (MAX_SIZE / EDGES_PER_VERTEX).ilog2() as usize;
    if scale > MAX_SCALE {
        return Err(Error::TooLarge(format!("R-MAT of scale {scale}, and the limit is {MAX_SCALE}")));
    }
    let vertices = 1 << scale;
    // The largest array comes first, so that a lack of memory shows at once.
    let mut edges: Vec<Triplet<f64>> = tabulate(vertices * EDGES_PER_VERTEX, |edge| {
        let mut random = Random::new(EDGE_SEED, edge as u64);
        let (row, column) = (0..scale).fold((0, 0), |(row, column), _| {
            let draw = random.unit();
            let quadrant = THRESHOLDS.iter().filter(|&&threshold| draw >= threshold).count();
            (row * 2 + quadrant / 2, column * 2 + quadrant % 2)
        });
        (row as u32, column as u32, 1.0)
    })?;
    let mut labels: Vec<u32> = tabulate(vertices, |vertex| vertex as u32)?;
    labels.par_sort_unstable_by_key(|&vertex| Random::new(LABEL_SEED, vertex.into()).bits());
    edges
        .par_iter_mut()
        .for_each(|(row, column, _)| (*row, *column) = (labels[*row as usize], labels[*column as usize]));
    assemble(vertices, vertices, edges)
}

pub(super) fn uniform(size: usize, per_row: usize) -> Result<Csr<f64>> {
    if per_row > size {
        return Err(Error::InvalidArgument(format!("a row of {size} columns cannot hold {per_row} entries")));
    }
    from_rows(size, size, size as u128 * per_row as u128, |row, columns| {
        let mut random = Random::new(COLUMN_SEED, row as u64);
        // Drawing the columns to leave out keeps repeats rare in a nearly full row.
        if per_row > size / 2 {
            let absent = distinct(&mut random, size, size - per_row);
            columns.extend((0..size as u32).filter(|column| absent.binary_search(column).is_err()));
        } else {
            columns.extend(distinct(&mut random, size, per_row));
        }
    })
}

/// `count` different numbers below `bound`, sorted.
fn distinct(random: &mut Random, bound: usize, count: usize) -> Vec<u32> {
    let mut drawn = Vec::with_capacity(count);
    while drawn.len() < count {
        drawn.resize_with(count, || random.below(bound) as u32);
        drawn.sort_unstable();
        drawn.dedup();
    }
    drawn
}
