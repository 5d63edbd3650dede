//! How a product is divided into parts.

use spmv_core::product::{Boundary, Partition};
use spmv_core::{CsrView, Parameter, Scalar};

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
    let work: usize = work(setup);
    let threads = (work / GRAIN).clamp(1, setup.executor.threads());
    let per_thread: usize = match work / threads {
        share if threads == 1 || share < FEWEST_TO_BALANCE * GRAIN => 1,
        share => (share / SPARE_GRAIN).max(FEWEST_TO_BALANCE).min(most_per_thread),
    };
    setup.info.setting(&PARTS).unwrap_or(threads * per_thread)
}

fn work<T: Scalar>(setup: Setup<'_, T>) -> usize {
    (setup.matrix.rows() + setup.matrix.nnz()).saturating_mul(setup.problem.k().div_ceil(4))
}

/// Cells grow with their number: up to that many have at least that work each.
const CELL_SIZES: [(usize, usize); 3] = [(64, GRAIN), (256, 8 * GRAIN), (4096, SPARE_GRAIN)];

/// The fewest rows and entries in a cell, however many columns X has.
const LEAST_CELL: usize = 64;

/// The lanes of a packed slice.
const SLICE: usize = 8;

/// The merge path in cells that depend on the matrix and the problem alone, and in parts that are whole cells. A kernel
/// whose sums depend only on the cells gives the same bits on any number of threads.
///
/// Only a row that is longer than a cell is cut, and a part ends wherever one is.
pub(super) struct Division {
    cells: Vec<Boundary>,
    /// Each part's first cell, and then the end.
    firsts: Vec<usize>,
}

impl Division {
    /// Has about as many parts as [`part_count`] says. If the id sets them, each is a cell, and may cut any row.
    pub(super) fn new<T: Scalar>(setup: Setup<'_, T>, most_per_thread: usize) -> Self {
        Self::aligned(setup, most_per_thread, SLICE)
    }

    /// A cell starts at a multiple of `together` rows if one is near, so that it parts none that a format joins.
    pub(super) fn aligned<T: Scalar>(setup: Setup<'_, T>, most_per_thread: usize, together: usize) -> Self {
        let (matrix, parts): (CsrView<'_, T>, usize) = (setup.matrix, part_count(setup, most_per_thread));
        if setup.info.setting(&PARTS).is_some() {
            return Self::of_parts(Partition::MergePath.boundaries(matrix, parts));
        }
        let steps: usize = matrix.rows() + matrix.nnz();
        let counts = CELL_SIZES.map(|(most, size)| most.min(work(setup) / size));
        // A power of two, so that the usual numbers of threads get equal shares.
        let count: usize = counts.into_iter().fold(0, usize::max).min(steps / LEAST_CELL).next_power_of_two();
        let mut cells: Vec<Boundary> = Partition::MergePath.boundaries(matrix, count);
        for cell in &mut cells[1..count] {
            let row: usize = cell.row / together * together;
            if cell.row - row + cell.entry - matrix.row_start(row) <= steps / count / 2 {
                (cell.row, cell.entry) = (row, matrix.row_start(row));
            } else if matrix.row(cell.row).0.len() <= steps / count {
                cell.entry = matrix.row_start(cell.row);
            } else {
                // Each piece of a cut row is then whole registers, aligned as the row is.
                cell.entry -= (cell.entry - matrix.row_start(cell.row)) % SLICE;
            }
        }
        let cuts = (1..count).filter(|&cell| cells[cell].entry > matrix.row_start(cells[cell].row));
        let mut firsts: Vec<usize> = (0..=parts).map(|part| count * part / parts).chain(cuts).collect();
        firsts.sort_unstable();
        firsts.dedup();
        Self { cells, firsts }
    }

    /// With one cell in each part.
    pub(super) fn of_parts(boundaries: Vec<Boundary>) -> Self {
        Self { firsts: (0..boundaries.len()).collect(), cells: boundaries }
    }

    /// For each part, the boundaries of its cells, from its start to its end.
    pub(super) fn parts(&self) -> impl Iterator<Item = &[Boundary]> {
        self.firsts.windows(2).map(|pair| &self.cells[pair[0]..=pair[1]])
    }
}
