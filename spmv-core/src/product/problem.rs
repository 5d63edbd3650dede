//! What a plan is prepared for.

use crate::memory::within_limit;
use crate::{DenseShape, Error, Layout, Operation, Result, Unsupported};

/// The product that a plan will compute, apart from the matrix and the operands' contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Problem {
    k: usize,
    transposed: bool,
    x_layout: Layout,
    y_layout: Layout,
    expected_calls: usize,
}

impl Problem {
    /// `A X` for `k` row-major columns, expected to run 1,000 times. `k = 1` is SpMV.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            transposed: false,
            x_layout: Layout::RowMajor,
            y_layout: Layout::RowMajor,
            expected_calls: 1000,
        }
    }

    /// Chooses whether the product is with the transpose of A.
    pub fn with_transpose(self, transposed: bool) -> Self {
        Self { transposed, ..self }
    }

    /// Sets the layouts of X and Y. A single column has no layout to speak of, and stays row-major.
    pub fn with_layouts(self, x_layout: Layout, y_layout: Layout) -> Self {
        if self.k == 1 { self } else { Self { x_layout, y_layout, ..self } }
    }

    /// Says how often the plan will be applied, and so how much set-up is worth.
    pub fn with_expected_calls(self, expected_calls: usize) -> Self {
        Self { expected_calls, ..self }
    }

    /// The number of columns of X and Y.
    pub fn k(&self) -> usize {
        self.k
    }

    /// Whether the product is with the transpose of A.
    pub fn is_transposed(&self) -> bool {
        self.transposed
    }

    /// The layout of X.
    pub fn x_layout(&self) -> Layout {
        self.x_layout
    }

    /// The layout of Y.
    pub fn y_layout(&self) -> Layout {
        self.y_layout
    }

    /// How often the plan will be applied.
    pub fn expected_calls(&self) -> usize {
        self.expected_calls
    }

    /// Declines anything but `A x`, for a kernel that has nothing else.
    pub fn require_spmv(&self) -> Result<(), Unsupported> {
        match (self.k, self.transposed) {
            (1, false) => Ok(()),
            (1, true) => Err(Unsupported::Transpose),
            (k, _) => Err(Unsupported::Columns(k)),
        }
    }

    /// The shapes of X and Y, without gaps, for a `rows` x `cols` matrix. Fails if k is out of range.
    pub fn operand_shapes(&self, rows: usize, cols: usize) -> Result<(DenseShape, DenseShape)> {
        if within_limit(self.k as u128, "dense columns")? == 0 {
            return Err(Error::Shape("X and Y need at least one column".into()));
        }
        let (x_rows, y_rows) = if self.transposed { (rows, cols) } else { (cols, rows) };
        Ok((DenseShape::new(x_rows, self.k, self.x_layout), DenseShape::new(y_rows, self.k, self.y_layout)))
    }
}

impl Operation for Problem {
    fn operand_shapes(&self, rows: usize, cols: usize) -> Result<(DenseShape, DenseShape)> {
        Self::operand_shapes(self, rows, cols)
    }

    fn on_transposed_copy(&self) -> Option<Self> {
        self.transposed.then(|| self.with_transpose(false))
    }
}
