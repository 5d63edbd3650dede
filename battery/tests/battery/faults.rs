//! Faults that sparse libraries have shipped, each with its right answer.

use spmv_core::product::Problem;
use spmv_core::{Csr, DenseView, DenseViewMut, Departure, Scalar, Unsupported};

use crate::device::Device;
use crate::excuses::may_decline;
use crate::subject::{Subject, ours, with_spmm};

const NAN: f64 = f64::NAN;

fn matrix(rows: usize, cols: usize, entries: &[(usize, usize, f64)]) -> Csr<f64> {
    Csr::from_triplets(rows, cols, entries.iter().copied()).unwrap()
}

/// Requires `A X = expected` of every variant, in both precisions, twice over a Y that starts as `before`.
fn expect<B: Device>(
    subjects: &[Subject<B>],
    a: &Csr<f64>,
    k: usize,
    x: &[f64],
    before: f64,
    expected: &[f64],
) {
    let (double, single) = (Posed::new(a, k, x), Posed::new(&a.cast::<f32>().unwrap(), k, x));
    for subject in &if k == 1 { subjects.to_vec() } else { with_spmm(subjects) } {
        for (index, variant) in subject.variants().iter().enumerate() {
            let forms = if index == 0 { Forms::All } else { Forms::First };
            expect_of(variant, forms, &double, before, expected);
            expect_of(variant, forms, &single, before, expected);
        }
    }
}

/// Requires the same of each subject as it comes, in the first form that it takes.
fn expect_briefly<B: Device>(subjects: &[Subject<B>], a: &Csr<f64>, k: usize, x: &[f64], expected: &[f64]) {
    let (double, single) = (Posed::new(a, k, x), Posed::new(&a.cast::<f32>().unwrap(), k, x));
    for subject in subjects {
        expect_of(subject, Forms::First, &double, NAN, expected);
        expect_of(subject, Forms::First, &single, NAN, expected);
    }
}

/// Which of the forms that a kernel takes it is given.
#[derive(Clone, Copy, PartialEq)]
enum Forms {
    All,
    First,
}

/// A product in three forms, so that the transposed and the symmetric kernels take part too.
struct Posed<T>([(Csr<T>, Problem, Vec<T>); 3]);

impl<T: Scalar> Posed<T> {
    fn new(a: &Csr<T>, k: usize, x: &[f64]) -> Self {
        let (rows, size, problem) = (a.rows(), a.rows() + a.cols(), Problem::new(k));
        let x: Vec<T> = x.iter().map(|&value| T::from_f64(value)).collect();
        // The first rows of [0 A; A' 0] [0; X] are A X.
        let mirrored = a
            .view()
            .entries()
            .flat_map(|(row, column, value)| [(row, rows + column, value), (rows + column, row, value)]);
        Self([
            (a.clone(), problem, x.clone()),
            (a.view().transpose().unwrap(), problem.with_transpose(true), x.clone()),
            (
                Csr::from_triplets(size, size, mirrored).unwrap(),
                problem,
                [vec![T::ZERO; rows * k], x].concat(),
            ),
        ])
    }
}

fn expect_of<B: Device, T: Scalar>(
    subject: &Subject<B>,
    forms: Forms,
    posed: &Posed<T>,
    before: f64,
    expected: &[f64],
) {
    let (info, a) = (subject.info(), &posed.0[0].0);
    let mut ran = false;
    let mut reasons = Vec::new();
    for (matrix, problem, x) in &posed.0 {
        let Ok(plan) = subject.prepare(matrix.view(), problem).map_err(|reason| reasons.push(reason)) else {
            continue;
        };
        let (x_shape, y_shape) = problem.operand_shapes(matrix.rows(), matrix.cols()).unwrap();
        let mut y = vec![T::from_f64(before); y_shape.span()];
        for _ in 0..2 {
            plan.apply(
                T::ONE,
                DenseView::new(x, x_shape).unwrap(),
                T::ZERO,
                DenseViewMut::new(&mut y, y_shape).unwrap(),
            )
            .unwrap_or_else(|error| panic!("{}: {error}", info.id()));
            let actual: Vec<f64> = y[..a.rows() * problem.k()].iter().map(|value| value.to_f64()).collect();
            assert_eq!(actual, expected, "{} in {} on {problem:?}", info.id(), T::PRECISION);
        }
        ran = true;
        if forms == Forms::First {
            break;
        }
    }
    let is_excused = reasons.iter().any(|reason| may_decline(info, reason))
        || a.nnz() > 100_000 && reasons.iter().any(|reason| matches!(reason, Unsupported::Padding { .. }));
    assert!(ran || is_excused, "{} declined every form: {reasons:?}", info.id());
}

pub(crate) fn beta_zero_overwrites_nan<B: Device>(subjects: &[Subject<B>]) {
    let a = matrix(2, 2, &[(0, 0, 2.0), (1, 1, 3.0)]);
    expect(subjects, &a, 1, &[1.0, 1.0], NAN, &[2.0, 3.0]);
    expect(subjects, &a, 2, &[1.0; 4], NAN, &[2.0, 2.0, 3.0, 3.0]);
}

