//! In a process of its own, because any other thread that had used MKL would keep its OpenMP runtime running.
#![cfg(feature = "mkl")]

use std::thread;

use spmv_cpu::Executor;
use spmv_cpu::generate::{Generator, Values};
use spmv_cpu::triangular::{self, Problem, Triangle};

#[test]
fn mkl_still_solves_after_all_threads_that_used_it_have_ended() {
    let matrix = Values::Spd.apply("fem:4".parse::<Generator>().unwrap().generate().unwrap()).unwrap();
    let solve = move || {
        let (kernel, mut x) = (triangular::kernel("mkl-triangular-bsr").unwrap(), vec![0.0; matrix.rows()]);
        let plan = kernel.prepare(&matrix, &Problem::new(Triangle::Lower), &Executor::unpinned(2).unwrap());
        plan.unwrap().mul(&vec![1.0; x.len()], &mut x).unwrap();
        x[0] * matrix.view().values()[0]
    };
    for _ in 0..3 {
        assert!((thread::spawn(solve.clone()).join().unwrap() - 1.0).abs() < 1e-12);
    }
}
