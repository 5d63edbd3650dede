//! Conjugate gradients: right answers, and a typed error for each way to fail.

use spmv_core::cg::{
    Cause, Hooks, Kernel, Outcome, Preconditioner, Settings, random_right_side, relative_residual,
};
use spmv_core::generate::{Generator, Values};
use spmv_core::{Csr, Error, Result, Scalar};

use crate::device::Device;
use crate::subject::wanted;

const ALL: [Preconditioner; 4] = [
    Preconditioner::None,
    Preconditioner::Jacobi,
    Preconditioner::GaussSeidel,
    Preconditioner::IncompleteCholesky,
];

pub(crate) struct Subject<B: Device> {
    kernel: Kernel<B>,
    executor: B,
}

/// Ours, and those that `SPMV_TEST_KERNELS` names.
fn run<B: Device>(kernels: Vec<Kernel<B>>, executor: &B, test: fn(&Subject<B>, &[Subject<B>])) {
    let subject = |kernel: &Kernel<B>| Subject { kernel: kernel.clone(), executor: executor.clone() };
    test(&subject(&kernels[0]), &wanted(kernels.iter().map(subject), |subject| subject.kernel.info()));
}

pub(crate) fn on_cpu(test: fn(&Subject<spmv_cpu::Executor>, &[Subject<spmv_cpu::Executor>])) {
    run(spmv_cpu::cg::kernels(), &spmv_cpu::Executor::default(), test);
}

#[cfg(feature = "cuda")]
pub(crate) fn on_gpu(test: fn(&Subject<spmv_gpu::Executor>, &[Subject<spmv_gpu::Executor>])) {
    run(spmv_gpu::cg::kernels(), &spmv_gpu::Executor::open(0).unwrap(), test);
}

impl<B: Device> Subject<B> {
    /// On vectors of the host's.
    fn solve_with<T: Scalar>(
        &self,
        (matrix, settings): (&Csr<T>, Settings),
        (b, x): (&[T], &mut [T]),
        hooks: Hooks<'_, B::Slice<T>>,
    ) -> Result<Outcome> {
        let Self { kernel, executor } = self;
        let (matrix, b, mut own_x) =
            (executor.hold(matrix.view())?, executor.upload(b)?, executor.upload(x)?);
        let solved =
            kernel.prepare(B::held::<T>(&matrix), &settings, executor)?.solve_with(&b, &mut own_x, hooks);
        executor.download(&*own_x, x).and(solved)
    }

    fn solve_for<T: Scalar>(
        &self,
        matrix: &Csr<T>,
        b: &[T],
        x: &mut [T],
        settings: Settings,
    ) -> Result<Outcome> {
        self.solve_with((matrix, settings), (b, x), Hooks::default())
    }

    /// From zero for a random b, and checked.
    fn solve(&self, matrix: &Csr<f64>, settings: Settings) -> Result<Outcome> {
        let (b, mut x) = (random_right_side(matrix.rows()).unwrap(), vec![0.0; matrix.rows()]);
        let outcome = self.solve_for(matrix, &b, &mut x, settings)?;
        let (residual, rounding) = relative_residual(matrix.view(), &b, &x);
        assert!(residual <= 1e-8 + rounding && (residual - outcome.residual).abs() <= rounding);
        Ok(outcome)
    }
}

fn generate(text: &str) -> Csr<f64> {
    text.parse::<Generator>().unwrap().generate().unwrap()
}

fn spd(text: &str) -> Csr<f64> {
    Values::Spd.apply(generate(text)).unwrap()
}

fn dense<const N: usize>(rows: [[f64; N]; N]) -> Csr<f64> {
    let entries = (0..N * N).map(|at| (at / N, at % N, rows[at / N][at % N]));
    Csr::from_triplets(N, N, entries.filter(|entry| entry.2 != 0.0)).unwrap()
}

fn cause(solved: Result<Outcome>) -> Cause {
    match solved {
        Err(Error::NotSolved { cause, .. }) => cause,
        other => panic!("{other:?}"),
    }
}

