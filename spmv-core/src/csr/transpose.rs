//! Transposition and symmetry.

use super::{Csr, CsrView};
use crate::memory::tabulate;
use crate::{Result, Scalar};

impl<T: Scalar> CsrView<'_, T> {
    /// The transpose, as a new matrix.
    pub fn transpose(&self) -> Result<Csr<T>> {
        let mut offsets = tabulate(self.cols + 1, |_| 0u32)?;
        for &column in self.columns {
            offsets[column as usize + 1] += 1;
        }
        for column in 0..self.cols {
            offsets[column + 1] += offsets[column];
        }
        let mut next = tabulate(self.cols, |column| offsets[column])?;
        let mut columns = tabulate(self.nnz(), |_| 0)?;
        let mut values = tabulate(self.nnz(), |_| T::ZERO)?;
        for (row, column, value) in self.entries() {
            let slot = next[column] as usize;
            (columns[slot], values[slot]) = (row as u32, value);
            next[column] += 1;
        }
        Ok(Csr { cols: self.rows(), offsets, columns, values })
    }

    /// Whether every stored entry has an equal one stored across the diagonal.
    pub fn is_symmetric(&self) -> bool {
        let is_mirrored = |(row, column, value): (usize, usize, T)| {
            let (columns, values) = self.row(column);
            row == column || columns.binary_search(&(row as u32)).is_ok_and(|entry| values[entry] == value)
        };
        self.rows() == self.cols && self.entries().all(is_mirrored)
    }
}
