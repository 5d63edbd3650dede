//! Solves Poisson's equation in a cube, by conjugate gradients with each preconditioner.
//!
//! `cargo run --release -p spmv-gpu --features cuda --example conjugate_gradients_gpu`

use spmv_gpu::cg::{self, Outcome, Preconditioner, Settings};
use spmv_gpu::spmv_core::generate::{Generator, Values};
use spmv_gpu::{Csr, DeviceBuffer, DeviceCsr, Executor};

fn main() -> spmv_gpu::Result<()> {
    let a: Csr<f64> = Values::Laplacian.apply("grid3d:100".parse::<Generator>()?.generate()?)?;
    let gpu: Executor = Executor::open(0)?;
    let (b, a): (DeviceBuffer<f64>, DeviceCsr<'_, f64>) =
        (gpu.upload(&vec![1.0; a.rows()])?, DeviceCsr::upload(&gpu, a.view())?);
    for preconditioner in
        [Preconditioner::Jacobi, Preconditioner::GaussSeidel, Preconditioner::IncompleteCholesky]
    {
        let mut x: DeviceBuffer<f64> = gpu.zeros(a.rows())?;
        let outcome: Outcome = cg::solve(&gpu, &a, &b, &mut x, &Settings::new(preconditioner))?;
        println!("{preconditioner:?} reaches {outcome}");
    }
    Ok(())
}
