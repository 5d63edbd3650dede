//! The reference is right, and the verifier catches what it should.

use spmv_core::generate::Generator;
use spmv_core::product::{Mismatch, Problem, Trial, reference};
use spmv_core::{Csr, CsrView, Dense, Layout, Scalar};

fn generate<T: Scalar>(text: &str) -> Csr<T> {
    text.parse::<Generator>().unwrap().generate().unwrap().cast().unwrap()
}

fn product<T: Scalar>(trial: &Trial<'_, T>, matrix: CsrView<'_, T>) -> Dense<T> {
    let mut y = trial.initial_y().unwrap();
    reference(matrix, trial.problem(), trial.alpha(), trial.x(), trial.beta(), &mut y).unwrap();
    y
}

fn both_trials<'a, T: Scalar>(matrix: &'a Csr<T>, problem: &Problem, beta: T) -> [Trial<'a, T>; 2] {
    [Trial::rounded, Trial::exact].map(|make| make(matrix.view(), problem, T::ONE, beta).unwrap())
}

fn position(outcome: Result<(), Mismatch>) -> (usize, usize) {
    outcome.map_err(|mismatch| (mismatch.row, mismatch.column)).unwrap_err()
}

#[test]
fn the_reference_computes_scaled_and_transposed_products() {
    let a = Csr::from_triplets(2, 3, [(0, 0, 1.0), (0, 2, 2.0), (1, 1, 3.0)]).unwrap();
    let mut y = vec![10.0, 20.0];
    reference(a.view(), &Problem::new(1), 2.0, &vec![1.0, 2.0, 3.0], 0.5, &mut y).unwrap();
    assert_eq!(y, [19.0, 22.0]);
    let mut y = vec![f64::NAN; 3];
    reference(a.view(), &Problem::new(1).with_transpose(true), 1.0, &vec![1.0, 2.0], 0.0, &mut y).unwrap();
    assert_eq!(y, [1.0, 6.0, 2.0]);
    assert!(reference(a.view(), &Problem::new(1), 1.0, &vec![1.0, 2.0], 0.0, &mut y).is_err());
    assert!(Problem::new(0).operand_shapes(2, 3).is_err());
}

#[test]
fn the_reference_keeps_what_f64_would_round_away() {
    let step = 2f64.powi(-40);
    let a = Csr::from_triplets(
        2,
        4,
        [(0, 0, 1e17), (0, 1, 1.0), (0, 2, -1e17), (1, 0, -1.0), (1, 3, 1.0 + step)],
    )
    .unwrap();
    let mut y = vec![0.0; 2];
    reference(a.view(), &Problem::new(1), 1.0, &vec![1.0, 1.0, 1.0, 1.0 - step], 0.0, &mut y).unwrap();
    assert_eq!(y, [1.0, -step * step]);
}

#[test]
fn a_wrong_column_is_caught() {
    let matrix = generate::<f32>("grid2d:20");
    for trial in both_trials(&matrix, &Problem::new(1), 0.0) {
        assert_eq!(trial.check(product(&trial, trial.matrix()).view()), Ok(()));
        let moved = trial
            .matrix()
            .entries()
            .map(|(row, column, value)| (row, if (row, column) == (50, 70) { 71 } else { column }, value));
        let faulty = Csr::from_triplets(400, 400, moved).unwrap();
        assert_eq!(position(trial.check(product(&trial, faulty.view()).view())), (50, 0));
    }
}

#[test]
fn an_unwritten_row_is_caught_even_if_it_is_empty() {
    let matrix = Csr::from_triplets(3, 3, [(1, 1, 5.0)]).unwrap();
    for (trial, row) in
        [0.0, 2.0].into_iter().flat_map(|beta| both_trials(&matrix, &Problem::new(1), beta)).zip([0, 2, 1, 2])
    {
        let mut y = product(&trial, trial.matrix());
        y.as_mut_slice()[row] = trial.initial_y().unwrap().as_slice()[row];
        assert_eq!(position(trial.check(y.view())), (row, 0));
    }
}