/// The CPU's are the standard for both backends. On a grid with one diagonal entry, Jacobi changes nothing.
pub(crate) fn every_kernel_takes_about_as_many_iterations_and_better_preconditioners_fewer<B: Device>(
    _: &Subject<B>,
    all: &[Subject<B>],
) {
    let grid = Values::Laplacian.apply(generate("grid2d:50")).unwrap();
    for (matrix, first) in [(spd("fem:5"), 0), (spd("mesh:5000"), 0), (grid, 1)] {
        let b: Vec<f64> = random_right_side(matrix.rows()).unwrap();
        let counts = ALL.map(Settings::new).map(|settings| {
            let standard =
                spmv_cpu::cg::solve(&matrix, &b, &mut vec![0.0; b.len()], &settings).unwrap().iterations;
            for subject in all {
                let found = subject.solve(&matrix, settings).unwrap().iterations;
                assert!(
                    found.abs_diff(standard) <= 2 + standard / 20,
                    "{:?}: {found} and {standard}",
                    subject.kernel
                );
            }
            standard
        });
        assert!(counts[first..].is_sorted_by(|more, fewer| more > fewer), "{counts:?}");
    }
}

pub(crate) fn without_fill_the_incomplete_factor_is_the_whole_one<B: Device>(
    ours: &Subject<B>,
    _: &[Subject<B>],
) {
    let arrow =
        (0..3000).flat_map(|row| [(row, 3000, 1.0), (3000, row, 1.0), (3001, 3000, 1.0), (3000, 3001, 1.0)]);
    let arrow = Values::Spd.apply(Csr::from_triplets(3002, 3002, arrow).unwrap()).unwrap();
    for matrix in [spd("dense:300x300"), arrow] {
        assert_eq!(
            ours.solve(&matrix, Settings::new(Preconditioner::IncompleteCholesky)).unwrap().iterations,
            1
        );
    }
}

pub(crate) fn a_negative_pivot_of_a_definite_matrix_is_shifted_away<B: Device>(
    _: &Subject<B>,
    all: &[Subject<B>],
) {
    // Kershaw's example (1978).
    let matrix =
        dense([[3.0, -2.0, 0.0, 2.0], [-2.0, 3.0, -2.0, 0.0], [0.0, -2.0, 3.0, -2.0], [2.0, 0.0, -2.0, 3.0]]);
    for subject in all {
        assert!(
            subject.solve(&matrix, Settings::new(Preconditioner::IncompleteCholesky)).unwrap().iterations
                <= 5
        );
    }
}

pub(crate) fn the_size_of_b_does_not_matter<B: Device>(ours: &Subject<B>, _: &[Subject<B>]) {
    let (matrix, usual) = (spd("grid2d:12"), Settings::default());
    let solution = |size: f64| {
        let mut x = vec![0.0; 144];
        ours.solve_for(&matrix, &[size; 144], &mut x, usual).unwrap();
        x.iter().map(|x| x / size).collect::<Vec<f64>>()
    };
    assert!([2f64.powi(-900), 2f64.powi(900)].map(solution) == [1.0, 1.0].map(solution));
    let single = matrix.cast::<f32>().unwrap();
    let b: Vec<f32> = random_right_side::<f32>(144).unwrap().iter().map(|b| b * 1e-30).collect();
    for preconditioner in ALL {
        let mut x = [0.0; 144];
        ours.solve_for(&single, &b, &mut x, Settings::new(preconditioner)).unwrap();
        assert!(relative_residual(single.view(), &b, &x).0 < 2e-4);
        let empty = Csr::<f64>::from_triplets(0, 0, []).unwrap();
        assert_eq!(
            ours.solve_for(&empty, &[], &mut [], Settings::new(preconditioner)).unwrap().iterations,
            0
        );
    }

    let mut x = [7.0; 144];
    assert_eq!(ours.solve_for(&matrix, &[0.0; 144], &mut x, usual).unwrap().iterations, 0);
    assert_eq!(x, [0.0; 144]);
}