pub(crate) fn empty_rows_are_written<B: Device>(subjects: &[Subject<B>]) {
    let a = matrix(3, 3, &[(1, 1, 5.0)]);
    expect(subjects, &a, 1, &[1.0; 3], 7.0, &[0.0, 5.0, 0.0]);
    expect(subjects, &a, 2, &[1.0; 6], 7.0, &[0.0, 0.0, 5.0, 5.0, 0.0, 0.0]);
    // Enough of them, at both ends, to fill whole parts and tiles.
    let mut expected = vec![0.0; 10_001];
    expected[5000] = 5.0;
    expect(subjects, &matrix(10_001, 3, &[(5000, 1, 5.0)]), 1, &[1.0; 3], 7.0, &expected);
}

pub(crate) fn matrices_without_entries_columns_or_rows<B: Device>(subjects: &[Subject<B>]) {
    for k in [1, 3] {
        for (rows, cols) in [(3, 3), (2, 0), (0, 4), (0, 0)] {
            expect(subjects, &matrix(rows, cols, &[]), k, &vec![1.0; cols * k], NAN, &vec![0.0; rows * k]);
        }
    }
}

pub(crate) fn no_carry_past_the_last_row<B: Device>(subjects: &[Subject<B>]) {
    let a = Csr::new(2, 2, vec![0, 1, 3], vec![0, 0, 1], vec![1.0, 2.0, 3.0]).unwrap();
    let most = |name: &str| if name == "parts" { 300 } else { 8 };
    for subject in subjects {
        let settings = subject
            .info()
            .parameters()
            .map(|parameter| parameter.values().take(most(parameter.name())).count())
            .max();
        for pick in 0..settings.unwrap_or(1) {
            expect_of(
                &subject.with_settings(pick),
                Forms::First,
                &Posed::new(&a, 1, &[1.0, 1.0]),
                NAN,
                &[1.0, 5.0],
            );
        }
    }
}

pub(crate) fn rows_around_lane_and_tile_widths<B: Device>(subjects: &[Subject<B>]) {
    let all = [31, 32, 33, 63, 64, 65, 2047, 2048, 2049, 100_000];
    // Also without the last, which would be too much padding for some formats.
    for lengths in [&all[..], &all[..9]] {
        let cols = lengths[lengths.len() - 1];
        let ones = lengths
            .iter()
            .enumerate()
            .flat_map(|(row, &length)| (0..length).map(move |column| (row, column, 1.0)));
        let a = Csr::from_triplets(lengths.len(), cols, ones).unwrap();
        for k in [1, 4] {
            let expected: Vec<f64> = lengths.iter().flat_map(|&length| vec![length as f64; k]).collect();
            expect(subjects, &a, k, &vec![1.0; cols * k], NAN, &expected);
        }
    }
}

pub(crate) fn infinity_reaches_only_its_own_rows<B: Device>(subjects: &[Subject<B>]) {
    let bound: Vec<Subject<B>> = subjects
        .iter()
        .filter(|subject| !subject.info().departs(Departure::MultipliesPadding))
        .cloned()
        .collect();
    let a = matrix(2, 3, &[(0, 0, 1.0), (0, 1, 1.0), (0, 2, 1.0), (1, 2, 2.0)]);
    let inf = f64::INFINITY;
    expect(&bound, &a, 1, &[inf, 1.0, 1.0], NAN, &[inf, 2.0]);
    expect(
        &bound,
        &a,
        3,
        &[inf, 1.0, inf, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
        NAN,
        &[inf, 3.0, inf, 2.0, 2.0, 2.0],
    );
}

pub(crate) fn k_need_not_be_a_power_of_two<B: Device>(subjects: &[Subject<B>]) {
    let a = matrix(2, 2, &[(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)]);
    expect(subjects, &a, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], NAN, &[9.0, 12.0, 15.0, 12.0, 15.0, 18.0]);
    // Every count of full and partial registers, and more than one panel of the widest.
    let subjects = with_spmm(subjects);
    for k in (1..=131).chain([143, 160, 177, 192, 200, 224, 239, 256, 259]) {
        let x: Vec<f64> = (0..2 * k).map(|index| (index % k + 1 + index / k * 3) as f64).collect();
        let expected: Vec<f64> =
            (0..2 * k).map(|index| (3 * (index % k) + 9 + index / k * 3) as f64).collect();
        expect_briefly(&subjects, &a, k, &x, &expected);
    }
}

/// Runs of one to four rows with the same columns, which kernels may multiply together.
pub(crate) fn rows_with_the_same_columns<B: Device>(subjects: &[Subject<B>]) {
    let first_columns = [0, 0, 0, 0, 1, 2, 2, 3, 3, 3];
    let entries = first_columns
        .iter()
        .enumerate()
        .flat_map(|(row, &first)| (first..first + 16).map(move |column| (row, column, row as f64)));
    let a = Csr::from_triplets(first_columns.len(), 19, entries).unwrap();
    let subjects = with_spmm(subjects);
    for k in (16..=131).step_by(5) {
        let x: Vec<f64> = (0..19 * k).map(|index| (index / k + index % k) as f64).collect();
        let element = |row: usize, column: usize| (row * (16 * (first_columns[row] + column) + 120)) as f64;
        let expected: Vec<f64> = (0..a.rows() * k).map(|index| element(index / k, index % k)).collect();
        expect_briefly(&subjects, &a, k, &x, &expected);
    }
}

