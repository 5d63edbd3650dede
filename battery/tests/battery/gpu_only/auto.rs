//! What `gpu-auto` chooses, and the forms that its kernels take for the matrix.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use spmv_core::generate::{Generator, Values, hollow};
use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, Scalar};
use spmv_gpu::product::{self, Plan};
use spmv_gpu::{DeviceCsr, Executor};

use crate::device::Device;
use crate::properties::same_bits;

fn generate(text: &str) -> Csr<f64> {
    text.parse::<Generator>().unwrap().generate().unwrap()
}

/// The same graph, with its vertices far from their neighbours.
fn scrambled(matrix: &Csr<f64>) -> Csr<f64> {
    let (size, entries) = (matrix.rows(), matrix.view().entries());
    let mut places: Vec<usize> = (0..size).collect();
    places.shuffle(&mut SmallRng::seed_from_u64(1));
    let moved = |vertex: usize| places[vertex];
    Csr::from_triplets(size, size, entries.map(|(row, column, value)| (moved(row), moved(column), value)))
        .unwrap()
}

fn plan<T: Scalar>(gpu: &Executor, id: &str, host: &Csr<T>, problem: &Problem) -> Plan<'static, T> {
    product::kernel(id).unwrap().prepare(DeviceCsr::upload(gpu, host.view()).unwrap(), problem, gpu).unwrap()
}

/// The plan's result, once it has been checked against `host`.
fn checked<T: Scalar>(gpu: &Executor, plan: &Plan<'_, T>, host: &Csr<T>) -> Vec<T> {
    let trial = Trial::rounded(host.view(), plan.problem(), T::from_f64(1.5), T::from_f64(-0.5)).unwrap();
    let mut y = trial.initial_y().unwrap();
    gpu.multiply_from_host(plan, (trial.alpha(), trial.x()), (trial.beta(), y.view_mut())).unwrap();
    assert_eq!(trial.check(y.view()), Ok(()), "{plan:?}");
    y.as_slice().to_vec()
}

