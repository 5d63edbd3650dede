//! What only the GPU has: another library's streams and memory, and running out of it.

mod auto;
mod guest;
mod solves;
mod streams;

use spmv_core::product::Problem;
use spmv_core::{Csr, Error, Layout};
use spmv_gpu::{DeviceCsr, Executor, product};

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
