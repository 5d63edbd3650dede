//! Judges a solution with no help from the solver.

use rayon::prelude::*;

use crate::memory::tabulate;
use crate::random::Random;
use crate::{CsrView, Result, Scalar};

const SEED: u64 = 17;

/// The seeded b that the benchmarks solve for.
pub fn random_right_side<T: Scalar>(rows: usize) -> Result<Vec<T>> {
    tabulate(rows, |row| T::from_f64(Random::new(SEED, row as u64).value()))
}

/// `|b - A x| / |b|` in `f64`, and by how much rounding in `T` can change a solver's own figure for it.
///
/// # Panics
/// If a vector is shorter than the matrix needs.
pub fn relative_residual<T: Scalar>(matrix: CsrView<'_, T>, b: &[T], x: &[T]) -> (f64, f64) {
    let of_row = |row: usize| {
        let (columns, values) = matrix.row(row);
        let wanted: f64 = b[row].to_f64();
        let terms =
            columns.iter().zip(values).map(|(&column, value)| value.to_f64() * x[column as usize].to_f64());
        let (rest, size) =
            terms.fold((wanted, wanted.abs()), |(rest, size), term| (rest - term, size + term.abs()));
        [rest, (columns.len() as f64 + 2.0).sqrt() * T::EPSILON * size, wanted].map(|length| length * length)
    };
    let add = |left: [f64; 3], right: [f64; 3]| [0, 1, 2].map(|place| left[place] + right[place]);
    let [rest, rounding, wanted] = (0..matrix.rows()).into_par_iter().map(of_row).reduce(|| [0.0; 3], add);
    ((rest / wanted).sqrt(), (rounding / wanted).sqrt())
}
