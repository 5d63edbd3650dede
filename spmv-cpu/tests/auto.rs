//! What `cpu-auto` may choose, and that its id pins the choice.

use spmv_core::Csr;
use spmv_core::generate::{Generator, hollow};
use spmv_core::product::{Problem, Trial};
use spmv_cpu::{Executor, product};

fn generate(text: &str) -> Csr<f64> {
    match text.strip_prefix("hollow:10:") {
        Some(full) => hollow(generate(full).view(), 10.try_into().unwrap()).unwrap(),
        None => text.parse::<Generator>().unwrap().generate().unwrap(),
    }
}

#[test]
fn the_choice_is_among_those_that_suit_and_its_id_gives_the_same_bits() {
    let spmv = Problem::new(1);
    for (text, problem, candidates) in [
        ("grid2d:50", spmv, &["cpu-packed", "cpu-merge-path"][..]),
        ("random:300000:1", spmv, &["cpu-tiled", "cpu-merge-path"]),
        ("hollow:10:grid2d:50", spmv, &["cpu-packed", "cpu-dcsr"]),
        ("grid2d:50", spmv.with_expected_calls(99), &["cpu-merge-path"]),
        ("grid2d:50", spmv.with_transpose(true), &["cpu-scatter"]),
        ("random:9000:4", Problem::new(8), &["cpu-merge-path", "cpu-merge-path:lead=0", "cpu-interleaved"]),
        ("grid2d:50", Problem::new(8), &["cpu-merge-path", "cpu-interleaved"]),
        ("grid2d:50", Problem::new(32), &["cpu-merge-path", "cpu-grouped:prefetch=0"]),
        // Its list of misses would take the grouped format past the limit on bytes.
        ("random:70000:8", Problem::new(32), &["cpu-merge-path"]),
    ] {
        let matrix = generate(text);
        let trial = Trial::rounded(matrix.view(), &problem, 1.0, 0.0).unwrap();
        let run = |id: &str| {
            let plan = product::kernel(id).unwrap().prepare(&matrix, &problem, &Executor::default()).unwrap();
            let mut y = trial.initial_y().unwrap();
            plan.apply(1.0, trial.x(), 0.0, &mut y).unwrap();
            assert_eq!(trial.check(y.view()), Ok(()), "{id} on {text}");
            (plan.info().id(), y.as_slice().to_vec())
        };
        let chosen = run("cpu-auto");
        assert!(candidates.contains(&chosen.0.as_str()), "{} on {text}", chosen.0);
        assert!(run(&chosen.0) == chosen, "{text}");
    }
}
