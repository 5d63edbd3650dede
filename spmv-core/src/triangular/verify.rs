//! Holds a solve to a bound on each row's residual, which does not depend on the matrix's condition.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Problem;
use super::reference::operator;
use crate::random::Random;
use crate::{Csr, CsrView, Dense, DenseShape, DenseView, Operation, Result, Scalar};

const SEED: u64 = 11;

/// Seeded right-hand sides for a matrix, and the check of a kernel's solution.
#[derive(Debug)]
pub struct Trial<'a, T: Scalar> {
    pattern: CsrView<'a, T>,
    values: Cow<'a, [T]>,
    problem: Problem,
    alpha: T,
    /// `op(T)`, with its whole diagonal.
    operator: Csr<T>,
    x: Dense<T>,
    y_shape: DenseShape,
    /// Whether nothing can round.
    is_exact: bool,
}

impl<'a, T: Scalar> Trial<'a, T> {
    /// With the matrix's own values, and random right-hand sides.
    pub fn rounded(matrix: CsrView<'a, T>, problem: &Problem, alpha: T) -> Result<Self> {
        Self::new(matrix, matrix.values().into(), problem, alpha)
    }

    /// With values of 1 and -1 on the matrix's pattern, and solutions of the same, so that nothing rounds. It shows a
    /// lost term in a row so long that the bound on rounding would hide it.
    pub fn exact(matrix: CsrView<'a, T>, problem: &Problem) -> Result<Self> {
        let sign = |seed: u64, row: usize, column: usize| Random::at(seed, row, column).integer(1);
        let values: Vec<T> = matrix.map_positions(|row, column| T::from_f64(sign(SEED, row, column)))?;
        let mut trial: Self = Self::new(matrix, values.into(), problem, T::ONE)?;
        let operator: CsrView<'_, T> = trial.operator.view();
        trial.x.fill_with(|row, side| {
            let (columns, values) = operator.row(row);
            let term = |(&column, value): (&u32, &T)| value.to_f64() * sign(SEED + 1, column as usize, side);
            T::from_f64(columns.iter().zip(values).map(term).sum())
        });
        let longest: usize = (0..operator.rows()).map(|row| operator.row(row).0.len()).max().unwrap_or(0);
        trial.is_exact = longest as f64 * T::EPSILON <= 1.0;
        Ok(trial)
    }

    fn new(pattern: CsrView<'a, T>, values: Cow<'a, [T]>, problem: &Problem, alpha: T) -> Result<Self> {
        let (x_shape, y_shape) = problem.operand_shapes(pattern.rows(), pattern.cols())?;
        Ok(Self {
            operator: operator(pattern.with_values(&values)?, problem)?.0,
            x: Dense::from_fn(x_shape, |row, side| T::from_f64(Random::at(SEED + 2, row, side).value()))?,
            pattern,
            values,
            problem: *problem,
            alpha,
            y_shape,
            is_exact: false,
        })
    }

    /// The matrix to prepare a kernel with.
    pub fn matrix(&self) -> CsrView<'_, T> {
        self.pattern.with_values(&self.values).expect("there is one for each entry")
    }

    /// The problem to prepare it for.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The factor to call it with. Beta is 0.
    pub fn alpha(&self) -> T {
        self.alpha
    }

    /// The right-hand sides.
    pub fn x(&self) -> DenseView<'_, T> {
        self.x.view()
    }

    /// A Y full of NaN, which shows an element that is read or left out.
    pub fn initial_y(&self) -> Result<Dense<T>> {
        Dense::filled(self.y_shape, T::from_f64(f64::NAN))
    }

    /// The entries of the triangle, with its whole diagonal.
    pub fn entries(&self) -> usize {
        self.operator.nnz()
    }

    /// Accepts `y` if it solves every row to within rounding, and otherwise describes the first row that it does not.
    pub fn check(&self, y: DenseView<'_, T>) -> Result<(), String> {
        let rows: usize = self.operator.rows();
        self.problem
            .check_operands(rows, rows, self.x.shape(), y.shape())
            .map_err(|error| error.to_string())?;
        let fault = |row: usize| (0..self.problem.k()).find_map(|side| self.fault(y, row, side));
        (0..rows).into_par_iter().with_min_len(1024).find_map_first(fault).map_or(Ok(()), Err)
    }

    fn fault(&self, y: DenseView<'_, T>, row: usize, side: usize) -> Option<String> {
        let (columns, values) = self.operator.view().row(row);
        let wanted: f64 = self.alpha.to_f64() * self.x.view().get(row, side).to_f64();
        let (mut rest, mut magnitude, mut diagonal, mut weight) = (wanted, wanted.abs(), 1.0, 1.0);
        for (&column, value) in columns.iter().zip(values) {
            weight += value.to_f64().abs();
            if column as usize == row {
                diagonal = value.to_f64();
            } else {
                let term: f64 = value.to_f64() * y.get(column as usize, side).to_f64();
                (rest, magnitude) = (rest - term, magnitude + term.abs());
            }
        }
        let (found, terms): (f64, f64) = (y.get(row, side).to_f64(), columns.len() as f64);
        // The reciprocal of a huge diagonal entry is subnormal, and has fewer digits.
        let rounding: f64 = (terms + 8.0) * T::EPSILON * magnitude;
        let bound: f64 = if self.is_exact { 0.0 } else { rounding + (terms + weight) * T::MIN_POSITIVE };
        let has_finite_inputs = || {
            let needed = columns.iter().map(|&column| y.get(column as usize, side));
            needed.chain(values.iter().copied()).all(|number| number.to_f64().is_finite())
        };
        let is_right: bool = match found.is_finite() {
            _ if diagonal.is_infinite() => found == 0.0 || found.is_nan() && !magnitude.is_finite(),
            true => {
                (rest - diagonal * found).abs() <= bound && rest.is_finite()
                    || magnitude > T::MAX && has_finite_inputs()
            }
            // A non-finite input spreads, and an unstable triangle overflows.
            false => (magnitude + diagonal).is_nan() || 2.0 * magnitude / diagonal.abs().min(1.0) >= T::MAX,
        };
        (!is_right).then(|| {
            format!("Y[{row}, {side}] is {found:e}, where the rows that it needs give {:e}", rest / diagonal)
        })
    }
}
