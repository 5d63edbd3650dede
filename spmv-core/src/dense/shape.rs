//! Where the elements of a dense matrix lie, on the host or on a device.

use crate::memory::within_limit;
use crate::{Error, Result};

/// Which elements are adjacent in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Those of a row.
    RowMajor,
    /// Those of a column.
    ColumnMajor,
}

impl Layout {
    /// Turns (row, column) into (major, minor), and back.
    #[inline]
    pub(super) fn orient(self, first: usize, second: usize) -> (usize, usize) {
        match self {
            Self::RowMajor => (first, second),
            Self::ColumnMajor => (second, first),
        }
    }
}

/// The size, layout and stride of a dense matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseShape {
    rows: usize,
    cols: usize,
    layout: Layout,
    stride: usize,
}

impl DenseShape {
    /// A shape without gaps.
    pub fn new(rows: usize, cols: usize, layout: Layout) -> Self {
        Self { rows, cols, layout, stride: layout.orient(rows, cols).1.max(1) }
    }

    /// One contiguous column.
    pub fn vector(len: usize) -> Self {
        Self::new(len, 1, Layout::RowMajor)
    }

    /// Sets the distance, in elements, between the starts of rows (row-major) or columns (column-major).
    pub fn with_stride(self, stride: usize) -> Result<Self> {
        let least = Self::new(self.rows, self.cols, self.layout).stride;
        if stride < least {
            return Err(Error::Shape(format!("a stride of {stride} where at least {least} is needed")));
        }
        Ok(Self { stride: within_limit(stride as u128, "elements in a stride")?, ..self })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The layout.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The distance between the starts of rows (row-major) or columns (column-major).
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The distance from an element to the one below it.
    #[inline]
    pub fn row_step(&self) -> usize {
        self.layout.orient(self.stride, 1).0
    }

    /// The distance from an element to the one on its right.
    #[inline]
    pub fn column_step(&self) -> usize {
        self.layout.orient(self.stride, 1).1
    }

    /// The position of an element in the storage.
    #[inline]
    pub fn offset(&self, row: usize, column: usize) -> usize {
        row * self.row_step() + column * self.column_step()
    }

    /// How many elements the storage needs, from the first to the last; `usize::MAX` if that overflows.
    pub fn span(&self) -> usize {
        match self.layout.orient(self.rows, self.cols) {
            (0, _) | (_, 0) => 0,
            (lines, line_length) => (lines - 1).saturating_mul(self.stride).saturating_add(line_length),
        }
    }

    /// Checks that storage of `len` elements can hold this shape.
    #[doc(hidden)]
    pub fn check_storage(&self, len: usize) -> Result<()> {
        let (rows, cols, stride, span) = (self.rows, self.cols, self.stride, self.span());
        if len < span {
            return Err(Error::Shape(format!(
                "{rows} x {cols} with stride {stride} needs {span} elements, not {len}"
            )));
        }
        Ok(())
    }
}
