//! `cargo bench`.

fn main() -> std::process::ExitCode {
    spmv_bench::run_cargo_bench(spmv_bench::Registry::default())
}
