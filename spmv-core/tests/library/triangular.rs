//! The triangular solve's reference, and the errors that its check must catch.

use spmv_core::generate::{Generator, Values};
use spmv_core::triangular::{Problem, Trial, Triangle, reference};
use spmv_core::{Csr, Dense, Scalar};

fn solved<T: Scalar>(trial: &Trial<'_, T>) -> Dense<T> {
    let mut y = trial.initial_y().unwrap();
    reference(trial.matrix(), trial.problem(), trial.x(), &mut y).unwrap();
    assert_eq!(trial.check(y.view()), Ok(()));
    y
}

#[test]
fn the_reference_reads_only_its_own_triangle() {
    let matrix = Csr::from_triplets(2, 2, [(0, 0, 2.0), (0, 1, 3.0), (1, 0, 1.0), (1, 1, 4.0)]).unwrap();
    let (lower, upper) = (Problem::new(Triangle::Lower), Problem::new(Triangle::Upper));
    for (problem, expected) in [
        (lower, [4.0, 1.0]),
        (upper, [1.0, 2.0]),
        (lower.with_transpose(true), [3.0, 2.0]),
        (upper.with_transpose(true), [4.0, -1.0]),
        (upper.with_unit_diagonal(true), [-16.0, 8.0]),
    ] {
        let mut y = [0.0; 2];
        reference(matrix.view(), &problem, &[8.0, 8.0], &mut y).unwrap();
        assert_eq!(y, expected, "{problem:?}");
    }
}

#[test]
fn a_planted_error_fails_the_check() {
    let matrix = Values::Spd.apply("grid2d:9".parse::<Generator>().unwrap().generate().unwrap()).unwrap();
    let trial = Trial::rounded(matrix.view(), &Problem::new(Triangle::Lower), 1.0).unwrap();
    for factor in [1.0 + 1e-12, 0.0, f64::NAN, f64::INFINITY] {
        let mut y = solved(&trial);
        y.as_mut_slice()[40] *= factor;
        assert!(trial.check(y.view()).unwrap_err().starts_with("Y[40, 0] is"), "{factor}");
    }
}

#[test]
fn the_exact_trial_shows_one_term_of_a_long_row() {
    let rows = 100_000;
    let matrix = Csr::from_triplets(rows, rows, (0..rows).map(|column| (rows - 1, column, 1.0f32))).unwrap();
    let trial = Trial::exact(matrix.view(), &Problem::new(Triangle::Lower).with_unit_diagonal(true)).unwrap();
    let mut y = solved(&trial);
    y.as_mut_slice()[rows - 1] += 1.0;
    assert!(trial.check(y.view()).is_err());
}

#[test]
fn a_triangle_that_overflows_passes_only_if_it_spreads() {
    let below = (1..40).map(|row| (row, row - 1, 1e30));
    let matrix = Csr::from_triplets(40, 40, below).unwrap();
    let trial =
        Trial::rounded(matrix.view(), &Problem::new(Triangle::Lower).with_unit_diagonal(true), 1.0f64)
            .unwrap();
    let mut y = solved(&trial);
    assert!(y.as_slice()[39].is_infinite());
    y.as_mut_slice()[39] = 1.0;
    assert!(trial.check(y.view()).is_err());
}
