//! The forms of `cpu-packed` and `cpu-tiled` that only some values or patterns take.

use spmv_core::product::Trial;
use spmv_cpu::generate::Values;
use spmv_cpu::{Csr, Executor, Isa, Layout, Plan, Problem, product};

use crate::generate;

pub(crate) fn executors() -> impl Iterator<Item = Executor> {
    [Isa::Portable, Isa::Neon, Isa::Avx2, Isa::Avx512]
        .into_iter()
        .filter_map(|isa| Executor::default().with_isa(isa).ok())
}

fn problems() -> [Problem; 2] {
    [Problem::new(1), Problem::new(5).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor)]
}

pub(crate) fn assert_multiplies(plan: &Plan<'_, f64>, matrix: &Csr<f64>) {
    let trial = Trial::rounded(matrix.view(), plan.problem(), -2.0, 0.5).unwrap();
    let mut y = trial.initial_y().unwrap();
    plan.apply(-2.0, trial.x(), 0.5, &mut y).unwrap();
    assert_eq!(trial.check(y.view()), Ok(()), "{plan:?} on {} entries", matrix.nnz());
}

/// Each entry becomes a dense block of 3 x 3.
pub(crate) fn with_blocks(nodes: &Csr<f64>) -> Csr<f64> {
    let block = |(row, column, value): (usize, usize, f64)| {
        (0..9).map(move |at| (3 * row + at / 3, 3 * column + at % 3, value + at as f64))
    };
    Csr::from_triplets(3 * nodes.rows(), 3 * nodes.cols(), nodes.view().entries().flat_map(block)).unwrap()
}

#[test]
fn repeating_values_are_stored_once_and_give_way_to_any_others() {
    for (pattern, values) in [
        (generate("grid2d:203"), Values::Laplacian),
        (generate("stencil27:24"), Values::Laplacian),
        (generate("rmat:11"), Values::Ones),
        (with_blocks(&generate("random:500:11")), Values::Ones),
    ] {
        let repeating = values.apply(pattern.clone()).unwrap();
        let mut all_but_one = repeating.clone();
        all_but_one.values_mut()[pattern.nnz() / 3] = 7.0;
        for (executor, problem) in executors().flat_map(|on| problems().map(|problem| (on.clone(), problem)))
        {
            let prepare =
                |matrix| product::kernel("cpu-packed").unwrap().prepare(matrix, &problem, &executor);
            let mut plan = prepare(&repeating).unwrap();
            assert_multiplies(&plan, &repeating);
            let (few, all) = (plan.bytes(), prepare(&pattern).unwrap().bytes());
            assert!(few + 3 * pattern.nnz() < all, "{few} and {all} bytes for {} entries", pattern.nnz());
            for next in [&all_but_one, &pattern, &repeating] {
                plan.set_values(next.view().values()).unwrap();
                assert_multiplies(&plan, next);
            }
        }
    }
}

#[test]
fn a_block_has_one_index() {
    for nodes in ["random:500:16", "mesh:500"] {
        let matrix = with_blocks(&generate(nodes));
        for (executor, problem) in executors().flat_map(|on| problems().map(|problem| (on.clone(), problem)))
        {
            let plan = product::kernel("cpu-packed").unwrap().prepare(&matrix, &problem, &executor).unwrap();
            assert_multiplies(&plan, &matrix);
            assert!(
                2 * plan.bytes() < 19 * matrix.nnz(),
                "{} bytes for {} entries",
                plan.bytes(),
                matrix.nnz()
            );
        }
    }
}

#[test]
fn tiles_keep_a_lone_value_once_and_take_any_others() {
    let pattern = generate("random:9000:8");
    let mut lone = pattern.clone();
    lone.values_mut().fill(-0.3);
    let mut all_but_last = lone.clone();
    all_but_last.values_mut()[pattern.nnz() - 1] = 0.3;
    let ones = Values::Ones.apply(pattern.clone()).unwrap();
    let tiled = product::kernel("cpu-tiled").unwrap();
    let mut plan = tiled.prepare(&lone, &Problem::new(1), &Executor::default()).unwrap();
    assert_multiplies(&plan, &lone);
    for (next, is_small) in [(&ones, true), (&all_but_last, false), (&pattern, false), (&lone, false)] {
        plan.set_values(next.view().values()).unwrap();
        assert_multiplies(&plan, next);
        assert_eq!(plan.bytes() < 6 * pattern.nnz(), is_small);
    }
}
