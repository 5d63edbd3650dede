//! Solves Poisson's equation in a cube of a million points, or a system of your own, by conjugate gradients.
//!
//! `cargo run --release -p spmv-cpu --example conjugate_gradients [FILE]`

use std::env;

use spmv_cpu::cg::{self, Outcome, Preconditioner, Settings};
use spmv_cpu::generate::{Generator, Values};
use spmv_cpu::{Csr, Result, io};

fn main() -> Result<()> {
    let a: Csr<f64> = match env::args_os().nth(1) {
        Some(path) => io::read_sparse(path)?.matrix,
        None => Values::Laplacian.apply("grid3d:100".parse::<Generator>()?.generate()?)?,
    };
    let (b, mut x): (Vec<f64>, Vec<f64>) = (vec![1.0; a.rows()], vec![0.0; a.rows()]);
    let outcome: Outcome = cg::solve(&a, &b, &mut x, &Settings::new(Preconditioner::IncompleteCholesky))?;
    println!("x has {outcome}");
    Ok(())
}