/// Three rows with a run of columns for each subset of them, and then the same moved along the diagonal.
pub(crate) fn rows_that_share_some_columns<B: Device>(subjects: &[Subject<B>]) {
    let has = |row: usize, place: usize| (1 + place / 9) >> (row % 3) & 1 == 1;
    let columns =
        |row: usize| (0..63).filter(move |&place| has(row, place)).map(move |place| place + row / 3 * 3);
    let value = |row: usize, column: usize| (row + 2 * column) as f64;
    let entries = (0..40).flat_map(|row| columns(row).map(move |column| (row, column, value(row, column))));
    let a = Csr::from_triplets(40, 102, entries).unwrap();
    for k in [2, 8, 37] {
        let x: Vec<f64> = (0..102 * k).map(|index| (index % 11) as f64).collect();
        let element =
            |row, place| columns(row).map(|column| value(row, column) * x[column * k + place]).sum();
        let expected: Vec<f64> = (0..40 * k).map(|index| element(index / k, index % k)).collect();
        expect_briefly(&with_spmm(subjects), &a, k, &x, &expected);
    }
}

/// Bands of rows with columns in about as many clusters, of about the width, that 16 bits can tell apart.
pub(crate) fn columns_in_clusters_far_apart<B: Device>(subjects: &[Subject<B>]) {
    const COLS: usize = 80_000;
    let bands = [(2, 2047), (2, 2048), (31, 2047), (32, 2047), (33, 2047), (16, 2048), (17, 2048)];
    let columns = |row: usize| {
        let (clusters, reach) = bands[row / 64];
        let within = move |turn: usize| [0, reach, row + 1][(row + turn) % 3];
        (0..4).map(move |turn| (row + turn / 2) % clusters * ((COLS - 2049) / (clusters - 1)) + within(turn))
    };
    let entries = (0..64 * bands.len()).flat_map(|row| columns(row).map(move |column| (row, column, 2.0)));
    let a = Csr::from_triplets(64 * bands.len(), COLS, entries).unwrap();
    let x: Vec<f64> = (0..COLS).map(|column| column as f64).collect();
    let expected: Vec<f64> = (0..a.rows()).map(|row| 2.0 * columns(row).sum::<usize>() as f64).collect();
    expect_briefly(&ours(subjects).cloned().collect::<Vec<_>>(), &a, 1, &x, &expected);
}

/// Runs of 1 to 20 rows with the same columns. An infinity in the values must stay in its own row.
pub(crate) fn runs_of_rows_with_the_same_columns<B: Device>(subjects: &[Subject<B>]) {
    let runs: Vec<usize> = (1..=20).flat_map(|run| std::iter::repeat_n(run, run)).collect();
    let value = |row: usize| if row % 50 == 16 { f64::INFINITY } else { row as f64 };
    let entries = runs
        .iter()
        .enumerate()
        .flat_map(|(row, &run)| (0..run + 4).map(move |at| (row, 3 * at + run, value(row))));
    let a = Csr::from_triplets(runs.len(), 90, entries).unwrap();
    let x: Vec<f64> = (0..90).map(f64::from).collect();
    let sum_of_x = |run: usize| ((run + 4) * run + 3 * (run + 4) * (run + 3) / 2) as f64;
    let expected: Vec<f64> = runs.iter().enumerate().map(|(row, &run)| value(row) * sum_of_x(run)).collect();
    expect(&ours(subjects).cloned().collect::<Vec<_>>(), &a, 1, &x, NAN, &expected);
}

pub(crate) fn symmetric_diagonal_counts_once<B: Device>(subjects: &[Subject<B>]) {
    let a = matrix(2, 2, &[(0, 0, 1.0), (0, 1, 2.0), (1, 0, 2.0), (1, 1, 3.0)]);
    expect(subjects, &a, 1, &[1.0, 1.0], NAN, &[3.0, 5.0]);
}

/// A ring of nodes with three unknowns, of which a kernel may keep one triangle. One unknown is infinite.
pub(crate) fn symmetric_blocks_count_both_ways<B: Device>(subjects: &[Subject<B>]) {
    let is_near = |&(row, column): &(usize, usize)| (row / 3 + 9 - column / 3) % 7 < 5;
    let entry = |(row, column): (usize, usize)| (row, column, (1 + row * column % 11) as f64);
    let entries: Vec<_> = (0..21 * 21).map(|at| (at / 21, at % 21)).filter(is_near).map(entry).collect();
    let x: Vec<f64> = (0..21).map(|at| if at == 3 { f64::INFINITY } else { at as f64 }).collect();
    let mut expected = [0.0; 21];
    entries.iter().for_each(|&(row, column, value)| expected[row] += value * x[column]);
    expect(&ours(subjects).cloned().collect::<Vec<_>>(), &matrix(21, 21, &entries), 1, &x, NAN, &expected);
}
