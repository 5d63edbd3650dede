//! Verified benchmarks of sparse matrix kernels: `cargo bench` and the `spmv` command.
//!
//! Both fronts take a [`Registry`], so a kernel from another crate is verified and timed beside ours.
//!
//! A benchmark starts its own executable again, with the same arguments, and runs the kernels there. So `main`
//! should do nothing before it calls a front that must not happen twice.

mod cargo_bench;
mod command;
mod comparison;
mod criterion_pages;
mod device;
mod exit;
mod fetch;
mod gate;
mod graph;
mod history;
mod keyed;
mod machine;
mod options;
mod particles;
mod process;
mod product;
mod registry;
mod report;
mod results;
mod rows;
mod run;
mod shard;
mod shell;
mod source;
mod statistics;
mod timing;
mod workload;

pub use cargo_bench::run_cargo_bench;
pub use command::run_command;
pub use registry::Registry;
