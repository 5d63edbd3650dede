//! Seeded problems of every shape, checked by the verifier.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use spmv_core::generate::{Generator, hollow, plus_transpose, randomize_values};
use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, CsrView, DenseShape, DenseView, DenseViewMut, Departure, Error, Layout, Scalar};

use crate::device::Device;
use crate::excuses::may_refuse;
use crate::subject::{Subject, with_spmm};

/// In the gaps of X it would spoil a sum, and in those of Y it must survive.
const GAP: f64 = -7.5e20;

#[derive(Clone, Copy, Debug)]
struct Call {
    problem: Problem,
    alpha: f64,
    beta: f64,
    /// Added to the strides of X and Y.
    gaps: (usize, usize),
    /// Elements between an allocation's start and the operand's, which upset its alignment.
    lead: usize,
}

/// A copy of `dense` with `gap` unused elements after each line, and `lead` before the first.
fn spread<T: Scalar>(dense: DenseView<'_, T>, gap: usize, lead: usize) -> (Vec<T>, DenseShape) {
    let shape = dense.shape().with_stride(dense.shape().stride() + gap).unwrap();
    let mut elements = vec![T::from_f64(GAP); lead + shape.span()];
    for (row, column) in (0..shape.rows()).flat_map(|row| (0..shape.cols()).map(move |column| (row, column)))
    {
        elements[lead + shape.offset(row, column)] = dense.get(row, column);
    }
    (elements, shape)
}

pub(crate) fn same_bits<T: Scalar>(a: &[T], b: &[T]) -> bool {
    bytemuck::cast_slice::<T, u8>(a) == bytemuck::cast_slice::<T, u8>(b)
}

/// Puts `subjects` through both trials, and returns the names of those that applied.
fn verify<B: Device, T: Scalar>(
    subjects: &[Subject<B>],
    matrix: CsrView<'_, T>,
    call: Call,
) -> BTreeSet<&'static str> {
    let mut applied = BTreeSet::new();
    for (is_exact, make) in [true, false].into_iter().zip([Trial::exact, Trial::rounded]) {
        let trial = make(matrix, &call.problem, T::from_f64(call.alpha), T::from_f64(call.beta)).unwrap();
        let (x, x_shape) = spread(trial.x(), call.gaps.0, call.lead);
        let (initial_y, y_shape) = spread(trial.initial_y().unwrap().view(), call.gaps.1, call.lead);
        let gaps_in = |y: &[T]| y.iter().filter(|&&element| element == T::from_f64(GAP)).count();
        let mut passed: Vec<Vec<T>> = Vec::new();
        for subject in subjects {
            let (info, context) =
                (subject.info(), format!("{} in {}, {call:?}", subject.info().id(), T::PRECISION));
            let Ok(mut plan) = subject.prepare(matrix, &call.problem) else { continue };
            // The exact values come by a refresh. A plan's first may differ from its later ones.
            if is_exact {
                plan.set_values(matrix.values()).unwrap();
                plan.set_values(trial.matrix().values()).unwrap();
            }
            let run = || {
                let mut y = initial_y.clone();
                let x = DenseView::new(&x[call.lead..], x_shape).unwrap();
                plan.apply(
                    trial.alpha(),
                    x,
                    trial.beta(),
                    DenseViewMut::new(&mut y[call.lead..], y_shape).unwrap(),
                )
                .map(|()| y)
            };
            let y = match run() {
                Err(Error::Unsupported(reason)) if may_refuse::<T>(info, &reason, [x_shape, y_shape]) => {
                    continue;
                }
                outcome => outcome.unwrap_or_else(|error| panic!("{context}: {error}")),
            };
            assert!(
                info.departs(Departure::VariesBits) || same_bits(&run().unwrap(), &y),
                "{context} gave other bits the second time"
            );
            // Many kernels agree to the bit, and checking takes longer than multiplying.
            if !passed.iter().any(|earlier| same_bits(earlier, &y)) {
                assert_eq!(
                    trial.check(DenseView::new(&y[call.lead..], y_shape).unwrap()),
                    Ok(()),
                    "{context}"
                );
                assert_eq!(gaps_in(&y), gaps_in(&initial_y), "{context} wrote into a gap");
                passed.push(y);
            }
            applied.insert(info.name());
        }
    }
    applied
}

