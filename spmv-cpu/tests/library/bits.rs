//! The same input gives the same bits, on any number of threads.

use std::collections::BTreeSet;
use std::sync::Arc;

use spmv_core::product::Trial;
use spmv_cpu::generate::{Values, hollow, plus_transpose};
use spmv_cpu::{Csr, Executor, Layout, Problem, product};

use crate::generate;

fn executors() -> [Executor; 5] {
    let pool = |threads: usize| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    [1, 2, 3, 8, 16].map(|threads| Executor::from_pool(Arc::new(pool(threads))))
}

/// Returns the name of the kernel that did the work.
fn assert_one_result(id: &str, matrix: &Csr<f64>, problem: Problem, executors: &[Executor]) -> &'static str {
    let trial = Trial::rounded(matrix.view(), &problem, 0.7, -1.3).unwrap();
    let run = |executor: &Executor| {
        let plan = product::kernel(id).unwrap().prepare(matrix, &problem, executor).unwrap();
        let mut y = trial.initial_y().unwrap();
        plan.apply(0.7, trial.x(), -1.3, &mut y).unwrap();
        (plan.info().name(), y)
    };
    let (name, first) = run(&executors[0]);
    let case = format!("{name} on {} entries, {problem:?}", matrix.nnz());
    assert_eq!(trial.check(first.view()), Ok(()), "{case}");
    for executor in &executors[1..] {
        let (other, y) = run(executor);
        assert!(other == name && y.as_slice() == first.as_slice(), "{} threads: {case}", executor.threads());
    }
    name
}

#[test]
fn the_default_gives_one_result() {
    let (executors, mut chosen) = (executors(), BTreeSet::new());
    let mut check = |matrix: &Csr<f64>, problem: Problem| {
        for (calls, is_transposed) in [(1, false), (1, true), (1000, false), (1000, true)] {
            let problem = problem.with_expected_calls(calls).with_transpose(is_transposed);
            chosen.insert(assert_one_result("cpu-auto", matrix, problem, &executors));
        }
    };
    let by_columns = Problem::new(5).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor);
    for text in ["stencil27:15", "fem:8", "rmat:12", "wheel:30000", "dense:3x30000", "mesh:6000"] {
        let matrix = generate(text);
        [Problem::new(1), Problem::new(8), by_columns]
            .into_iter()
            .for_each(|problem| check(&matrix, problem));
    }
    check(&Values::Laplacian.apply(generate("grid3d:30")).unwrap(), Problem::new(1));
    check(&hollow(generate("grid2d:200").view(), 10.try_into().unwrap()).unwrap(), Problem::new(1));
    check(&generate("random:400000:2"), Problem::new(1));
    check(&generate("random:50000:4"), Problem::new(16));
    let all = ["dcsr", "grouped", "interleaved", "merge-path", "packed", "scatter", "tiled"];
    assert_eq!(chosen.into_iter().collect::<Vec<&str>>(), all.map(|name| format!("cpu-{name}")));
}

#[test]
fn so_does_the_symmetric_kernel() {
    let executors = executors();
    for (text, k) in [("grid2d:200", 1), ("grid2d:200", 3), ("random:2000:40", 1), ("rmat:12", 8)] {
        let matrix = plus_transpose(generate(text).view()).unwrap();
        assert_one_result("cpu-symmetric", &matrix, Problem::new(k), &executors);
    }
}

#[test]
fn and_so_do_mirrored_blocks() {
    let matrix = Values::Random.apply(generate("fem:13")).unwrap();
    assert_one_result("cpu-packed:mirror=1", &matrix, Problem::new(1), &executors());
}
