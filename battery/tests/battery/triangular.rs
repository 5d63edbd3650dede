//! Every triangular solve, on the shapes that its analysis tells apart and on inputs that could hang it.

use std::sync::Arc;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spmv_core::generate::{Generator, Values};
use spmv_core::triangular::{Problem, Trial, Triangle, reference};
use spmv_core::{Csr, CsrView, Dense, DenseShape, Departure, Error, Layout, Operation, Scalar};
use spmv_cpu::triangular::{Kernel, Plan};
use spmv_cpu::{Executor, Isa};

use crate::subject::wanted;

pub(crate) struct Subject {
    kernel: Kernel,
    executor: Executor,
}

/// Ours on one thread and on three, and the rivals.
pub(crate) fn on_cpu(test: fn(&[Subject])) {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let alone = Executor::unpinned(1).unwrap().with_isa(Isa::Portable).unwrap();
    let kernels = spmv_cpu::triangular::kernels().into_iter();
    let threaded = kernels.map(|kernel| Subject { kernel, executor: Executor::from_pool(pool.clone()) });
    let serial =
        Subject { kernel: spmv_cpu::triangular::kernel("cpu-triangular-auto").unwrap(), executor: alone };
    test(&wanted(threaded.chain([serial]), |subject| subject.kernel.info()));
}

impl Subject {
    /// `None` if it is a rival that has declared that it may decline.
    fn prepare<'a, T: Scalar>(&self, matrix: CsrView<'a, T>, problem: &Problem) -> Option<Plan<'a, T>> {
        match self.kernel.prepare(matrix, problem, &self.executor) {
            Err(Error::Unsupported(_)) if self.kernel.info().departs(Departure::LacksCases) => None,
            other => Some(other.unwrap_or_else(|error| panic!("{}: {error}", self.kernel.info().id()))),
        }
    }
}

fn generate(text: &str, values: Values) -> Csr<f64> {
    values.apply(text.parse::<Generator>().unwrap().generate().unwrap()).unwrap()
}

fn each_way() -> impl Iterator<Item = Problem> {
    let of_triangle =
        |triangle| [false, true].map(|transposed| Problem::new(triangle).with_transpose(transposed));
    [Triangle::Lower, Triangle::Upper].into_iter().flat_map(of_triangle)
}

/// Each must pass the trial, twice, and ours must agree in every bit.
fn hold<T: Scalar>(subjects: &[Subject], trial: &Trial<'_, T>) {
    let mut ours: Option<Vec<u64>> = None;
    for subject in subjects {
        let Some(plan) = subject.prepare(trial.matrix(), trial.problem()) else { continue };
        let context =
            format!("{} for {:?} on {} rows", plan.info().id(), trial.problem(), trial.matrix().rows());
        for _ in 0..2 {
            let mut y = trial.initial_y().unwrap();
            match plan.apply(trial.alpha(), trial.x(), T::ZERO, &mut y) {
                Err(Error::Unsupported(_)) if plan.info().departs(Departure::LacksCases) => continue,
                called => called.unwrap(),
            }
            trial.check(y.view()).unwrap_or_else(|fault| panic!("{context}: {fault}"));
            let number = |y: &T| if y.to_f64().is_nan() { 0 } else { y.to_f64().to_bits() };
            let bits: Vec<u64> = y.as_slice().iter().map(number).collect();
            assert!(plan.info().is_rival() || bits == *ours.get_or_insert_with(|| bits.clone()), "{context}");
        }
    }
}

pub(crate) fn stencils_blocks_and_scattered_rows(subjects: &[Subject]) {
    for text in
        ["grid2d:45", "stencil27:18", "fem:4", "random:9000:5", "mesh:6000", "dense:30x30", "wheel:500"]
    {
        for (problem, values) in
            each_way().zip([Values::Spd, Values::Laplacian, Values::Laplacian, Values::Spd])
        {
            let matrix = generate(text, values);
            hold(subjects, &Trial::rounded(matrix.view(), &problem, -1.5).unwrap());
        }
    }
}