fn assert_all_applied<B: Device>(subjects: &[Subject<B>], applied: &BTreeSet<&'static str>) {
    let idle: Vec<&str> =
        subjects.iter().map(|subject| subject.info().name()).filter(|name| !applied.contains(name)).collect();
    assert!(idle.is_empty(), "{idle:?} never applied");
}

pub(crate) fn generated_matrices<B: Device>(subjects: &[Subject<B>]) {
    let spmm = with_spmm(subjects);
    let mut applied = BTreeSet::new();
    for text in ["grid2d:40", "fem:4", "mesh:700", "rmat:9", "wheel:6000", "dense:6x3000", "dense:3000x2"] {
        let mut matrix = text.parse::<Generator>().unwrap().generate().unwrap();
        if text == "fem:4" {
            matrix = plus_transpose(matrix.view()).unwrap();
        }
        for (k, transposed, beta) in
            [(1, false, 0.0), (1, true, 1.0), (2, false, 1.0), (8, true, 0.0), (32, false, 0.0)]
        {
            let call = Call {
                problem: Problem::new(k).with_transpose(transposed),
                alpha: 1.0,
                beta,
                gaps: (0, 0),
                lead: 0,
            };
            let subjects = if k == 1 { subjects } else { &spmm };
            let variants: Vec<Subject<B>> = subjects.iter().flat_map(Subject::variants).collect();
            applied.extend(verify(&variants, matrix.view(), call));
            applied.extend(verify(subjects, matrix.cast::<f32>().unwrap().view(), call));
        }
        let problem = Problem::new(9).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor);
        let call = Call { problem, alpha: 2.5, beta: 1.0, gaps: (1, 4), lead: 1 };
        applied.extend(verify(subjects, matrix.view(), call));
        // Some rivals have a mode for this layout alone, and some of those need every column aligned.
        let rivals: Vec<Subject<B>> =
            subjects.iter().filter(|subject| subject.info().is_rival()).cloned().collect();
        let call = Call { problem: problem.with_transpose(true), beta: 0.0, gaps: (4, 8), ..call };
        applied.extend(verify(&rivals, matrix.cast::<f32>().unwrap().view(), call));
    }
    assert_all_applied(subjects, &applied);
}

/// Small matrices get small tiles on a GPU; these have enough entries for full ones.
pub(crate) fn matrices_that_fill_the_device<B: Device>(subjects: &[Subject<B>]) {
    let ours: Vec<Subject<B>> =
        subjects.iter().filter(|subject| !subject.info().is_rival()).cloned().collect();
    for (text, k) in [("stencil27:35", 1), ("stencil27:35", 2), ("rmat:16", 1), ("rmat:16", 4)] {
        let matrix = text.parse::<Generator>().unwrap().generate().unwrap();
        let call = Call { problem: Problem::new(k), alpha: 1.0, beta: 0.0, gaps: (0, 0), lead: 0 };
        let applied = verify(&ours, matrix.view(), call);
        assert!(!applied.is_empty() || k > 1 && with_spmm(&ours).is_empty());
    }
}

/// `b -= A x` on the second half of the rows, most of which are empty.
pub(crate) fn residual_update_on_hollow_rows<B: Device>(subjects: &[Subject<B>]) {
    let full = "mesh:20000".parse::<Generator>().unwrap().generate().unwrap();
    for one_in in [10, 1000] {
        let matrix = hollow(full.view(), one_in.try_into().unwrap()).unwrap();
        let call = Call { problem: Problem::new(1), alpha: -1.0, beta: 1.0, gaps: (0, 0), lead: 0 };
        let applied = verify(subjects, matrix.view().row_range(10_000..20_000).unwrap(), call);
        let mut names = subjects.iter().map(|subject| subject.info().name());
        assert!(!applied.is_empty() && names.all(|name| applied.contains(name) || !name.contains("dcsr")));
    }
}

