//! Plain substitution, in `f64`.

use super::{Problem, TriangleView};
use crate::{Csr, CsrView, DenseView, DenseViewMut, Operation, Result, Scalar};

/// Computes `Y = inv(op(T)) X` on one thread, in `f64` whatever the elements are.
pub fn reference<'x, 'y, T: Scalar>(
    matrix: CsrView<'_, T>,
    problem: &Problem,
    x: impl Into<DenseView<'x, T>>,
    y: impl Into<DenseViewMut<'y, T>>,
) -> Result<()> {
    let (x, mut y): (DenseView<'_, T>, DenseViewMut<'_, T>) = (x.into(), y.into());
    let (rows, shape) = (matrix.rows(), y.shape());
    problem.check_operands(rows, matrix.cols(), x.shape(), shape)?;
    let (operator, is_upper): (Csr<T>, bool) = operator(matrix, problem)?;
    let mut solution: Vec<f64> = vec![0.0; rows];
    for side in 0..problem.k() {
        for step in 0..rows {
            let row: usize = if is_upper { rows - 1 - step } else { step };
            let (columns, values) = operator.view().row(row);
            let (mut rest, mut diagonal): (f64, f64) = (x.get(row, side).to_f64(), 1.0);
            for (&column, value) in columns.iter().zip(values) {
                match column as usize == row {
                    true => diagonal = value.to_f64(),
                    false => rest -= value.to_f64() * solution[column as usize],
                }
            }
            solution[row] = rest / diagonal;
            y.as_mut_slice()[shape.offset(row, side)] = T::from_f64(solution[row]);
        }
    }
    Ok(())
}

/// `op(T)` with its whole diagonal stored, and whether that is an upper triangle.
pub(super) fn operator<T: Scalar>(matrix: CsrView<'_, T>, problem: &Problem) -> Result<(Csr<T>, bool)> {
    problem.operand_shapes(matrix.rows(), matrix.cols())?;
    let triangle: TriangleView<'_, T> = TriangleView::new(matrix, problem);
    triangle.check_diagonal()?;
    let stored: Csr<T> = triangle.to_csr()?;
    let operator: Csr<T> = if problem.is_transposed() { stored.view().transpose()? } else { stored };
    Ok((operator, triangle.is_upper != problem.is_transposed()))
}
