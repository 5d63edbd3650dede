//! Solves Poisson's equation by conjugate gradients, with the product on the GPU. To need no other library, the
//! vectors stay on the host. A solver that is after speed would update them on `gpu.raw_stream()`, as with cuBLAS.
//!
//! `cargo run --release -p spmv-gpu --features cuda --example conjugate_gradients_gpu`

use std::error::Error;
use std::iter::zip;

use spmv_gpu::product::Plan;
use spmv_gpu::{Csr, DeviceBuffer, Executor};

const POINTS: usize = 2000;
const TOLERANCE: f64 = 1e-8;

fn main() -> Result<(), Box<dyn Error>> {
    let neighbours = (1..POINTS).flat_map(|at| [(at, at - 1, -1.0), (at - 1, at, -1.0)]);
    let a: Csr<f64> =
        Csr::from_triplets(POINTS, POINTS, (0..POINTS).map(|at| (at, at, 2.0)).chain(neighbours))?;
    let (gpu, b): (Executor, Vec<f64>) = (Executor::open(0)?, vec![1.0; POINTS]);
    let plan: Plan<'_, f64> = spmv_gpu::plan(&gpu, &a)?;
    let (mut on_x, mut on_y): (DeviceBuffer<f64>, DeviceBuffer<f64>) =
        (gpu.zeros(POINTS)?, gpu.zeros(POINTS)?);
    let mut multiply = |x: &[f64], y: &mut [f64]| {
        gpu.upload_to(x, &mut on_x)?;
        plan.mul(&on_x, &mut on_y)?;
        gpu.download(&on_y, y)
    };

    let (mut x, mut image): (Vec<f64>, Vec<f64>) = (vec![0.0; POINTS], vec![0.0; POINTS]);
    let (mut residual, mut direction, mut squared): (Vec<f64>, Vec<f64>, f64) =
        (b.clone(), b.clone(), dot(&b, &b));
    for _ in 0..POINTS {
        multiply(&direction, &mut image)?;
        let (step, before): (f64, f64) = (squared / dot(&direction, &image), squared);
        zip(&mut x, &direction).for_each(|(x, direction)| *x += step * direction);
        zip(&mut residual, &image).for_each(|(residual, image)| *residual -= step * image);
        squared = dot(&residual, &residual);
        if squared <= TOLERANCE * TOLERANCE * dot(&b, &b) {
            break;
        }
        zip(&mut direction, &residual).for_each(|(old, new)| *old = new + squared / before * *old);
    }

    multiply(&x, &mut image)?;
    let error: f64 =
        (zip(&image, &b).map(|(image, b)| (image - b).powi(2)).sum::<f64>() / dot(&b, &b)).sqrt();
    println!("{} leaves a relative residual of {error:.1e}", plan.info().id());
    if error <= 10.0 * TOLERANCE { Ok(()) } else { Err("no convergence".into()) }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    zip(a, b).map(|(a, b)| a * b).sum()
}
