//! Every triangular solve, on the shapes that its analysis tells apart and on inputs that could hang it.

use std::sync::Arc;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spmv_core::generate::{Generator, Values};
use spmv_core::triangular::{Problem, Trial, Triangle, reference};
use spmv_core::{
    Csr, CsrView, Dense, DenseShape, DenseView, Departure, Error, Kernel, KernelInfo, Layout, Operation,
    Result, Scalar,
};
use spmv_cpu::{Executor as Cpu, Isa};

use crate::device::Device;
use crate::subject::{Subject as Of, wanted};

type Subject<B> = Of<B, Problem>;
type Plan<'a, B, T> = spmv_core::Plan<'a, B, T, Problem>;

/// Ours on one thread and on three, and the rivals.
pub(crate) fn on_cpu(test: fn(&[Subject<Cpu>])) {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let alone = Cpu::unpinned(1).unwrap().with_isa(Isa::Portable).unwrap();
    let kernels = spmv_cpu::triangular::kernels().into_iter();
    let threaded = kernels.map(|kernel| Subject { kernel, executor: Cpu::from_pool(pool.clone()) });
    let serial =
        Subject { kernel: spmv_cpu::triangular::kernel("cpu-triangular-auto").unwrap(), executor: alone };
    test(&wanted(threaded.chain([serial]), Subject::info));
}

/// Besides each kernel, settings that give small matrices many tiles, bands and blocks.
#[cfg(feature = "cuda")]
pub(crate) fn on_gpu(test: fn(&[Subject<spmv_gpu::Executor>])) {
    let executor = spmv_gpu::Executor::open(0).unwrap();
    let settings = [
        "gpu-triangular-sync-free:band=2,warps=2",
        "gpu-triangular-sync-free:band=128,warps=8",
        "gpu-triangular-blocks:rows=4096",
    ];
    let set = settings.map(|id| spmv_gpu::triangular::kernel(id).unwrap());
    let kernels = spmv_gpu::triangular::kernels().into_iter().chain(set);
    test(&wanted(kernels.map(|kernel| Subject { kernel, executor: executor.clone() }), Subject::info));
}

fn try_prepare<'a, B: Device, T: Scalar>(
    Subject { kernel, executor }: &Subject<B>,
    matrix: CsrView<'a, T>,
    problem: &Problem,
) -> Result<Plan<'a, B, T>> {
    Kernel::prepare(kernel, executor.hold(matrix)?, problem, executor)
}

/// The plans, but for those of rivals that have declared that they may decline.
fn plans<'a, 's, B: Device, T: Scalar>(
    subjects: impl IntoIterator<Item = &'s Subject<B>>,
    matrix: CsrView<'a, T>,
    problem: &Problem,
) -> impl Iterator<Item = (Plan<'a, B, T>, &'s B)> {
    subjects.into_iter().filter_map(move |subject| match try_prepare(subject, matrix, problem) {
        Err(Error::Unsupported(_)) if subject.info().departs(Departure::LacksCases) => None,
        other => Some((
            other.unwrap_or_else(|error| panic!("{}: {error}", subject.info().id())),
            &subject.executor,
        )),
    })
}

