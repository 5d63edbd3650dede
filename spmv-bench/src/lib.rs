//! Verified benchmarks of sparse matrix kernels: `cargo bench` and the `spmv` command.
//!
//! Both fronts take a [`Registry`], so a kernel from another crate is verified and timed beside ours.
//!
//! A benchmark starts its own executable again, with the same arguments, and runs the kernels there. So `main`
//! should do nothing before it calls a front that must not happen twice.
#![deny(clippy::print_stderr, clippy::print_stdout)]

#[macro_use]
extern crate spmv_report;

mod cargo_bench;
mod command;
mod device;
mod exit;
mod fetch;
mod file_names;
mod gate;
mod kernel;
mod machine;
mod memory;
mod options;
mod plugin;
mod portrait;
mod process;
mod registry;
mod rivals;
mod run;
mod runner;
mod shell;
mod source;
mod timing;
mod workload;
mod workloads;

pub use cargo_bench::run_cargo_bench;
pub use command::run_command;
pub use registry::Registry;
