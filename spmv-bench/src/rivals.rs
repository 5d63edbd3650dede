//! What decides how strong a rival is: its version, and the variables that steer it.

use std::collections::BTreeMap;
use std::env;

use spmv_report::records::{Machine, Record, Vendor, Vocabulary};

pub(crate) const VENDORS: [Vendor; 2] = [
    Vendor { backend: "mkl", name: "MKL", pinned: spmv_cpu::product::PINNED_MKL },
    Vendor { backend: "cusparse", name: "cuSPARSE", pinned: spmv_gpu::PINNED_CUSPARSE },
];

/// What every workload's vocabulary starts from.
pub(crate) const VOCABULARY: Vocabulary = Vocabulary { vendors: &VENDORS, caveats, ..Vocabulary::PLAIN };

/// How the names start of the variables that change a library's threads, code or memory.
const STEERING: [&str; 16] = [
    "MKL_",
    "KMP_",
    "OMP_",
    "GOMP_",
    "CUSPARSE_",
    "SPMV_CUSPARSE",
    "CUBLAS_",
    "SPMV_CUBLAS",
    "CUDA_FORCE_",
    "CUDA_DISABLE_",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_",
    "CUDA_MPS_ACTIVE",
    "GLIBC_TUNABLES",
    "MALLOC_",
    "LD_PRELOAD",
];

/// Those that are set. Of a path, only the file's name is kept.
pub(crate) fn steering_variables() -> BTreeMap<String, String> {
    let without_folders = |value: &str| {
        let names = value.split(':').map(|part| part.rsplit(['/', '\\']).next().unwrap_or(part));
        names.collect::<Vec<&str>>().join(":")
    };
    env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), without_folders(&value.to_string_lossy())))
        .filter(|(name, _)| STEERING.iter().any(|start| name.starts_with(start)))
        .collect()
}

fn caveats(Record { setting, kernel, .. }: &Record, machine: &Machine) -> Vec<&'static str> {
    let caveats: [(bool, &str); 3] = [
        (
            machine.hides_waits && setting.threads.is_some(),
            "This system does not tell whether threads had their cores. If other programs ran, the CPU's ratios may flatter us.",
        ),
        (
            kernel.backend() == "mkl" && machine.cpu_vendor != "GenuineIntel",
            "MKL runs its generic code on a processor that is not Intel's; expect smaller ratios on one that is.",
        ),
        (
            kernel.serial && setting.task.calls().is_some() && !machine.rivals.contains_key("mkl"),
            "The CPU rivals in this build are serial, so there is a best rival at one thread only. \
             For a threaded one, run `ci/setup mkl` and add `--features mkl`.",
        ),
    ];
    caveats.into_iter().filter(|&(applies, _)| applies).map(|(_, caveat)| caveat).collect()
}
