//! Ways to divide a matrix among workers.

use crate::{CsrView, Scalar};

/// A point between two parts: all rows before `row` and all entries before `entry` lie behind it.
/// If `entry` is past the start of `row`, it cuts that row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Boundary {
    /// The first unfinished row.
    pub row: usize,
    /// The first unused entry, as an index into the view's columns and values.
    pub entry: usize,
}

/// What the parts get equal shares of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Partition {
    /// Rows. No row is cut.
    Rows,
    /// Entries.
    Entries,
    /// Rows plus entries: the merge path of Merrill and Garland (SC16).
    MergePath,
}

impl Partition {
    /// The `parts + 1` boundaries of `parts` parts (at least one), from the matrix's start to its end.
    pub fn boundaries<T: Scalar>(self, matrix: CsrView<'_, T>, parts: usize) -> Vec<Boundary> {
        let (rows, nnz, parts) = (matrix.rows(), matrix.nnz(), parts.max(1));
        let inner = |part: usize| {
            let share = |total: usize| (total as u128 * part as u128 / parts as u128) as usize;
            match self {
                Self::Rows => Boundary { row: share(rows), entry: matrix.row_start(share(rows)) },
                Self::Entries => {
                    let entry = share(nnz);
                    Boundary { row: first_row(rows, |row| matrix.row_start(row + 1) > entry), entry }
                }
                Self::MergePath => {
                    let steps = share(rows + nnz);
                    let row = first_row(rows, |row| matrix.row_start(row + 1) + row >= steps);
                    Boundary { row, entry: steps - row }
                }
            }
        };
        // The ends are fixed, so that empty rows at either end belong to a part.
        let (start, end) = (Boundary { row: 0, entry: 0 }, Boundary { row: rows, entry: nnz });
        [start].into_iter().chain((1..parts).map(inner)).chain([end]).collect()
    }
}

/// The first row for which `reached` holds, or `rows`. Once it holds, it must hold for all later rows.
fn first_row(rows: usize, reached: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, rows);
    while low < high {
        let middle = low.midpoint(high);
        if reached(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