pub(crate) fn large_enough_for_every_schedule(subjects: &[Subject]) {
    let blocks = spmv_core::generate::repeat(generate("fem:3", Values::Spd).view(), 60).unwrap();
    let generated =
        ["grid3d:50", "fem:16", "random:70000:6", "rmat:16"].map(|text| generate(text, Values::Spd));
    for matrix in generated.into_iter().chain([Values::Spd.apply(blocks).unwrap()]) {
        hold(subjects, &Trial::rounded(matrix.view(), &Problem::new(Triangle::Upper), 1.0).unwrap());
        hold(
            subjects,
            &Trial::exact(matrix.cast::<f32>().unwrap().view(), &Problem::new(Triangle::Lower)).unwrap(),
        );
    }
}

/// Bands at random distances, broken here and there, with rows that need just what the row before them does.
fn patchwork(random: &mut SmallRng) -> Csr<f64> {
    let rows: usize = random.random_range(0..200);
    let distances: Vec<usize> = (0..random.random_range(0..7)).map(|_| random.random_range(1..14)).collect();
    let (mut triplets, mut needs) = (Vec::new(), Vec::new());
    let [breaks, chains] = [[0.0, 0.03, 0.5], [0.0, 0.0, 0.7]].map(|odds| odds[random.random_range(0..3)]);
    for row in 0..rows {
        if row > 0 && random.random_bool(chains) {
            needs.push(row - 1);
        } else {
            needs = distances.iter().filter_map(|&distance| row.checked_sub(distance)).collect();
            needs.extend((row > 0 && random.random_bool(breaks)).then(|| random.random_range(0..row)));
        }
        // Mirrored about the other diagonal too, so that the upper triangle has the same shapes.
        triplets.extend(
            needs.iter().flat_map(|&column| [(row, column, 1.0), (rows - 1 - row, rows - 1 - column, 1.0)]),
        );
    }
    let values = if random.random_bool(0.7) { Values::Spd } else { Values::Laplacian };
    values.apply(Csr::from_triplets(rows, rows, triplets).unwrap()).unwrap()
}

pub(crate) fn random_problems(subjects: &[Subject]) {
    let mut random = SmallRng::seed_from_u64(23);
    for problem in (0..40).flat_map(|_| each_way()) {
        let (matrix, k) = (patchwork(&mut random), [1, 1, 2, 7, 31][random.random_range(0..5)]);
        let [x, y] = [(); 2].map(|()| if random.random() { Layout::RowMajor } else { Layout::ColumnMajor });
        let problem = problem.with_unit_diagonal(random.random_bool(0.3)).with_columns(k, x, y);
        hold(subjects, &Trial::exact(matrix.view(), &problem).unwrap());
        hold(
            subjects,
            &Trial::rounded(matrix.cast::<f32>().unwrap().view(), &problem.with_unit_diagonal(false), 0.75)
                .unwrap(),
        );
    }
}

pub(crate) fn strides_and_beta(subjects: &[Subject]) {
    let matrix = generate("grid2d:20", Values::Spd);
    for (problem, (k, layout)) in each_way().zip([
        (1, Layout::RowMajor),
        (3, Layout::RowMajor),
        (3, Layout::ColumnMajor),
        (1, Layout::RowMajor),
    ]) {
        let problem = problem.with_columns(k, layout, layout);
        let shape = problem.operand_shapes(400, 400).unwrap().0;
        let gapped = shape.with_stride(shape.stride() + 2).unwrap();
        let x = Dense::from_fn(gapped, |row, side| (row % 7 + side) as f64).unwrap();
        let mut solution = Dense::filled(shape, 0.0).unwrap();
        reference(matrix.view(), &problem, &x, &mut solution).unwrap();
        for subject in subjects
            .iter()
            .filter(|subject| k > 1 || !subject.kernel.info().departs(Departure::NeedsContiguousVectors))
        {
            let Some(plan) = subject.prepare(matrix.view(), &problem) else { continue };
            for beta in [0.0, 0.5] {
                let mut y = Dense::filled(gapped, 4.0).unwrap();
                plan.apply(2.0, &x, beta, &mut y).unwrap();
                let mut expected = vec![4.0; gapped.span()];
                for (row, side) in (0..400).flat_map(|row| (0..k).map(move |side| (row, side))) {
                    expected[gapped.offset(row, side)] = 2.0 * solution.view().get(row, side) + 4.0 * beta;
                }
                let is_near = |(found, wanted): (&f64, &f64)| (found - wanted).abs() < 1e-11;
                assert!(y.as_slice().iter().zip(&expected).all(is_near), "{plan:?} with beta = {beta}");
            }
        }
    }
}