#[test]
fn a_wrong_last_column_is_caught() {
    let matrix = generate::<f64>("random:30:4");
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        for trial in both_trials(&matrix, &Problem::new(37).with_layouts(layout, layout), 0.0) {
            let mut y = product(&trial, trial.matrix());
            assert_eq!(trial.check(y.view()), Ok(()));
            *y.as_mut_slice().last_mut().unwrap() += 1e-10;
            assert_eq!(position(trial.check(y.view())), (29, 36));
        }
    }
}

#[test]
fn only_the_exact_trial_sees_one_lost_term_in_a_long_f32_row() {
    let matrix = generate::<f32>("dense:1x1000000");
    let verdicts = both_trials(&matrix, &Problem::new(1), 0.0).map(|trial| {
        let terms = trial.matrix().values().iter().zip(trial.x().as_slice()).map(|(value, x)| value * x);
        assert_eq!(trial.check((&vec![terms.clone().sum::<f32>()]).into()), Ok(()));
        trial.check((&vec![terms.skip(1).sum::<f32>()]).into()).is_ok()
    });
    assert_eq!(verdicts, [true, false]);
}

#[test]
fn a_non_finite_reference_needs_a_non_finite_result() {
    let matrix = Csr::from_triplets(2, 1, [(0, 0, f64::INFINITY), (1, 0, 1.0)]).unwrap();
    let trial = Trial::rounded(matrix.view(), &Problem::new(1), 1.0, 0.0).unwrap();
    let right = trial.x().get(0, 0);
    assert_eq!(trial.check((&vec![f64::NAN, right]).into()), Ok(()));
    assert_eq!(position(trial.check((&vec![0.0, right]).into())), (0, 0));
    assert_eq!(position(trial.check((&vec![f64::INFINITY; 2]).into())), (1, 0));
}

#[test]
fn a_kept_reference_gives_the_same_verdicts() {
    let matrix = generate::<f32>("dense:7x5");
    let problem = Problem::new(3).with_transpose(true).with_layouts(Layout::RowMajor, Layout::ColumnMajor);
    for mut trial in both_trials(&matrix, &problem, 1.0) {
        let right = product(&trial, trial.matrix());
        let mut wrong = product(&trial, trial.matrix());
        wrong.as_mut_slice()[2 * 5 + 3] += 1.0;
        let before = trial.check(wrong.view());
        trial.keep_reference(usize::MAX).unwrap();
        assert_eq!((trial.check(right.view()), trial.check(wrong.view())), (Ok(()), before.clone()));
        assert_eq!(position(before), (3, 2));
    }
}

#[test]
fn a_kept_reference_finds_any_one_wrong_element_in_either_layout() {
    let matrix = generate::<f64>("dense:4x5");
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        for mut trial in both_trials(&matrix, &Problem::new(9).with_layouts(layout, layout), 0.0) {
            trial.keep_reference(usize::MAX).unwrap();
            let mut y = product(&trial, trial.matrix());
            assert_eq!(trial.check(y.view()), Ok(()));
            for (row, column) in (0..4).flat_map(|row| (0..9).map(move |column| (row, column))) {
                let offset = y.shape().offset(row, column);
                for error in [1e-9, f64::NAN, f64::INFINITY] {
                    let right = y.as_slice()[offset];
                    y.as_mut_slice()[offset] += error;
                    assert_eq!(position(trial.check(y.view())), (row, column));
                    y.as_mut_slice()[offset] = right;
                }
            }
        }
    }
}

/// One element as right kernels might compute it: forwards and backwards, with alpha on the sum, X or the values.
fn in_every_order<T: Scalar>(trial: &Trial<'_, T>, row: usize, initial: T) -> Vec<T> {
    let ((columns, values), alpha) = (trial.matrix().row(row), trial.alpha());
    let kept = if trial.beta() == T::ZERO { T::ZERO } else { trial.beta() * initial };
    let mut pairs: Vec<(T, T)> = values
        .iter()
        .zip(columns)
        .map(|(&value, &column)| (value, trial.x().get(column as usize, 0)))
        .collect();
    let mut results = Vec::new();
    for _ in 0..2 {
        results.push(alpha * pairs.iter().fold(T::ZERO, |sum, &(value, x)| sum + value * x) + kept);
        results.push(pairs.iter().fold(kept, |sum, &(value, x)| sum + value * (alpha * x)));
        results.push(pairs.iter().fold(kept, |sum, &(value, x)| sum + alpha * value * x));
        pairs.reverse();
    }
    results
}

