//! The form of `cpu-packed` for a symmetric matrix of 3 x 3 blocks.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use spmv_core::product::Trial;
use spmv_cpu::generate::Values;
use spmv_cpu::{Csr, DenseShape, DenseView, DenseViewMut, Executor, Layout, Plan, Problem, product};

use crate::generate;
use crate::packed::{assert_multiplies, executors, with_blocks};

const MIRRORED: &str = "cpu-packed:mirror=1";

fn symmetric(pattern: Csr<f64>) -> Csr<f64> {
    Values::Random.apply(pattern).unwrap()
}

fn prepare<'a>(matrix: &'a Csr<f64>, executor: &Executor) -> Plan<'a, f64> {
    product::kernel(MIRRORED).unwrap().prepare(matrix, &Problem::new(1), executor).unwrap()
}

/// Checks its product too.
fn keeps_half(plan: &Plan<'_, f64>, matrix: &Csr<f64>) -> bool {
    assert_multiplies(plan, matrix);
    plan.bytes() < 7 * matrix.nnz()
}

#[test]
fn half_the_blocks_are_kept_in_any_precision_and_instruction_set() {
    for matrix in [generate("fem:10"), with_blocks(&generate("mesh:3000"))].map(symmetric) {
        let single = matrix.cast::<f32>().unwrap();
        let trial = Trial::exact(single.view(), &Problem::new(1), 1.0, 0.0).unwrap();
        for executor in executors() {
            assert!(keeps_half(&prepare(&matrix, &executor), &matrix));
            let plan = product::kernel(MIRRORED).unwrap().prepare(trial.matrix(), trial.problem(), &executor);
            let (plan, mut y) = (plan.unwrap(), trial.initial_y().unwrap());
            plan.mul(trial.x(), &mut y).unwrap();
            assert!(trial.check(y.view()).is_ok() && plan.bytes() < 4 * matrix.nnz());
        }
    }
}

#[test]
fn the_operands_may_have_gaps() {
    let matrix = symmetric(generate("fem:4"));
    let (plan, rows) = (prepare(&matrix, &Executor::default()), matrix.rows());
    let (x, mut y) = ((0..2 * rows).map(|at| (at % 7) as f64).collect::<Vec<f64>>(), vec![9.0; 2 * rows]);
    let shape = DenseShape::new(rows, 1, Layout::RowMajor).with_stride(2).unwrap();
    plan.mul(DenseView::new(&x, shape).unwrap(), DenseViewMut::new(&mut y, shape).unwrap()).unwrap();
    let mut plain = vec![0.0; rows];
    plan.mul(&x.iter().copied().step_by(2).collect::<Vec<f64>>(), &mut plain).unwrap();
    assert_eq!(y, plain.iter().flat_map(|&sum| [sum, 9.0]).collect::<Vec<f64>>());
}

#[test]
fn one_entry_without_its_image_gives_the_usual_form() {
    let matrix = symmetric(generate("fem:6"));
    let entries = || matrix.view().entries();
    let of = |entries: Vec<(usize, usize, f64)>| {
        Csr::from_triplets(matrix.rows(), matrix.cols(), entries).unwrap()
    };
    for node in (1..matrix.rows() / 3 - 1).step_by(23) {
        let [first, last] = [3 * node, 3 * node + 2];
        let other = matrix.view().row(first).0[0] as usize;
        let changed = |at: (usize, usize)| of(entries().chain([(at.0, at.1, 1.0)]).collect());
        for near in [
            changed((last, other + 1)),
            changed((other + 1, last)),
            changed((first, last)),
            of(entries().filter(|&(row, column, _)| (row, column) != (last, other)).collect()),
            of(entries().filter(|&(row, column, _)| [row / 3, column / 3] != [node, other / 3]).collect()),
            of(entries().filter(|&(row, column, _)| [row / 3, column / 3] != [other / 3, node]).collect()),
            of(entries().filter(|&(row, column, _)| [row / 3, column / 3] != [node; 2]).collect()),
        ] {
            assert!(!keeps_half(&prepare(&near, &Executor::default()), &near), "node {node}");
        }
    }
}

#[test]
fn new_values_need_not_be_symmetric() {
    let matrix = symmetric(generate("fem:8"));
    let (other, mut lopsided) = (Values::Spd.apply(matrix.clone()).unwrap(), matrix.clone());
    lopsided.values_mut()[matrix.nnz() / 3] += 1.0;
    assert!(!lopsided.view().is_symmetric());
    let mut plan = prepare(&matrix, &Executor::default());
    for (next, is_small) in [(&other, true), (&lopsided, false), (&matrix, false)] {
        plan.set_values(next.view().values()).unwrap();
        assert_eq!(keeps_half(&plan, next), is_small);
    }
}

#[test]
fn the_default_takes_it_past_the_cache_unless_the_values_repeat() {
    let large = symmetric(generate("fem:22"));
    let choice = |matrix: &Csr<f64>| spmv_cpu::plan(matrix).unwrap().info().id();
    assert_eq!(choice(&large), MIRRORED);
    assert_eq!(choice(&Values::Ones.apply(large).unwrap()), "cpu-packed");
    assert_eq!(choice(&symmetric(generate("fem:8"))), "cpu-packed");
}

#[test]
fn losing_the_symmetry_does_not_wait_in_rayon() {
    let matrix = symmetric(generate("fem:15"));
    let mut lopsided = matrix.clone();
    lopsided.values_mut()[matrix.nnz() / 3] += 1.0;
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let mut plan = prepare(&matrix, &Executor::from_pool(pool.clone()));
    let ((tell, told), (report, reported)) = (mpsc::channel::<()>(), mpsc::channel());
    pool.spawn(move || report.send(told.recv_timeout(Duration::from_secs(60))).unwrap());
    plan.set_values(lopsided.view().values()).unwrap();
    drop(tell);
    assert_eq!(reported.recv().unwrap(), Err(mpsc::RecvTimeoutError::Disconnected));
    assert!(!keeps_half(&plan, &lopsided) && plan.bytes() < 10 * matrix.nnz());
}
