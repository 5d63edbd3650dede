//! What a plan computes, as far as plans and choosers need to know.

use std::fmt::Debug;

use crate::{DenseShape, Error, Result};

/// The statement of `Y = alpha f(A) X + beta Y` for some `f`, apart from the matrix and the operands' contents.
/// [`product::Problem`](crate::product::Problem) is one.
pub trait Operation: Copy + Debug + Send + Sync + 'static {
    /// The shapes of X and Y, without gaps, for a `rows` x `cols` matrix, or why there are none.
    fn operand_shapes(&self, rows: usize, cols: usize) -> Result<(DenseShape, DenseShape)>;

    /// If this is stated on the transpose of A: the same, stated on a copy of that transpose.
    fn on_transposed_copy(&self) -> Option<Self>;

    /// Checks that X and Y suit a `rows` x `cols` matrix. Any stride does.
    #[doc(hidden)]
    fn check_operands(&self, rows: usize, cols: usize, x: DenseShape, y: DenseShape) -> Result<()> {
        let (x_wanted, y_wanted) = self.operand_shapes(rows, cols)?;
        for (name, given, wanted) in [("X", x, x_wanted), ("Y", y, y_wanted)] {
            let size = |shape: DenseShape| format!("{} x {}", shape.rows(), shape.cols());
            if (given.rows(), given.cols()) != (wanted.rows(), wanted.cols()) {
                let hint: &str =
                    if given.rows() == wanted.rows() { "; the plan's problem sets the columns" } else { "" };
                return Err(Error::Shape(format!(
                    "{name} is {}, and must be {}{hint}",
                    size(given),
                    size(wanted)
                )));
            }
            if wanted.cols() > 1 && given.layout() != wanted.layout() {
                let (given, wanted) = (given.layout(), wanted.layout());
                return Err(Error::Shape(format!("{name} is {given:?}, and the plan is for {wanted:?}")));
            }
        }
        Ok(())
    }
}

/// A kernel's answer to new values on the pattern that it was prepared for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refresh {
    /// It has copied them into its own format, and reads no values from a call's matrix.
    Copied,
    /// It reads the values of each call's matrix, so the plan must keep a copy and pass that.
    ReadsMatrix,
    /// It must be prepared anew.
    PrepareAgain,
}

/// Refuses a matrix that no solve can take.
pub(crate) fn require_square(rows: usize, cols: usize) -> Result<()> {
    if rows != cols {
        return Err(Error::Shape(format!("a solve needs a square matrix, and this is {rows} x {cols}")));
    }
    Ok(())
}
