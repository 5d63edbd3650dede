//! What only the CPU's conjugate gradients have. The battery has the rest.

use spmv_core::cg::{random_right_side, relative_residual};
use spmv_cpu::cg::{self, Hooks, Preconditioner, Product, Settings};
use spmv_cpu::generate::Values;
use spmv_cpu::{Csr, Executor};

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
