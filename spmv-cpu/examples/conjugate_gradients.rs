//! Solves Poisson's equation by conjugate gradients.
//!
//! `cargo run --release -p spmv-cpu --example conjugate_gradients`

use std::error::Error;
use std::iter::zip;

use spmv_cpu::{Csr, Plan};

const POINTS: usize = 2000;
const TOLERANCE: f64 = 1e-8;

fn main() -> Result<(), Box<dyn Error>> {
    let neighbours = (1..POINTS).flat_map(|at| [(at, at - 1, -1.0), (at - 1, at, -1.0)]);
    let a: Csr<f64> =
        Csr::from_triplets(POINTS, POINTS, (0..POINTS).map(|at| (at, at, 2.0)).chain(neighbours))?;
    let plan: Plan<'_, f64> = spmv_cpu::plan(&a)?;
    let b: Vec<f64> = vec![1.0; POINTS];
    let x: Vec<f64> = solve(&plan, &b)?;

    let mut residual: Vec<f64> = b.clone();
    plan.apply(-1.0, &x, 1.0, &mut residual)?;
    let error: f64 = (dot(&residual, &residual) / dot(&b, &b)).sqrt();
    println!("{} leaves a relative residual of {error:.1e}", plan.info().id());
    if error <= 10.0 * TOLERANCE { Ok(()) } else { Err("no convergence".into()) }
}

fn solve(a: &Plan<'_, f64>, b: &[f64]) -> spmv_cpu::Result<Vec<f64>> {
    let (mut x, mut image): (Vec<f64>, Vec<f64>) = (vec![0.0; b.len()], vec![0.0; b.len()]);
    let (mut residual, mut direction): (Vec<f64>, Vec<f64>) = (b.to_vec(), b.to_vec());
    let mut squared: f64 = dot(b, b);
    let enough: f64 = TOLERANCE * TOLERANCE * squared;
    for _ in 0..b.len() {
        a.mul(&direction, &mut image)?;
        let (step, before): (f64, f64) = (squared / dot(&direction, &image), squared);
        zip(&mut x, &direction).for_each(|(x, direction)| *x += step * direction);
        zip(&mut residual, &image).for_each(|(residual, image)| *residual -= step * image);
        squared = dot(&residual, &residual);
        if squared <= enough {
            break;
        }
        zip(&mut direction, &residual).for_each(|(old, new)| *old = new + squared / before * *old);
    }
    Ok(x)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    zip(a, b).map(|(a, b)| a * b).sum()
}

#[test]
fn converges() {
    main().unwrap();
}
