//! The `spmv` command.

fn main() -> std::process::ExitCode {
    spmv_bench::run_command(spmv_bench::Registry::default())
}
