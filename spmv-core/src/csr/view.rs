//! The borrowed CSR and its validation.

use std::ops::Range;

use super::{Csr, invalid};
use crate::format::{Pattern, RowOffsets};
use crate::memory::{tabulate, within_limit};
use crate::{Error, Result, Scalar};

/// A borrowed matrix in compressed sparse rows.
///
/// `offsets` has one element more than there are rows, and never decreases. It need not start at 0:
/// `columns` and `values` hold exactly the view's entries, so row `r` is their range
/// `offsets[r] - offsets[0]..offsets[r + 1] - offsets[0]`. Within a row, columns strictly increase.
#[derive(Clone, Copy, Debug)]
pub struct CsrView<'a, T> {
    pub(super) cols: usize,
    pub(super) offsets: &'a [u32],
    pub(super) columns: &'a [u32],
    pub(super) values: &'a [T],
}

impl<'a, T: Scalar> CsrView<'a, T> {
    /// Checks the arrays against the format. The error names the first row at fault.
    pub fn new(
        rows: usize,
        cols: usize,
        offsets: &'a [u32],
        columns: &'a [u32],
        values: &'a [T],
    ) -> Result<Self> {
        within_limit(rows as u128, "rows")?;
        within_limit(cols as u128, "columns")?;
        if offsets.len() != rows + 1 {
            return invalid(format!("{rows} rows need {} offsets, not {}", rows + 1, offsets.len()));
        }
        if let Some(row) = offsets.windows(2).position(|pair| pair[0] > pair[1]) {
            return invalid(format!("row {row} ends before it starts"));
        }
        within_limit(offsets[rows].into(), "entries")?;
        let nnz = (offsets[rows] - offsets[0]) as usize;
        if columns.len() != nnz || values.len() != nnz {
            let (columns, values) = (columns.len(), values.len());
            return invalid(format!(
                "the offsets span {nnz} entries, but there are {columns} columns and {values} values"
            ));
        }
        let view = Self { cols, offsets, columns, values };
        (0..rows).try_for_each(|row| view.check_row(row))?;
        Ok(view)
    }

    /// The view of arrays that are known to be valid.
    ///
    /// # Safety
    /// They would pass [`new`](Self::new).
    #[doc(hidden)]
    pub unsafe fn new_unchecked(
        cols: usize,
        offsets: &'a [u32],
        columns: &'a [u32],
        values: &'a [T],
    ) -> Self {
        Self { cols, offsets, columns, values }
    }

    fn check_row(&self, row: usize) -> Result<()> {
        let (columns, _) = self.row(row);
        if let Some(&[first, second]) = columns.windows(2).find(|pair| pair[0] >= pair[1]) {
            return invalid(format!(
                "row {row} has column {second} after {first}; columns must strictly increase"
            ));
        }
        match columns.last() {
            Some(&last) if last as usize >= self.cols => {
                invalid(format!("row {row} has column {last}, but there are {} columns", self.cols))
            }
            _ => Ok(()),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of stored entries, explicit zeros included.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// The memory of a copy of its entries and of an offset for each row.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.offsets[1..]) + size_of_val(self.columns) + size_of_val(self.values)
    }

    /// The row offsets, which need not start at 0.
    pub fn offsets(&self) -> &'a [u32] {
        self.offsets
    }

    /// The column of each entry.
    pub fn columns(&self) -> &'a [u32] {
        self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// Where `row` starts in [`columns`](Self::columns) and [`values`](Self::values).
    ///
    /// # Panics
    /// If `row` exceeds the number of rows.
    #[inline]
    pub fn row_start(&self, row: usize) -> usize {
        (self.offsets[row] - self.offsets[0]) as usize
    }

    /// The columns and values of one row.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row(&self, row: usize) -> (&'a [u32], &'a [T]) {
        let entries = self.row_start(row)..self.row_start(row + 1);
        (&self.columns[entries.clone()], &self.values[entries])
    }

    /// Every entry as (row, column, value), in storage order.
    pub fn entries(self) -> impl Iterator<Item = (usize, usize, T)> + 'a {
        (0..self.rows()).flat_map(move |row| {
            let (columns, values) = self.row(row);
            columns.iter().zip(values).map(move |(&column, &value)| (row, column as usize, value))
        })
    }

    /// A range of rows as a matrix of its own, without copying.
    pub fn row_range(&self, rows: Range<usize>) -> Result<Self> {
        if rows.start > rows.end || rows.end > self.rows() {
            return Err(Error::Shape(format!("rows {rows:?} of a matrix with {} rows", self.rows())));
        }
        let entries = self.row_start(rows.start)..self.row_start(rows.end);
        Ok(Self {
            cols: self.cols,
            offsets: &self.offsets[rows.start..=rows.end],
            columns: &self.columns[entries.clone()],
            values: &self.values[entries],
        })
    }

    /// The same pattern with other values.
    pub fn with_values(&self, values: &'a [T]) -> Result<Self> {
        if values.len() != self.nnz() {
            return Err(Error::Shape(format!("{} values for {} entries", values.len(), self.nnz())));
        }
        Ok(Self { values, ..*self })
    }

    /// A copy that owns its arrays, with offsets from 0.
    pub fn to_csr(&self) -> Result<Csr<T>> {
        Ok(Csr {
            cols: self.cols,
            offsets: tabulate(self.offsets.len(), |row| self.row_start(row) as u32)?,
            columns: tabulate(self.nnz(), |entry| self.columns[entry])?,
            values: tabulate(self.nnz(), |entry| self.values[entry])?,
        })
    }

    /// Calls `value(row, column)` for each entry, in parallel, and returns the results in storage order.
    pub(crate) fn map_positions(&self, value: impl Fn(usize, usize) -> T + Sync) -> Result<Vec<T>> {
        RowOffsets(self.offsets).map_entries(|row, entry| value(row, self.columns[entry] as usize))
    }
}

impl<'a, T: Scalar> From<&'a Csr<T>> for CsrView<'a, T> {
    fn from(matrix: &'a Csr<T>) -> Self {
        matrix.view()
    }
}

impl<'a, T: Scalar> From<CsrView<'a, T>> for Pattern<'a> {
    fn from(matrix: CsrView<'a, T>) -> Self {
        Self { offsets: RowOffsets(matrix.offsets()), columns: matrix.columns(), cols: matrix.cols() }
    }
}
