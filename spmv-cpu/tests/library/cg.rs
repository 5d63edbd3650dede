//! Conjugate gradients: right answers, and a typed error for each way to fail.

use spmv_core::cg::{random_right_side, relative_residual};
use spmv_cpu::cg::{self, Cause, Hooks, Outcome, Preconditioner, Product, Settings};
use spmv_cpu::generate::Values;
use spmv_cpu::{Csr, Error, Executor};

use crate::generate;

const ALL: [Preconditioner; 4] = [
    Preconditioner::None,
    Preconditioner::Jacobi,
    Preconditioner::GaussSeidel,
    Preconditioner::IncompleteCholesky,
];

fn spd(text: &str) -> Csr<f64> {
    Values::Spd.apply(generate(text)).unwrap()
}

fn dense<const N: usize>(rows: [[f64; N]; N]) -> Csr<f64> {
    let entries = (0..N * N).map(|at| (at / N, at % N, rows[at / N][at % N]));
    Csr::from_triplets(N, N, entries.filter(|entry| entry.2 != 0.0)).unwrap()
}

fn solve(matrix: &Csr<f64>, settings: Settings) -> spmv_cpu::Result<Outcome> {
    let (b, mut x) = (random_right_side(matrix.rows()).unwrap(), vec![0.0; matrix.rows()]);
    let outcome = cg::solve(matrix, &b, &mut x, &settings)?;
    let (residual, rounding) = relative_residual(matrix.view(), &b, &x);
    assert!(residual <= 1e-8 + rounding && (residual - outcome.residual).abs() <= rounding);
    Ok(outcome)
}

