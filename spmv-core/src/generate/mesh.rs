//! A random geometric graph, which stands in for an unstructured 3-D mesh.

use std::f64::consts::PI;
use std::ops::Range;

use rayon::prelude::*;

use super::from_rows;
use crate::memory::{tabulate, within_limit};
use crate::random::Random;
use crate::{Csr, Result};

const SEED: u64 = 2;
/// The mean away from the walls, near that of a tetrahedral mesh.
const NEIGHBOURS: usize = 14;

type Point = [f64; 3];

pub(super) fn mesh(count: usize) -> Result<Csr<f64>> {
    let entries = count as u128 * (NEIGHBOURS as u128 + 1);
    within_limit(entries, "entries")?;
    let radius = (NEIGHBOURS as f64 * 3.0 / (4.0 * PI * count.max(1) as f64)).cbrt();
    // Cells at least one radius wide keep all of a point's neighbours in the 27 cells around it.
    let side = (radius.recip() as usize).max(1);
    let cell_of = |point: &Point| point.map(|along| ((along * side as f64) as usize).min(side - 1));
    let cell_index = |[x, y, z]: [usize; 3]| (z * side + y) * side + x;

    let mut keyed: Vec<(u64, Point)> = tabulate(count, |index| {
        let mut random = Random::new(SEED, index as u64);
        let point = [random.unit(), random.unit(), random.unit()];
        (morton_code(cell_of(&point)), point)
    })?;
    keyed.par_sort_by_key(|&(code, _)| code);

    let mut cells: Vec<Range<usize>> = tabulate(side.pow(3), |_| 0..0)?;
    let mut first = 0;
    for members in keyed.chunk_by(|a, b| a.0 == b.0) {
        cells[cell_index(cell_of(&members[0].1))] = first..first + members.len();
        first += members.len();
    }

    from_rows(count, count, entries, |row, columns| {
        let (start, point) = (columns.len(), keyed[row].1);
        let is_near = |&other: &usize| {
            point.iter().zip(keyed[other].1).map(|(a, b)| (a - b) * (a - b)).sum::<f64>() <= radius * radius
        };
        let [xs, ys, zs] = cell_of(&point).map(|along| along.saturating_sub(1)..side.min(along + 2));
        for z in zs {
            for y in ys.clone() {
                for x in xs.clone() {
                    columns.extend(
                        cells[cell_index([x, y, z])].clone().filter(is_near).map(|other| other as u32),
                    );
                }
            }
        }
        columns[start..].sort_unstable();
    })
}

/// Interleaves the coordinates' bits, so that cells close in the order are close in space.
fn morton_code(cell: [usize; 3]) -> u64 {
    (0..30).fold(0, |code, bit| code | ((cell[bit % 3] as u64 >> (bit / 3)) & 1) << bit)
}