/// On operands of the host's. It tells whether the call was made, which such a rival may refuse too.
fn apply<B: Device, T: Scalar>(
    (plan, executor): &(Plan<'_, B, T>, &B),
    (alpha, x): (T, DenseView<'_, T>),
    (beta, y): (T, &mut Dense<T>),
) -> bool {
    let (own_x, mut own_y) = (executor.upload(x.as_slice()).unwrap(), executor.upload(y.as_slice()).unwrap());
    let x = B::view(&*own_x, x.shape()).unwrap();
    match plan.apply(alpha, x, beta, B::view_mut(&mut *own_y, y.shape()).unwrap()) {
        Err(Error::Unsupported(_)) if plan.info().departs(Departure::LacksCases) => false,
        called => called.and_then(|()| executor.download(&*own_y, y.as_mut_slice())).map(|()| true).unwrap(),
    }
}

/// For one right-hand side, which no kernel refuses.
fn solve<B: Device>(plan: &(Plan<'_, B, f64>, &B), x: DenseView<'_, f64>) -> Dense<f64> {
    let mut y = Dense::filled(x.shape(), f64::NAN).unwrap();
    assert!(apply(plan, (1.0, x), (0.0, &mut y)));
    y
}

fn generate(text: &str, values: Values) -> Csr<f64> {
    values.apply(text.parse::<Generator>().unwrap().generate().unwrap()).unwrap()
}

fn each_way() -> impl Iterator<Item = Problem> {
    let of_triangle =
        |triangle| [false, true].map(|transposed| Problem::new(triangle).with_transpose(transposed));
    [Triangle::Lower, Triangle::Upper].into_iter().flat_map(of_triangle)
}

/// Each must pass the trial, in each of the GPU's two turns and again. Ours must repeat every bit, and on the CPU agree.
fn hold<B: Device, T: Scalar>(subjects: &[Subject<B>], trial: &Trial<'_, T>) {
    let mut ours: Option<Vec<u64>> = None;
    for plan in plans(subjects, trial.matrix(), trial.problem()) {
        let info: &KernelInfo = plan.0.info();
        let context = format!("{} for {:?} on {} rows", info.id(), trial.problem(), trial.matrix().rows());
        let is_on_cpu = info.backend() == "cpu";
        ours.take_if(|_| info.backend() == "gpu");
        for _ in 0..if is_on_cpu { 2 } else { 3 } {
            let mut y = trial.initial_y().unwrap();
            if !apply(&plan, (trial.alpha(), trial.x()), (T::ZERO, &mut y)) {
                continue;
            }
            trial.check(y.view()).unwrap_or_else(|fault| panic!("{context}: {fault}"));
            let number = |y: &T| if y.to_f64().is_nan() { 0 } else { y.to_f64().to_bits() };
            let bits: Vec<u64> = y.as_slice().iter().map(number).collect();
            assert!(info.is_rival() || bits == *ours.get_or_insert_with(|| bits.clone()), "{context}");
        }
    }
}

pub(crate) fn stencils_blocks_and_scattered_rows<B: Device>(subjects: &[Subject<B>]) {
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

pub(crate) fn large_enough_for_every_schedule<B: Device>(subjects: &[Subject<B>]) {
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

pub(crate) fn random_problems<B: Device>(subjects: &[Subject<B>]) {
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

pub(crate) fn strides_and_beta<B: Device>(subjects: &[Subject<B>]) {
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
        let takes =
            |subject: &&Subject<B>| k > 1 || !subject.info().departs(Departure::NeedsContiguousVectors);
        for plan in plans(subjects.iter().filter(takes), matrix.view(), &problem) {
            for beta in [0.0, 0.5] {
                let mut y = Dense::filled(gapped, 4.0).unwrap();
                if !apply(&plan, (2.0, x.view()), (beta, &mut y)) {
                    continue;
                }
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

pub(crate) fn a_bad_diagonal_names_its_row<B: Device>(subjects: &[Subject<B>]) {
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
            let error = try_prepare(subject, with(diagonal).view(), &problem).unwrap_err();
            let is_named =
                error.to_string() == format!("the diagonal entry of row 1, counted from 0, {cause}");
            assert!(is_named || subject.kernel.info().departs(Departure::NeedsBlocks), "{error}");
            hold(
                std::slice::from_ref(subject),
                &Trial::rounded(with(diagonal).view(), &problem.with_unit_diagonal(true), 1.0).unwrap(),
            );
        }
        let oblong = Csr::from_triplets(1, 2, [(0, 0, 1.0)]).unwrap();
        assert!(matches!(try_prepare(subject, oblong.view(), &problem), Err(Error::Shape(_))));
    }
}

pub(crate) fn new_values_and_refused_ones<B: Device>(subjects: &[Subject<B>]) {
    for (text, problem) in
        ["grid2d:70", "fem:3"].into_iter().flat_map(|text| each_way().map(move |problem| (text, problem)))
    {
        let [first, second] = [Values::Laplacian, Values::Spd].map(|values| generate(text, values));
        for mut plan in plans(subjects, first.view(), &problem) {
            for matrix in [&second, &first, &second] {
                let mut set = |values: &[f64]| plan.0.set_values(&*plan.1.upload(values)?);
                set(matrix.view().values()).unwrap();
                assert!(matches!(set(&vec![0.0; matrix.nnz()]), Err(Error::Singular { row: 0, .. })));
                let trial = Trial::rounded(matrix.view(), &problem, 1.0).unwrap();
                trial
                    .check(solve(&plan, trial.x()).view())
                    .unwrap_or_else(|fault| panic!("{plan:?}: {fault}"));
            }
        }
    }
}

pub(crate) fn one_chain_of_a_million_rows<B: Device>(subjects: &[Subject<B>]) {
    let rows = 1_000_000;
    let below = (1..rows).map(|row| (row, row - 1, -1.0));
    let chain = Csr::from_triplets(rows, rows, below.chain((0..rows).map(|row| (row, row, 1.0)))).unwrap();
    let ones = Dense::filled(DenseShape::vector(rows), 1.0).unwrap();
    for plan in plans(subjects, chain.view(), &Problem::new(Triangle::Lower)) {
        let y = solve(&plan, ones.view());
        assert!(y.as_slice().iter().zip(1..).all(|(&y, count)| y == f64::from(count)), "{plan:?}");
    }
}

/// Rows of every length around those at which a GPU gives them more lanes or more turns, all of which need a long chain.
pub(crate) fn long_rows_among_short_ones<B: Device>(subjects: &[Subject<B>]) {
    let (chain, lengths) = (3000, (0..300).chain([511, 512, 513, 1025, 3000]));
    let long = lengths
        .enumerate()
        .flat_map(|(row, length)| (1..=length).map(move |back| (chain + row, chain + row - back)));
    let entries =
        (1..chain).map(|row| (row, row - 1)).chain(long).chain((4000..60_000).map(|row| (row, row % 3305)));
    let both = entries.flat_map(|(row, column)| [(row, column, 1.0), (59_999 - row, 59_999 - column, 1.0)]);
    let matrix = Values::Spd.apply(Csr::from_triplets(60_000, 60_000, both).unwrap()).unwrap();
    for triangle in [Triangle::Lower, Triangle::Upper] {
        hold(subjects, &Trial::exact(matrix.view(), &Problem::new(triangle)).unwrap());
    }
}

pub(crate) fn any_nan_reaches_just_the_rows_that_need_it<B: Device>(subjects: &[Subject<B>]) {
    let (matrix, problem) = (generate("random:9000:5", Values::Spd), Problem::new(Triangle::Lower));
    let exact =
        subjects.iter().filter(|subject| !subject.kernel.info().departs(Departure::MultipliesPadding));
    for plan in plans(exact, matrix.view(), &problem) {
        for bits in [u64::MAX, u64::MAX >> 1, 0x7ff0_0000_0000_0001, 0xfff8_0000_0000_0000] {
            let x = Dense::from_fn(DenseShape::vector(9000), |row, _| {
                if row % 900 == 7 { f64::from_bits(bits) } else { 1.0 }
            })
            .unwrap();
            let (found, mut wanted) = (solve(&plan, x.view()), vec![0.0; 9000]);
            reference(matrix.view(), &problem, &x, &mut wanted).unwrap();
            assert!(
                found.as_slice().iter().zip(&wanted).all(|(found, wanted)| found.is_nan() == wanted.is_nan()),
                "{plan:?}"
            );
        }
    }
}