fn cause(solved: spmv_cpu::Result<Outcome>) -> Cause {
    match solved {
        Err(Error::NotSolved { cause, .. }) => cause,
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_kernel_solves_in_about_as_many_iterations_and_better_preconditioners_take_fewer() {
    for matrix in [spd("fem:5"), spd("mesh:5000")] {
        let b: Vec<f64> = random_right_side(matrix.rows()).unwrap();
        let counts = ALL.map(|preconditioner| {
            let ours = solve(&matrix, Settings::new(preconditioner)).unwrap().iterations;
            for kernel in cg::kernels() {
                let mut solver =
                    kernel.prepare(&matrix, &Settings::new(preconditioner), &Executor::default()).unwrap();
                let theirs = solver.solve(&b, &mut vec![0.0; b.len()]).unwrap().iterations;
                assert!(theirs.abs_diff(ours) <= 2 + ours / 20, "{kernel:?}: {theirs} and {ours}");
            }
            ours
        });
        assert!(counts.is_sorted_by(|more, fewer| more > fewer), "{counts:?}");
    }
}

#[test]
fn without_fill_the_incomplete_factor_is_the_whole_one() {
    let arrow =
        (0..3000).flat_map(|row| [(row, 3000, 1.0), (3000, row, 1.0), (3001, 3000, 1.0), (3000, 3001, 1.0)]);
    let arrow = Values::Spd.apply(Csr::from_triplets(3002, 3002, arrow).unwrap()).unwrap();
    for matrix in [spd("dense:300x300"), arrow] {
        assert_eq!(solve(&matrix, Settings::new(Preconditioner::IncompleteCholesky)).unwrap().iterations, 1);
    }
}

#[test]
fn a_negative_pivot_of_a_definite_matrix_is_shifted_away() {
    // Kershaw's example (1978).
    let matrix =
        dense([[3.0, -2.0, 0.0, 2.0], [-2.0, 3.0, -2.0, 0.0], [0.0, -2.0, 3.0, -2.0], [2.0, 0.0, -2.0, 3.0]]);
    assert!(solve(&matrix, Settings::new(Preconditioner::IncompleteCholesky)).unwrap().iterations <= 5);
}

#[test]
fn the_threads_change_no_bit() {
    let matrix = spd("grid3d:40");
    let b: Vec<f64> = random_right_side(matrix.rows()).unwrap();
    for preconditioner in ALL {
        let [alone, shared] = [1, 5].map(|threads| {
            let (executor, mut x) = (Executor::unpinned(threads).unwrap(), vec![0.0; b.len()]);
            let settings = Settings::new(preconditioner).with_tolerance(1e-2);
            cg::kernels()[0].prepare(&matrix, &settings, &executor).unwrap().solve(&b, &mut x).unwrap();
            x
        });
        assert!(alone == shared, "{preconditioner:?}");
    }
}

#[test]
fn the_size_of_b_does_not_matter() {
    let matrix = spd("grid2d:12");
    let solution = |size: f64| {
        let mut x = vec![0.0; 144];
        cg::solve(&matrix, &[size; 144], &mut x, &Settings::default()).unwrap();
        x.iter().map(|x| x / size).collect::<Vec<f64>>()
    };
    assert!([2f64.powi(-900), 2f64.powi(900)].map(solution) == [1.0, 1.0].map(solution));
    let (single, mut x) = (matrix.cast::<f32>().unwrap(), [0.0; 144]);
    let b: Vec<f32> = random_right_side::<f32>(144).unwrap().iter().map(|b| b * 1e-30).collect();
    cg::solve(&single, &b, &mut x, &Settings::default()).unwrap();
    assert!(relative_residual(single.view(), &b, &x).0 < 2e-4);

    let mut x = [7.0; 144];
    assert_eq!(cg::solve(&matrix, &[0.0; 144], &mut x, &Settings::default()).unwrap().iterations, 0);
    assert_eq!(x, [0.0; 144]);
}

#[test]
fn each_failure_has_its_cause() {
    let (plain, grid) = (Settings::new(Preconditioner::None), spd("grid2d:30"));
    assert_eq!(cause(solve(&dense([[1.0, 3.0], [3.0, 1.0]]), plain)), Cause::Indefinite);
    assert_eq!(cause(solve(&dense([[1.0, f64::NAN], [f64::NAN, 1.0]]), plain)), Cause::Breakdown);
    assert_eq!(cause(solve(&grid, plain.with_max_iterations(5))), Cause::Limit);
    assert_eq!(cause(solve(&grid, plain.with_tolerance(1e-30))), Cause::Stagnation);
    let skew =
        (0..500).flat_map(|row| [(row, row, 1.0), (row, (row + 1) % 500, 2.0), ((row + 1) % 500, row, -2.0)]);
    assert_eq!(cause(solve(&Csr::from_triplets(500, 500, skew).unwrap(), plain)), Cause::NotSymmetric);
    for preconditioner in &ALL[1..] {
        for diagonal in [0.0, -1.0] {
            let solved = solve(&dense([[1.0, 0.5], [0.5, diagonal]]), Settings::new(*preconditioner));
            assert!(matches!(solved, Err(Error::Singular { row: 1, .. })));
        }
    }
    assert!(matches!(solve(&grid, plain.with_tolerance(f64::NAN)), Err(Error::InvalidArgument(_))));
    assert!(matches!(solve(&generate("dense:2x3"), plain), Err(Error::Shape(_))));
    assert!(matches!(cg::solve(&grid, &[1.0; 900], &mut [0.0; 3], &plain), Err(Error::Shape(_))));
    assert!(matches!(
        cg::solve(&grid, &[f64::NAN; 900], &mut [0.0; 900], &plain),
        Err(Error::InvalidArgument(_))
    ));
}

#[test]
fn the_callers_own_preconditioner_watcher_and_guess() {
    let (matrix, b) = (dense([[2.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 8.0]]), [2.0, 8.0, 24.0]);
    let mut solver = cg::solver(&matrix, &Settings::new(Preconditioner::None)).unwrap();
    let dividing = |sign: f64| {
        Hooks::default().with_preconditioner(move |r: &[f64], z: &mut [f64]| {
            (0..3).for_each(|row| z[row] = sign * r[row] / f64::from(2 << row));
            Ok(())
        })
    };
    let mut x = [0.0; 3];
    assert_eq!(cause(solver.solve_with(&b, &mut x, dividing(-1.0))), Cause::IndefinitePreconditioner);
    assert_eq!((solver.solve_with(&b, &mut x, dividing(1.0)).unwrap().iterations, x), (1, [1.0, 2.0, 3.0]));
    assert_eq!(solver.solve(&b, &mut x).unwrap().iterations, 0);
    let stop = Hooks::default().with_watcher(|so_far| Err(Error::Backend(so_far.iterations.to_string())));
    x = [0.0; 3];
    let stopped = cg::solver(&matrix, &Settings::default()).unwrap().solve_with(&b, &mut x, stop);
    assert_eq!((stopped.unwrap_err().to_string().as_str(), x), ("1", [1.0, 2.0, 3.0]));
}

#[test]
fn a_guess_just_above_the_tolerance_is_improved_by_more_than_rounding_could_undo() {
    let (matrix, mut x) = (spd("grid2d:30"), vec![0.0; 900]);
    let mut within =
        |tolerance| cg::solve(&matrix, &[1.0; 900], &mut x, &Settings::default().with_tolerance(tolerance));
    let first = within(1e-4).unwrap().residual;
    assert!(within(0.99 * first).unwrap().residual < 0.3 * first);
}

#[test]
fn a_scrambled_grid_is_solved_in_a_better_order_that_the_caller_never_sees() {
    let (grid, rows) = (spd("grid2d:400"), 160_000);
    let mut places: Vec<usize> = (0..rows).collect();
    let keys: Vec<f64> = random_right_side(rows).unwrap();
    places.sort_by(|&left, &right| keys[left].total_cmp(&keys[right]));
    let scrambled = grid.view().entries().map(|(row, column, value)| (places[row], places[column], value));
    let matrix = Csr::from_triplets(rows, rows, scrambled).unwrap();
    let settings = Settings::default().with_tolerance(1e-2);
    let mut solver = cg::solver(&matrix, &settings).unwrap();
    assert!(solver.bytes() > cg::solver(&grid, &settings).unwrap().bytes() + 12 * matrix.nnz());

    let diagonal: Vec<f64> =
        matrix.view().entries().filter(|entry| entry.0 == entry.1).map(|entry| entry.2).collect();
    let jacobi = Hooks::default().with_preconditioner(|r: &[f64], z: &mut [f64]| {
        (0..rows).for_each(|row| z[row] = r[row] / diagonal[row]);
        Ok(())
    });
    let [built_in, own] = [Hooks::default(), jacobi].map(|hooks| {
        let mut x = vec![0.0; rows];
        let outcome = solver.solve_with(&keys, &mut x, hooks).unwrap();
        assert!(relative_residual(matrix.view(), &keys, &x).0 <= 1e-2);
        outcome.iterations
    });
    assert_eq!(built_in, own);
}

#[test]
fn a_long_product_in_panels_is_the_plain_one() {
    let matrix = Values::Laplacian.apply(generate("grid2d:1030")).unwrap();
    let x: Vec<f64> = random_right_side(matrix.rows()).unwrap();
    let (mut found, mut wanted) = (vec![f64::NAN; x.len()], vec![0.0; x.len()]);
    let sum = Product::new(&matrix, &Executor::default()).unwrap().mul_dot(&x, &mut found).unwrap();
    spmv_cpu::plan(&matrix).unwrap().mul(&x, &mut wanted).unwrap();
    assert!(found.iter().zip(&wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-13));
    assert!((sum / x.iter().zip(&wanted).map(|(x, y)| x * y).sum::<f64>() - 1.0).abs() < 1e-11);
}
