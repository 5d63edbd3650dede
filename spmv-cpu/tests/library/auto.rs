//! The id of `cpu-auto`'s choice pins it. What it chooses is tested beside it.

use spmv_core::product::Trial;
use spmv_cpu::{Executor, Problem, product};

use crate::generate;

#[test]
fn the_id_of_the_choice_gives_the_same_bits() {
    let spmv = Problem::new(1);
    for (text, problem) in [
        ("grid2d:50", spmv),
        ("random:300000:1", spmv),
        ("grid2d:50", spmv.with_transpose(true)),
        ("random:9000:4", Problem::new(8)),
        ("grid2d:50", Problem::new(32)),
    ] {
        let matrix = generate(text);
        let trial = Trial::rounded(matrix.view(), &problem, 1.0, 0.0).unwrap();
        let run = |id: &str| {
            let plan = product::kernel(id).unwrap().prepare(&matrix, &problem, &Executor::default()).unwrap();
            let mut y = trial.initial_y().unwrap();
            plan.mul(trial.x(), &mut y).unwrap();
            assert_eq!(trial.check(y.view()), Ok(()), "{id} on {text}");
            (plan.info().id(), y.as_slice().to_vec())
        };
        let chosen = run("cpu-auto");
        assert!(chosen.0 != "cpu-auto" && run(&chosen.0) == chosen, "{text}");
    }
}