pub(crate) fn each_failure_has_its_cause<B: Device>(ours: &Subject<B>, _: &[Subject<B>]) {
    let (plain, grid) = (Settings::new(Preconditioner::None), spd("grid2d:30"));
    assert_eq!(cause(ours.solve(&dense([[1.0, 3.0], [3.0, 1.0]]), plain)), Cause::Indefinite);
    assert_eq!(cause(ours.solve(&dense([[1.0, f64::NAN], [f64::NAN, 1.0]]), plain)), Cause::Breakdown);
    for limit in [0, 5] {
        let solved = ours.solve(&grid, plain.with_max_iterations(limit));
        assert!(
            matches!(solved, Err(Error::NotSolved { cause: Cause::Limit, outcome }) if outcome.iterations == limit)
        );
    }
    assert_eq!(cause(ours.solve(&grid, plain.with_tolerance(1e-30))), Cause::Stagnation);
    let skew =
        (0..500).flat_map(|row| [(row, row, 1.0), (row, (row + 1) % 500, 2.0), ((row + 1) % 500, row, -2.0)]);
    assert_eq!(cause(ours.solve(&Csr::from_triplets(500, 500, skew).unwrap(), plain)), Cause::NotSymmetric);
    for preconditioner in &ALL[1..] {
        for diagonal in [0.0, -1.0] {
            let solved = ours.solve(&dense([[1.0, 0.5], [0.5, diagonal]]), Settings::new(*preconditioner));
            assert!(matches!(solved, Err(Error::Singular { row: 1, .. })));
        }
    }
    assert!(matches!(ours.solve(&grid, plain.with_tolerance(f64::NAN)), Err(Error::InvalidArgument(_))));
    assert!(matches!(ours.solve(&generate("dense:2x3"), plain), Err(Error::Shape(_))));
    assert!(matches!(ours.solve_for(&grid, &[1.0; 900], &mut [0.0; 3], plain), Err(Error::Shape(_))));
    for (b, guess) in [(f64::NAN, 0.0), (1.0, f64::NEG_INFINITY)] {
        assert!(matches!(
            ours.solve_for(&grid, &[b; 900], &mut [guess; 900], plain),
            Err(Error::InvalidArgument(_))
        ));
    }
}

pub(crate) fn the_callers_own_preconditioner_watcher_and_guess<B: Device>(
    ours: &Subject<B>,
    _: &[Subject<B>],
) {
    let (matrix, b) = (dense([[2.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 8.0]]), [2.0, 8.0, 24.0]);
    let (plain, executor) = (Settings::new(Preconditioner::None), &ours.executor);
    let dividing = |sign: f64| {
        Hooks::default().with_preconditioner(move |r: &B::Slice<f64>, z: &mut B::Slice<f64>| {
            let divided: Vec<f64> =
                executor.read::<f64>(r).iter().zip([2.0, 4.0, 8.0]).map(|(r, by)| sign * r / by).collect();
            executor.write(&divided, z, 0);
            Ok(())
        })
    };
    let mut x = [0.0; 3];
    assert_eq!(
        cause(ours.solve_with((&matrix, plain), (&b, &mut x), dividing(-1.0))),
        Cause::IndefinitePreconditioner
    );
    let iterations = ours.solve_with((&matrix, plain), (&b, &mut x), dividing(1.0)).unwrap().iterations;
    assert_eq!((iterations, x), (1, [1.0, 2.0, 3.0]));
    assert_eq!(ours.solve_for(&matrix, &b, &mut x, plain).unwrap().iterations, 0);
    let stop = Hooks::default().with_watcher(|so_far| Err(Error::Backend(so_far.iterations.to_string())));
    x = [0.0; 3];
    let stopped = ours.solve_with((&matrix, Settings::default()), (&b, &mut x), stop);
    assert_eq!((stopped.unwrap_err().to_string().as_str(), x), ("1", [1.0, 2.0, 3.0]));

    let mut seen: Vec<Outcome> = Vec::new();
    let watching = Hooks::default().with_watcher(|so_far| {
        seen.push(so_far);
        Ok(())
    });
    let outcome = ours
        .solve_with(
            (&spd("grid2d:40"), plain),
            (&random_right_side(1600).unwrap(), &mut [0.0; 1600]),
            watching,
        )
        .unwrap();
    assert!(
        outcome.iterations > 128 && seen.iter().map(|so_far| so_far.iterations).eq(1..=outcome.iterations)
    );
    assert_eq!(seen.iter().position(|so_far| so_far.residual <= 1e-8), Some(outcome.iterations - 1));
}

pub(crate) fn a_guess_just_above_the_tolerance_is_improved_by_more_than_rounding_could_undo<B: Device>(
    ours: &Subject<B>,
    _: &[Subject<B>],
) {
    let (matrix, b, mut x) = (spd("grid2d:30"), random_right_side(900).unwrap(), vec![0.0; 900]);
    let mut within =
        |tolerance| ours.solve_for(&matrix, &b, &mut x, Settings::default().with_tolerance(tolerance));
    let first = within(1e-4).unwrap().residual;
    assert!(within(0.99 * first).unwrap().residual < 0.3 * first);
}
