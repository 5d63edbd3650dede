//! MKL gets our threads' cores. The test looks at every thread of the process, so this file has one.
#![cfg(all(feature = "mkl", target_os = "linux"))]

use std::fs;

use spmv_core::generate::Generator;
use spmv_core::product::Problem;
use spmv_cpu::{Executor, product};

#[test]
fn each_core_has_one_thread_of_mkl() {
    let matrix = "grid2d:300".parse::<Generator>().unwrap().generate().unwrap();
    let cores = core_affinity::get_core_ids().unwrap();
    let (kernel, executor) =
        (product::kernel("mkl-optimized").unwrap(), Executor::pinned(cores.len()).unwrap());
    executor.run(|| {
        let plan = kernel.prepare(&matrix, &Problem::new(1), &executor).unwrap();
        plan.mul(&vec![1.0; matrix.cols()], &mut vec![0.0; matrix.rows()]).unwrap();
    });

    // OpenMP's threads inherit the name of the worker that started them.
    let statuses = fs::read_dir("/proc/self/task")
        .unwrap()
        .map(|task| fs::read_to_string(task.unwrap().path().join("status")).unwrap());
    let team = statuses
        .filter(|status| status.starts_with("Name:\tspmv-0\n") || status.starts_with("Name:\topenmp_worker"));
    let core_of = |status: String| {
        status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:\t")?.parse().ok())
    };
    let mut pinned: Vec<Option<usize>> = team.map(core_of).collect();
    pinned.sort();
    assert_eq!(pinned, cores.iter().map(|core| Some(core.id)).collect::<Vec<_>>());
}