fn extremes_pass<T: Scalar>(largest: f64, least: f64) {
    let pattern = generate::<f64>("random:200:4");
    let sizes = [largest, largest / 3.0, largest.sqrt(), 1.0, least * 1e9, least * 100.0, least];
    let signed = |size: f64| [size, -size];
    for size in sizes {
        let mut matrix = pattern.clone();
        matrix.values_mut().iter_mut().for_each(|value| *value = *value / 1.5 * size);
        let matrix: Csr<T> = matrix.cast().unwrap();
        for alpha in sizes.into_iter().chain([0.0, 0.25, 1.5]).flat_map(signed) {
            for beta in [0.0, 0.5, largest / 500.0, least] {
                let trial =
                    Trial::rounded(matrix.view(), &Problem::new(1), T::from_f64(alpha), T::from_f64(beta))
                        .unwrap();
                let initial = trial.initial_y().unwrap();
                let rows: Vec<Vec<T>> =
                    (0..200).map(|row| in_every_order(&trial, row, initial.as_slice()[row])).collect();
                for order in 0..rows[0].len() {
                    let y: Vec<T> = rows.iter().map(|results| results[order]).collect();
                    assert_eq!(
                        trial.check((&y).into()),
                        Ok(()),
                        "{size:e}, {alpha:e}, {beta:e}, order {order}"
                    );
                }
            }
        }
    }
}

#[test]
fn every_order_of_evaluation_passes_near_overflow_and_underflow() {
    extremes_pass::<f64>(1.7e308, 5e-324);
    extremes_pass::<f32>(3.4e38, 1.5e-45);
}

#[test]
fn a_finite_result_is_checked_even_where_the_reference_overflows() {
    // The terms are 1.2e308, 1.2e308 and -1.2e308, or as near as x allows.
    let mut matrix = generate::<f64>("dense:1x3");
    let x = Trial::rounded(matrix.view(), &Problem::new(1), 1.0, 0.0).unwrap().x().as_slice().to_vec();
    let term: f64 = 1.79e308 * x.iter().fold(1.0, |least, x| x.abs().min(least));
    matrix.values_mut().copy_from_slice(&[term / x[0], term / x[1], -term / x[2]]);
    assert_eq!(term + term, f64::INFINITY);
    let trial = Trial::rounded(matrix.view(), &Problem::new(1), 1.0, 0.0).unwrap();
    let passes = |y: f64| trial.check((&vec![y]).into()).is_ok();
    assert_eq!([term, f64::INFINITY, f64::NAN].map(passes), [true; 3]);
    assert_eq!([term * (1.0 + 1e-12), -term, 0.0].map(passes), [false; 3]);
}

#[test]
fn extreme_rows_excuse_no_other_row() {
    let entries =
        [(0, 0, 1.7e308), (0, 1, 1.7e308), (0, 2, 1.7e308), (1, 0, 1e308), (2, 1, 1.0), (3, 2, 1e-290)];
    let matrix = Csr::from_triplets(4, 3, entries).unwrap();
    let trial = Trial::rounded(matrix.view(), &Problem::new(1), 1.0, 0.0).unwrap();
    for (row, factor) in
        (1..4).flat_map(|row| [1.0 + 1e-13, f64::INFINITY, f64::NAN].map(|factor| (row, factor)))
    {
        let mut y = product(&trial, matrix.view());
        y.as_mut_slice()[row] *= factor;
        assert_eq!(position(trial.check(y.view())), (row, 0));
    }
}

#[test]
fn with_alpha_zero_a_kernel_may_leave_an_infinity_unread() {
    let matrix = Csr::from_triplets(1, 1, [(0, 0, f64::INFINITY)]).unwrap();
    let trial = Trial::rounded(matrix.view(), &Problem::new(1), 0.0, 2.0).unwrap();
    let kept: f64 = 2.0 * trial.initial_y().unwrap().as_slice()[0];
    assert_eq!(
        [kept, f64::NAN, kept + 1.0].map(|y| trial.check((&vec![y]).into()).is_ok()),
        [true, true, false]
    );
}
