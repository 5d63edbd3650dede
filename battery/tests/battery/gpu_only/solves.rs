//! The solves on a GPU that has other work, in CUDA graphs, and through their exported steps.

use std::thread;

use spmv_core::cg::{random_right_side, relative_residual};
use spmv_core::generate::{Generator, Values};
use spmv_core::triangular::Trial;
use spmv_core::{Csr, DenseView, Error};
use spmv_gpu::cg::{self, Number, Preconditioner, Product, Settings, Vectors};
use spmv_gpu::triangular::{self, Problem, Triangle};
use spmv_gpu::{DeviceCsr, DeviceSlice, Executor};

use super::guest::Guest;

fn generate(text: &str, values: Values) -> Csr<f64> {
    values.apply(text.parse::<Generator>().unwrap().generate().unwrap()).unwrap()
}

fn assert_solved(gpu: &Executor, trial: &Trial<'_, f64>, y: &DeviceSlice<f64>) {
    let y: Vec<f64> = gpu.to_vec(y).unwrap();
    assert_eq!(trial.check(DenseView::from(&y)), Ok(()));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_triangular_solves_can_be_captured_and_launched_again() {
    let (guest, host) = (Guest::new(), generate("grid2d:70", Values::Spd));
    // SAFETY: the guest is dropped last.
    let (gpu, stream) = (unsafe { Executor::from_raw_stream(guest.stream().0) }.unwrap(), guest.stream());
    let trial = Trial::rounded(host.view(), &Problem::new(Triangle::Lower), 1.0).unwrap();
    let matrix = DeviceCsr::upload(&gpu, host.view()).unwrap();
    for id in ["gpu-triangular-auto", "gpu-triangular-levels", "gpu-triangular-blocks:rows=4096"] {
        let plan = triangular::kernel(id).unwrap().prepare(&matrix, trial.problem(), &gpu).unwrap();
        let [mut x, mut y] = [(); 2].map(|()| gpu.zeros::<f64>(host.rows()).unwrap());
        guest.synchronize();
        // SAFETY: the plan and the operands outlive the graph's launches, which are waited for.
        let launch =
            guest.capture(stream, || unsafe { plan.apply_on(stream.0, 1.0, &x, 0.0, &mut y) }.unwrap());
        // The first launches would leave zeros behind for any later one that solves nothing.
        (0..2).for_each(|_| launch());
        guest.synchronize();
        gpu.upload_to(trial.x().as_slice(), &mut x).unwrap();
        for _ in 0..2 {
            launch();
            guest.synchronize();
            assert_solved(&gpu, &trial, &y);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_triangular_solves_that_fill_the_device_together_all_finish() {
    let host = generate("grid3d:80", Values::Spd);
    let trial = Trial::rounded(host.view(), &Problem::new(Triangle::Upper), 1.0).unwrap();
    let solve = || {
        let gpu = Executor::open(0).unwrap();
        let plan = triangular::plan(&gpu, &host, Triangle::Upper).unwrap();
        let (x, mut y) = (gpu.upload(trial.x().as_slice()).unwrap(), gpu.zeros(host.rows()).unwrap());
        (0..20).for_each(|_| plan.mul(&x, &mut y).unwrap());
        assert_solved(&gpu, &trial, &y);
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(solve))));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_conjugate_gradients_repeat_every_bit() {
    let (gpu, host) = (Executor::open(0).unwrap(), generate("grid3d:40", Values::Spd));
    let b = gpu.upload(&random_right_side::<f64>(host.rows()).unwrap()).unwrap();
    for preconditioner in [Preconditioner::Jacobi, Preconditioner::IncompleteCholesky] {
        let [first, second] = [(); 2].map(|()| {
            let mut x = gpu.zeros(host.rows()).unwrap();
            cg::solve(&gpu, &host, &b, &mut x, &Settings::new(preconditioner).with_tolerance(1e-3)).unwrap();
            gpu.to_vec(&x).unwrap()
        });
        assert!(first == second, "{preconditioner:?}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_steps_make_a_method_that_never_waits_for_the_host() -> spmv_gpu::Result<()> {
    let gpu = Executor::open(0)?;
    // The first is a stencil, which has a product of its own.
    for matrix in [Values::Laplacian, Values::Spd].map(|values| generate("grid3d:15", values)) {
        let (b, rows): (Vec<f64>, usize) = (random_right_side(matrix.rows())?, matrix.rows());
        let (mut product, mut vectors) = (Product::new(&gpu, &matrix)?, Vectors::new(&gpu)?);
        let (mut r, mut p, mut q, mut x) =
            (gpu.upload(&b)?, gpu.zeros(rows)?, gpu.zeros(rows)?, gpu.zeros(rows)?);
        let (mut before, mut now, mut curvature) = (gpu.zeros(2)?, gpu.zeros(2)?, gpu.zeros(1)?);
        vectors.scale(1.0.into(), &r, &mut p)?;
        vectors.dot(&r, &r, &mut before[..1])?;
        for _ in 0..300 {
            product.mul_dot(&p, &mut q, &mut curvature)?;
            let step = Number::quotient(&before[..1], &curvature);
            vectors.descend((step, &q), &mut r, None, &mut now)?;
            vectors.advance((step, &mut x), (Number::quotient(&now[..1], &before[..1]), &mut p), &r, None)?;
            std::mem::swap(&mut before, &mut now);
        }
        assert!(relative_residual(matrix.view(), &b, &gpu.to_vec(&x)?).0 < 1e-8);

        gpu.upload_to(&[3.0], &mut curvature)?;
        vectors.scale(Number::of(&curvature).times(-2.0), &gpu.upload(&[1.0, 2.0])?, &mut now)?;
        assert_eq!(gpu.to_vec(&now)?, [-6.0, -12.0]);
        assert!(matches!(vectors.dot(&r, &p[1..], &mut curvature), Err(Error::Shape(_))));
        assert!(matches!(vectors.dot(&r, &p, &mut now), Err(Error::Shape(_))));
        assert!(matches!(product.mul_dot(&p[1..], &mut q, &mut curvature), Err(Error::Shape(_))));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_copies_of_unchecked_arrays_are_put_in_order_or_refused() -> spmv_gpu::Result<()> {
    let gpu = Executor::open(0)?;
    let values = gpu.upload(&[1.0, 2.0, 4.0, 3.0])?;
    let copy = |offsets: &[u32], columns: &[u32]| {
        DeviceCsr::copy_of(&gpu, (3, 3), &gpu.upload(offsets)?, &gpu.upload(columns)?, &values)
    };
    let (x, mut y) = (gpu.upload(&[1.0, 10.0, 100.0])?, gpu.zeros(3)?);
    for (columns, first, second) in
        [([0, 1, 2, 1], 421.0, 1.0), ([2, 0, 2, 1], 502.0, 100.0), ([0, 0, 2, 1], 403.0, 1.0)]
    {
        let mut plan = spmv_gpu::plan(&gpu, copy(&[0, 3, 3, 4], &columns)?)?;
        plan.mul(&x, &mut y)?;
        assert_eq!(gpu.to_vec(&y)?, [first, 0.0, 30.0]);
        plan.set_values(&gpu.upload(&[1.0, 0.0, 0.0, 0.0])?)?;
        plan.mul(&x, &mut y)?;
        assert_eq!(gpu.to_vec(&y)?, [second, 0.0, 0.0]);
    }
    let wrong_offsets = [&[0, 3, 4][..], &[1, 3, 3, 4], &[0, 3, 3, 5], &[0, 3, 2, 4], &[0, u32::MAX, 3, 4]];
    assert!(
        wrong_offsets
            .iter()
            .all(|offsets| matches!(copy(offsets, &[0, 1, 2, 1]), Err(Error::InvalidMatrix(_))))
    );
    assert!(copy(&[0, 3, 3, 4], &[0, 1, 3, 1]).is_err());
    Ok(())
}