fn share_of_csr<T: Scalar>(plan: &Plan<'_, T>, host: &Csr<T>) -> f64 {
    plan.bytes() as f64 / (host.nnz() * (4 + size_of::<T>()) + 4 * host.rows()) as f64
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_auto_follows_the_matrix_and_the_calls_and_always_gives_the_same_bits() {
    let (gpu, other) = (Executor::open(0).unwrap(), Executor::open(0).unwrap());
    let (spmv, mesh) = (Problem::new(1), generate("mesh:100000"));
    let (scattered, wheel) = (scrambled(&mesh), generate("wheel:300000"));
    let (unshared, power_law) = (generate("random:20000:40"), generate("rmat:16"));
    let mostly_empty = hollow(generate("stencil27:64").view(), 10.try_into().unwrap()).unwrap();
    let [hubs, grid, fem, even] = ["rmat:18", "grid3d:60", "fem:20", "random:40000:64"].map(generate);
    for (host, problem, expected) in [
        (&hubs, spmv, "gpu-packed-hot"),
        (&fem, spmv, "gpu-packed:depth=64"),
        (&even, spmv, "gpu-packed:depth=64,order=1"),
        (&grid, Problem::new(2), "gpu-row-split"),
        (&fem, Problem::new(4), "gpu-tensor"),
        (&mesh, spmv, "gpu-packed"),
        (&mesh, spmv.with_expected_calls(10), "gpu-merge-path"),
        (&unshared, spmv.with_expected_calls(10), "gpu-row-bins:depth=4"),
        (&unshared, Problem::new(32), "gpu-row-bins"),
        (&power_law, Problem::new(8), "gpu-row-bins"),
        (&mesh, spmv.with_transpose(true), "gpu-packed"),
        (&mesh, Problem::new(32), "gpu-tensor"),
        (&scattered, spmv, "gpu-packed:order=1"),
        (&scattered, Problem::new(32), "gpu-tensor:order=1"),
        (&wheel, spmv, "gpu-packed"),
        (&wheel, Problem::new(8), "gpu-tensor"),
        (&mostly_empty, spmv, "gpu-packed:skip=1"),
    ] {
        let first = plan(&gpu, "gpu-auto", host, &problem);
        let (id, y) = (first.info().id(), checked(&gpu, &first, host));
        assert_eq!(id, expected);
        assert!(
            problem.is_transposed() || share_of_csr(&first, host) <= 1.3,
            "{id}: {}",
            share_of_csr(&first, host)
        );
        for again in ["gpu-auto", &id] {
            assert!(
                same_bits(&checked(&other, &plan(&other, again, host, &problem), host), &y),
                "{again} for {id}"
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_orders_bring_a_scrambled_meshs_neighbours_together() {
    let (gpu, mut host) = (Executor::open(0).unwrap(), scrambled(&generate("mesh:100000")));
    for (id, problem) in [("gpu-tensor", Problem::new(8)), ("gpu-packed", Problem::new(1))] {
        let [plain, mut ordered] =
            [0, 1].map(|order| plan(&gpu, &format!("{id}:order={order}"), &host, &problem));
        // An order that did not help would be dropped, and leave the same plan.
        assert_ne!(ordered.bytes(), plain.bytes(), "{id}");
        host.values_mut().reverse();
        ordered.set_values(&gpu.upload(host.view().values()).unwrap()).unwrap();
        checked(&gpu, &ordered, &host);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_repeating_values_take_fewer_bytes_and_give_way_to_any_others() {
    fn check<T: Scalar>(gpu: &Executor, id: &str, pattern: &Csr<f64>) {
        let with = |kinds: usize| {
            let mut host: Csr<T> = pattern.cast().unwrap();
            (0..)
                .zip(host.values_mut())
                .for_each(|(entry, value)| *value = T::from_f64((entry * 7919 % kinds) as f64 - 2.0));
            host
        };
        let value_bytes = |kinds: usize| {
            plan(gpu, id, &with(kinds), &Problem::new(1)).bytes() as f64 / pattern.nnz() as f64
        };
        let [one, byte, whole] = [1, 256, 257].map(value_bytes);
        assert!(
            (byte - one - 1.0).abs() < 0.01 && whole - one > size_of::<T>() as f64 - 0.5,
            "{id}: {one} {byte} {whole}"
        );

        let mut changing = plan(gpu, id, &with(1), &Problem::new(1));
        let mut infinite = with(3);
        infinite.values_mut()[5] = T::from_f64(f64::INFINITY);
        for host in [with(1), with(256), with(1), with(5), infinite, with(1000), with(1)] {
            changing.set_values(&gpu.upload(host.view().values()).unwrap()).unwrap();
            checked(gpu, &changing, &host);
        }
    }

    let (gpu, pattern) = (Executor::open(0).unwrap(), generate("rmat:13"));
    for id in ["gpu-packed", "gpu-packed:order=2", "gpu-packed:skip=1", "gpu-packed-bands", "gpu-packed-hot"]
    {
        check::<f32>(&gpu, id, &pattern);
        check::<f64>(&gpu, id, &pattern);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_rows_of_a_few_kinds_take_a_byte_each() {
    fn check<T: Scalar>(gpu: &Executor, varied: &Csr<T>, mut host: Csr<T>) {
        let mut plan = plan(gpu, "gpu-packed", &host, &Problem::new(1));
        assert!(plan.bytes() < host.rows() + (64 << 10), "{} bytes", plan.bytes());
        checked(gpu, &plan, &host);
        // One row of a new kind, and then no two rows alike.
        host.values_mut()[1000] = T::from_f64(0.25);
        for host in [&host, varied] {
            plan.set_values(&gpu.upload(host.view().values()).unwrap()).unwrap();
            checked(gpu, &plan, host);
        }
    }

    let gpu = Executor::open(0).unwrap();
    for text in ["grid2d:301", "stencil27:51"] {
        let varied = Values::Random.apply(generate(text)).unwrap();
        let constant = Values::Laplacian.apply(varied.clone()).unwrap();
        check::<f32>(&gpu, &varied.cast().unwrap(), constant.cast().unwrap());
        check(&gpu, &varied, constant);
    }
    // Few long rows are several times as fast in slices, which keep their indices.
    let few_rows = Values::Ones.apply(generate("stencil27:37")).unwrap();
    let sliced = plan(&gpu, "gpu-packed", &few_rows, &Problem::new(1));
    checked(&gpu, &sliced, &few_rows);
    assert!(sliced.bytes() > 3 * few_rows.rows(), "{}", sliced.bytes());
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_wide_operands_in_f32_join_their_pieces() {
    let gpu = Executor::open(0).unwrap();
    for text in ["wheel:20000", "fem:5", "rmat:10"] {
        let host: Csr<f32> = generate(text).cast().unwrap();
        for (id, k) in
            [("gpu-tensor", 128), ("gpu-tensor:piece=32", 65), ("gpu-tensor:piece=32,order=2", 260)]
        {
            let plan = plan(&gpu, id, &host, &Problem::new(k));
            assert!(same_bits(&checked(&gpu, &plan, &host), &checked(&gpu, &plan, &host)), "{id} on {text}");
        }
    }
}
