//! The serial reference: plain loops, with about twice the precision of `f64`.

use super::Problem;
use crate::{CsrView, DenseView, DenseViewMut, Operation, Result, Scalar};

/// Computes `Y = alpha op(A) X + beta Y` slowly and accurately, on one thread.
pub fn reference<'x, 'y, T: Scalar>(
    matrix: CsrView<'_, T>,
    problem: &Problem,
    alpha: T,
    x: impl Into<DenseView<'x, T>>,
    beta: T,
    y: impl Into<DenseViewMut<'y, T>>,
) -> Result<()> {
    let (x, mut y) = (x.into(), y.into());
    let shape = y.shape();
    problem.check_operands(matrix.rows(), matrix.cols(), x.shape(), shape)?;
    let transpose = problem.is_transposed().then(|| matrix.transpose()).transpose()?;
    let operator = transpose.as_ref().map_or(matrix, |transpose| transpose.view());

    for row in 0..operator.rows() {
        for (column, sum) in row_sums(operator, row, x) {
            let element = &mut y.as_mut_slice()[shape.offset(row, column)];
            let kept = if beta == T::ZERO { 0.0 } else { beta.to_f64() * element.to_f64() };
            *element = T::from_f64(alpha.to_f64() * sum.value + kept);
        }
    }
    Ok(())
}

/// One element of `A X`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    pub(super) value: f64,
    /// The sum of the terms' absolute values, which scales any kernel's rounding error.
    pub(super) magnitude: f64,
}

impl Sum {
    pub(super) const ZERO: Self = Self { value: 0.0, magnitude: 0.0 };
}

/// One element of `A X` with each value multiplied by `scale`, for a sum that would overflow without.
pub(super) fn scaled_sum<T: Scalar>(
    matrix: CsrView<'_, T>,
    row: usize,
    x: DenseView<'_, T>,
    column: usize,
    scale: f64,
) -> Sum {
    let (columns, values) = matrix.row(row);
    let (mut sum, mut error): (Sum, f64) = (Sum::ZERO, 0.0);
    for (&x_row, &value) in columns.iter().zip(values) {
        let (term, term_error) =
            product_and_error(value.to_f64() * scale, x.get(x_row as usize, column).to_f64());
        let (value, sum_error) = sum_and_error(sum.value, term);
        sum = Sum { value, magnitude: sum.magnitude + term.abs() };
        error += term_error + sum_error;
    }
    Sum { value: sum.value + error, ..sum }
}

/// Columns summed in one pass over a row, so that the compiler can vectorise across them.
const PANEL: usize = 32;

/// One row of `A X`, as (column, sum).
pub(super) fn row_sums<T: Scalar>(
    matrix: CsrView<'_, T>,
    row: usize,
    x: DenseView<'_, T>,
) -> impl Iterator<Item = (usize, Sum)> {
    let (columns, values) = matrix.row(row);
    let k = x.shape().cols();
    (0..k).step_by(PANEL).flat_map(move |first| {
        let width = PANEL.min(k - first);
        let [mut sums, mut errors, mut magnitudes, mut factors] = [[0.0; PANEL]; 4];
        for (&column, &value) in columns.iter().zip(values) {
            let x_row = x.as_slice()[x.shape().offset(column as usize, first)..].iter();
            factors[..width].iter_mut().zip(x_row.step_by(x.shape().column_step())).for_each(
                |(factor, element)| {
                    *factor = element.to_f64();
                },
            );
            for lane in 0..width {
                let (term, term_error) = product_and_error(value.to_f64(), factors[lane]);
                let (sum, sum_error) = sum_and_error(sums[lane], term);
                sums[lane] = sum;
                errors[lane] += term_error + sum_error;
                magnitudes[lane] += term.abs();
            }
        }
        (0..width).map(move |lane| {
            let correction = if errors[lane].is_finite() { errors[lane] } else { 0.0 };
            (first + lane, Sum { value: sums[lane] + correction, magnitude: magnitudes[lane] })
        })
    })
}

/// The rounded sum and what rounding lost (Knuth's two-sum).
#[inline]
fn sum_and_error(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// The rounded product and what rounding lost (after Dekker; masking splits without overflow).
#[inline]
fn product_and_error(a: f64, b: f64) -> (f64, f64) {
    let split = |value: f64| {
        let high = f64::from_bits(value.to_bits() & (u64::MAX << 27));
        (high, value - high)
    };
    let ((a_high, a_low), (b_high, b_low), product) = (split(a), split(b), a * b);
    (product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
}