/// Runs of empty, short, medium and long rows, each spread evenly from a random first column.
fn matrices() -> impl Strategy<Value = Csr<f64>> {
    let run = prop_oneof![(0..3usize, 1..700usize), (0..40usize, 1..40usize), (0..3000usize, 1..5usize)];
    let sizes = (prop::collection::vec(run, 0..6), prop_oneof![0..20usize, 0..3000usize]);
    // Without a jump, the rows of a run have the same columns.
    (sizes, prop_oneof![Just(0), 1..1000usize], 0..4).prop_map(|((runs, cols), jump, kind)| {
        let lengths: Vec<usize> =
            runs.into_iter().flat_map(|(length, count)| vec![length.min(cols); count]).collect();
        let entries = lengths.iter().enumerate().flat_map(|(row, &length)| {
            (0..length).map(move |entry| (row, (row * jump + entry * (cols / length)) % cols, 1.0))
        });
        let side = lengths.len().max(cols).next_multiple_of(6);
        let mut matrix = match kind {
            0 => plus_transpose(Csr::from_triplets(side, side, entries).unwrap().view()).unwrap(),
            _ => Csr::from_triplets(lengths.len(), cols, entries).unwrap(),
        };
        randomize_values(&mut matrix).unwrap();
        matrix
    })
}

fn calls() -> impl Strategy<Value = Call> {
    let layout = || select(&[Layout::RowMajor, Layout::ColumnMajor]);
    let gap = || select(&[0, 0, 1, 4, 5]);
    let k = prop_oneof![3 => Just(1), 3 => 2..10usize, 2 => 10..70usize, 1 => select(&[16, 32, 64, 132])];
    let factors = (select(&[1.0, -1.0, 0.0, 2.5]), select(&[0.0, 0.0, 1.0, -0.75]));
    (k, layout(), layout(), prop::bool::weighted(0.25), factors, (gap(), gap()), 0..3usize).prop_map(
        |(k, x_layout, y_layout, transposed, (alpha, beta), gaps, lead)| {
            let problem = Problem::new(k).with_layouts(x_layout, y_layout).with_transpose(transposed);
            Call { problem, alpha, beta, gaps, lead }
        },
    )
}

pub(crate) fn random_problems<B: Device>(subjects: &[Subject<B>]) {
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let (applied, spmm) = (RefCell::new(BTreeSet::new()), with_spmm(subjects));
    let cases = (
        matrices().prop_map(Brief),
        calls(),
        prop::option::of(0..300usize),
        select(&[0, 0, 1, 3]),
        any::<bool>(),
    );
    let outcome = TestRunner::new(config).run(&cases, |(Brief(matrix), call, pick, trim, is_single)| {
        let is_by_columns = [call.problem.x_layout(), call.problem.y_layout()] == [Layout::ColumnMajor; 2];
        let subjects: Vec<Subject<B>> = if call.problem.k() == 1 || is_by_columns { subjects } else { &spmm }
            .iter()
            .map(|subject| pick.map_or(subject.clone(), |pick| subject.with_settings(pick)))
            .collect();
        // A range of rows, whose offsets need not start at 0.
        let rows = matrix.rows() * trim / 8..matrix.rows() - matrix.rows() * trim / 16;
        applied.borrow_mut().extend(if is_single {
            verify(&subjects, matrix.cast::<f32>().unwrap().view().row_range(rows).unwrap(), call)
        } else {
            verify(&subjects, matrix.view().row_range(rows).unwrap(), call)
        });
        Ok(())
    });
    outcome.unwrap();
    // Few cases are column-major and made of blocks too, so a rival for those alone may get none.
    let is_owed = |subject: &&Subject<B>| {
        !(subject.info().is_rival() && subject.info().name().ends_with("bsr-columns"))
    };
    let (owed, applied): (Vec<Subject<B>>, _) =
        (subjects.iter().filter(is_owed).cloned().collect(), applied.into_inner());
    assert_all_applied(&owed, &applied);
}

/// A matrix that a failure describes by its size alone.
struct Brief(Csr<f64>);

impl std::fmt::Debug for Brief {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} x {} with {} entries", self.0.rows(), self.0.cols(), self.0.nnz())
    }
}