pub(crate) fn a_bad_diagonal_names_its_row(subjects: &[Subject]) {
    let with = |diagonal: Option<f64>| {
        let others = [(0, 0, 1.0), (1, 0, 1.0), (1, 2, 1.0), (2, 2, 1.0)];
        Csr::from_triplets(3, 3, others.into_iter().chain(diagonal.map(|value| (1, 1, value)))).unwrap()
    };
    for (subject, problem) in
        subjects.iter().flat_map(|subject| each_way().map(move |problem| (subject, problem)))
    {
        for (diagonal, cause) in
            [(None, "is missing"), (Some(-0.0), "is zero"), (Some(1e-320), "is too small to divide by")]
        {
            let error = subject.kernel.prepare(&with(diagonal), &problem, &subject.executor).unwrap_err();
            let is_named =
                error.to_string() == format!("the diagonal entry of row 1, counted from 0, {cause}");
            assert!(is_named || subject.kernel.info().departs(Departure::NeedsBlocks), "{error}");
            hold(
                std::slice::from_ref(subject),
                &Trial::rounded(with(diagonal).view(), &problem.with_unit_diagonal(true), 1.0).unwrap(),
            );
        }
        let oblong = Csr::from_triplets(1, 2, [(0, 0, 1.0)]).unwrap();
        assert!(matches!(subject.kernel.prepare(&oblong, &problem, &subject.executor), Err(Error::Shape(_))));
    }
}

pub(crate) fn new_values_and_refused_ones(subjects: &[Subject]) {
    for (text, problem) in
        ["grid2d:30", "fem:3"].into_iter().flat_map(|text| each_way().map(move |problem| (text, problem)))
    {
        let [first, second] = [Values::Laplacian, Values::Spd].map(|values| generate(text, values));
        for mut plan in subjects.iter().filter_map(|subject| subject.prepare(first.view(), &problem)) {
            for matrix in [&second, &first, &second] {
                plan.set_values(matrix.view().values()).unwrap();
                assert!(matches!(
                    plan.set_values(&vec![0.0; matrix.nnz()]),
                    Err(Error::Singular { row: 0, .. })
                ));
                let trial = Trial::rounded(matrix.view(), &problem, 1.0).unwrap();
                let mut y = trial.initial_y().unwrap();
                plan.mul(trial.x(), &mut y).unwrap();
                trial.check(y.view()).unwrap_or_else(|fault| panic!("{plan:?}: {fault}"));
            }
        }
    }
}

pub(crate) fn one_chain_of_a_million_rows(subjects: &[Subject]) {
    let rows = 1_000_000;
    let below = (1..rows).map(|row| (row, row - 1, -1.0));
    let chain = Csr::from_triplets(rows, rows, below.chain((0..rows).map(|row| (row, row, 1.0)))).unwrap();
    for plan in
        subjects.iter().filter_map(|subject| subject.prepare(chain.view(), &Problem::new(Triangle::Lower)))
    {
        let mut y = vec![0.0; rows];
        plan.mul(&vec![1.0; rows], &mut y).unwrap();
        assert!(y.iter().zip(1..).all(|(&y, count)| y == f64::from(count)), "{plan:?}");
    }
}

pub(crate) fn any_nan_reaches_just_the_rows_that_need_it(subjects: &[Subject]) {
    let (matrix, problem) = (generate("random:9000:5", Values::Spd), Problem::new(Triangle::Lower));
    let exact =
        subjects.iter().filter(|subject| !subject.kernel.info().departs(Departure::MultipliesPadding));
    for plan in exact.filter_map(|subject| subject.prepare(matrix.view(), &problem)) {
        for bits in [u64::MAX, u64::MAX >> 1, 0x7ff0_0000_0000_0001, 0xfff8_0000_0000_0000] {
            let x = Dense::from_fn(DenseShape::vector(9000), |row, _| {
                if row % 900 == 7 { f64::from_bits(bits) } else { 1.0 }
            })
            .unwrap();
            let (mut found, mut wanted) = (vec![0.0; 9000], vec![0.0; 9000]);
            plan.mul(&x, &mut found).unwrap();
            reference(matrix.view(), &problem, &x, &mut wanted).unwrap();
            assert!(
                found.iter().zip(&wanted).all(|(found, wanted)| found.is_nan() == wanted.is_nan()),
                "{plan:?}"
            );
        }
    }
}
