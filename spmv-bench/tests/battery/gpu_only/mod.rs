//! What only the GPU has: another library's streams and memory, and running out of it.

mod guest;
mod streams;

use spmv_core::generate::Generator;
use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, Error, Layout};
use spmv_gpu::{DeviceCsr, Executor, product};

use crate::device::Device;

#[test]
#[ignore = "needs a GPU"]
fn gpu_out_of_memory_is_an_error_and_leaves_the_device_usable() {
    let executor = Executor::open(0).unwrap();
    let wide = Csr::from_triplets(1, 2_000_000_000, [(0, 0, 1.0)]).unwrap();
    let matrix = DeviceCsr::upload(&executor, wide.view()).unwrap();
    // Its row-major copy of X would take 16 TB.
    let problem = Problem::new(1000).with_layouts(Layout::ColumnMajor, Layout::RowMajor);
    let outcome = product::kernel("gpu-merge-path").unwrap().prepare(&matrix, &problem, &executor);
    assert!(matches!(outcome, Err(Error::OutOfMemory(_))), "{outcome:?}");
    product::kernel("gpu-merge-path").unwrap().prepare(&matrix, &Problem::new(1), &executor).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_auto_chooses_a_kernel_whose_id_gives_the_same_bits() {
    let executor = Executor::open(0).unwrap();
    let spmv = Problem::new(1);
    for (text, problem, start) in [
        ("stencil27:64", spmv, "gpu-packed"),
        ("rmat:19", spmv, "gpu-packed"),
        ("fem:30", Problem::new(32), "gpu-"),
        ("grid2d:700", Problem::new(8), "gpu-"),
        ("stencil27:20", spmv.with_transpose(true), "gpu-"),
        ("stencil27:20", spmv.with_expected_calls(999), "gpu-merge-path"),
    ] {
        let host = text.parse::<Generator>().unwrap().generate().unwrap();
        let matrix = DeviceCsr::upload(&executor, host.view()).unwrap();
        let trial = Trial::rounded(host.view(), &problem, 1.0, 0.0).unwrap();
        let run = |id: &str| {
            let plan = product::kernel(id).unwrap().prepare(&matrix, &problem, &executor).unwrap();
            let mut y = trial.initial_y().unwrap();
            executor.multiply_from_host(&plan, (1.0, trial.x()), (0.0, y.view_mut())).unwrap();
            assert_eq!(trial.check(y.view()), Ok(()), "{id} on {text}");
            (plan.info().id(), y.as_slice().to_vec())
        };
        let chosen = run("gpu-auto");
        assert!(chosen.0.starts_with(start) && chosen.0 != "gpu-auto", "{} on {text}", chosen.0);
        assert!(run(&chosen.0) == chosen, "{text}");
    }
}
