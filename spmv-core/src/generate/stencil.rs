//! Stencils on regular grids, numbered along x, then y, then z.

use super::from_rows;
use crate::memory::within_limit;
use crate::{Csr, Result};

pub(super) fn grid2d(side: usize) -> Result<Csr<f64>> {
    stencil([side, side, 1], 1, 1)
}

pub(super) fn grid3d(side: usize) -> Result<Csr<f64>> {
    stencil([side; 3], 1, 1)
}

/// The 27-point stencil, with `unknowns` coupled unknowns at each point.
pub(super) fn full_neighbourhood(side: usize, unknowns: usize) -> Result<Csr<f64>> {
    stencil([side; 3], 3, unknowns)
}

/// Joins each point to those that differ by one step along at most `reach` axes.
fn stencil(sides: [usize; 3], reach: usize, unknowns: usize) -> Result<Csr<f64>> {
    let points: u128 = sides.iter().map(|&side| side as u128).product();
    let rows = within_limit(points * unknowns as u128, "rows")?;
    let steps: Vec<[isize; 3]> = (0..27)
        .map(|index| [index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1])
        .filter(|step| step.iter().filter(|&&along| along != 0).count() <= reach)
        .collect();
    let points_with = |step: &[isize; 3]| -> u128 {
        sides
            .iter()
            .zip(step)
            .map(|(side, along)| side.saturating_sub(along.unsigned_abs()) as u128)
            .product()
    };
    let entries = steps.iter().map(points_with).sum::<u128>() * (unknowns * unknowns) as u128;

    from_rows(rows, rows, entries, |row, columns| {
        let point = row / unknowns;
        let position = [point % sides[0], point / sides[0] % sides[1], point / sides[0] / sides[1]];
        for step in &steps {
            let moved =
                |axis: usize| position[axis].checked_add_signed(step[axis]).filter(|&to| to < sides[axis]);
            if let (Some(x), Some(y), Some(z)) = (moved(0), moved(1), moved(2)) {
                let first = ((z * sides[1] + y) * sides[0] + x) * unknowns;
                columns.extend(first as u32..(first + unknowns) as u32);
            }
        }
    })
}
