//! Both fronts, with kernels from outside the workspace.
//!
//! The test starts itself again as a front, so it has its own `main`.

mod cargo_bench;
mod gate;
mod kernels;
mod long_runs;
#[path = "../shell/mod.rs"]
mod shell;
#[cfg(unix)]
mod signals;

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

const FRONT: &str = "RUN_AS_FRONT";

macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() -> ExitCode {
    match env::var(FRONT).as_deref() {
        Ok("cargo-bench") => return spmv_bench::run_cargo_bench(kernels::registry()),
        Ok(_) => return spmv_bench::run_command(kernels::registry()),
        Err(_) => {}
    }
    let mut trials = trials![
        cargo_bench::sweeps_and_refreshes_are_verified,
        cargo_bench::a_wrong_kernel_gets_no_time_and_fails_the_run,
        cargo_bench::a_filter_loads_only_what_it_selects,
        cargo_bench::file_names_stay_distinct_plain_text,
        long_runs::a_crash_or_hang_falls_on_its_kernel_alone,
        long_runs::a_killed_run_resumes,
    ];
    let need_shell = trials![
        gate::a_slowdown_fails_unless_it_is_allowed,
        gate::a_gain_passes,
        gate::a_fault_of_the_head_fails_and_falls_on_its_kernel_alone,
        gate::what_only_one_side_can_run_is_added_or_removed,
        gate::other_matrices_are_never_compared,
    ];
    trials.extend(need_shell.into_iter().map(|trial| trial.with_ignored_flag(cfg!(windows))));
    #[cfg(unix)]
    trials.extend(trials![signals::an_interrupted_run_reports_and_resumes, signals::nohup_is_respected]);
    #[cfg(target_os = "linux")]
    trials.extend(trials![
        signals::a_signal_that_reaches_the_worker_first_fails_no_kernel,
        cargo_bench::a_plugin_enters_by_its_variable
    ]);
    let needs_gpu = trials![long_runs::a_poisoned_gpu_context_falls_on_its_kernel_alone];
    trials.extend(needs_gpu.into_iter().map(|trial| trial.with_ignored_flag(true)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
