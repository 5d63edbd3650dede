//! What a triangular plan is prepared for.

use crate::operation::require_square;
use crate::{DenseShape, Layout, Operation, Result, product};

/// One side of a square matrix, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The entries whose column is at most their row.
    Lower,
    /// The entries whose column is at least their row.
    Upper,
}

/// The solve that a plan will compute, apart from the matrix and the operands' contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Problem {
    triangle: Triangle,
    has_unit_diagonal: bool,
    operands: product::Problem,
}

impl Problem {
    /// A solve with that triangle and its stored diagonal, for one right-hand side, expected to run 1,000 times.
    pub fn new(triangle: Triangle) -> Self {
        Self { triangle, has_unit_diagonal: false, operands: product::Problem::new(1) }
    }

    /// Chooses whether the diagonal counts as ones, whatever is stored there.
    pub fn with_unit_diagonal(self, has_unit_diagonal: bool) -> Self {
        Self { has_unit_diagonal, ..self }
    }

    /// Chooses whether the solve is with the transpose of the triangle.
    pub fn with_transpose(self, transposed: bool) -> Self {
        Self { operands: self.operands.with_transpose(transposed), ..self }
    }

    /// Sets the number of right-hand sides, and the layouts of X and Y.
    pub fn with_columns(self, k: usize, x_layout: Layout, y_layout: Layout) -> Self {
        let operands: product::Problem = product::Problem::new(k).with_layouts(x_layout, y_layout);
        Self { operands, ..self }
            .with_transpose(self.is_transposed())
            .with_expected_calls(self.expected_calls())
    }

    /// Says how often the plan will be applied, and so how much analysis is worth.
    pub fn with_expected_calls(self, expected_calls: usize) -> Self {
        Self { operands: self.operands.with_expected_calls(expected_calls), ..self }
    }

    /// The triangle of the matrix as it is stored.
    pub fn triangle(&self) -> Triangle {
        self.triangle
    }

    /// Whether the diagonal counts as ones.
    pub fn has_unit_diagonal(&self) -> bool {
        self.has_unit_diagonal
    }

    /// Whether the solve is with the transpose of the triangle.
    pub fn is_transposed(&self) -> bool {
        self.operands.is_transposed()
    }

    /// The number of right-hand sides.
    pub fn k(&self) -> usize {
        self.operands.k()
    }

    /// The layouts of X and Y.
    pub fn layouts(&self) -> (Layout, Layout) {
        (self.operands.x_layout(), self.operands.y_layout())
    }

    /// How often the plan will be applied.
    pub fn expected_calls(&self) -> usize {
        self.operands.expected_calls()
    }
}

impl Operation for Problem {
    fn operand_shapes(&self, rows: usize, cols: usize) -> Result<(DenseShape, DenseShape)> {
        require_square(rows, cols)?;
        self.operands.operand_shapes(rows, cols)
    }

    fn on_transposed_copy(&self) -> Option<Self> {
        let triangle: Triangle =
            if self.triangle == Triangle::Lower { Triangle::Upper } else { Triangle::Lower };
        self.is_transposed().then(|| Self { triangle, ..self.with_transpose(false) })
    }
}
