//! The `spmv` command, as a user runs it.

mod advice;
mod basics;
mod browser;
mod compare;
mod fetch;
mod figures;
mod files;
mod folders;
mod gate;
mod history;
mod keeping;
mod made_up;
#[cfg(target_os = "linux")]
mod plugins;
mod report;
#[path = "../shell/mod.rs"]
mod shell;
mod solving;
mod totals;
mod workloads;

/// The flags of the shortest possible run.
const BRIEFLY: &str = "--k 1 --threads 1 --kernels cpu-row-split,sprs-csr --rounds 6 --rounds-only";

impl shell::Shell {
    fn new() -> Self {
        Self::of(env!("CARGO_BIN_EXE_spmv"))
    }
}
