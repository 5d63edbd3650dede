//! Compares the three lines of the manual with what the benchmarks time, which they should be within 5 % of.
//!
//! `cargo run --release -p spmv-cpu --example default_path [GENERATOR or FILE]...`
//!
//! The benchmarks run pinned, inside `Executor::run`, on `Dense` operands. The three lines run on this thread, on
//! `Vec`s. The default executor on `Dense` operands tells the threads' share of a gap from the vectors'.

use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, thread};

use spmv_cpu::generate::Generator;
use spmv_cpu::{Csr, Dense, DenseShape, Executor, Plan, Problem, Result, io, product};

const MATRICES: [&str; 7] =
    ["grid2d:30", "grid2d:100", "grid2d:300", "fem:20", "stencil27:64", "random:1000000:8", "grid2d:2000"];
const ROUNDS: usize = 41;
const SAMPLE: Duration = Duration::from_millis(20);
const MOST_RATIO: f64 = 1.05;

fn main() -> Result<ExitCode> {
    let given: Vec<String> = env::args().skip(1).collect();
    let names: Vec<&str> =
        if given.is_empty() { MATRICES.into() } else { given.iter().map(|name| &**name).collect() };
    let pinned: Executor = Executor::pinned(Executor::default().threads())?;
    println!(
        "{} threads. Ratios are to the pinned time: the median of {ROUNDS} rounds, and its quartiles.",
        pinned.threads()
    );
    let mut are_close: bool = true;
    for name in names {
        let matrix: Csr<f64> = match name.parse::<Generator>() {
            Ok(generator) => generator.generate()?,
            Err(_) => io::read_sparse(name)?.matrix,
        };
        are_close &= compare(name, &matrix, &pinned)? <= MOST_RATIO;
    }
    Ok(if are_close { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints a line, and returns the ratio of the three lines.
fn compare(name: &str, matrix: &Csr<f64>, pinned: &Executor) -> Result<f64> {
    let auto: product::Kernel = product::kernel("cpu-auto")?;
    let benchmarked: Plan<'_, f64> = pinned.run(|| auto.prepare(matrix, &Problem::new(1), pinned))?;
    let plan: Plan<'_, f64> = spmv_cpu::plan(matrix)?;
    let dense = |len: usize| Dense::filled(DenseShape::vector(len), 1.0);
    let (dense_x, mut dense_y): (Dense<f64>, Dense<f64>) = (dense(matrix.cols())?, dense(matrix.rows())?);
    let (x, mut y): (Vec<f64>, Vec<f64>) = (vec![1.0; matrix.cols()], vec![1.0; matrix.rows()]);

    let mut rounds: Vec<[f64; 3]> = vec![[0.0; 3]; ROUNDS];
    for (round, seconds) in rounds.iter_mut().enumerate() {
        for way in (round..round + 3).map(|turn| turn % 3) {
            seconds[way] = match way {
                0 => pinned.run(|| time(|| benchmarked.mul(&dense_x, &mut dense_y))),
                1 => time(|| plan.mul(&x, &mut y)),
                _ => time(|| plan.mul(&dense_x, &mut dense_y)),
            }?;
        }
    }
    let quartiles = |figure: &dyn Fn(&[f64; 3]) -> f64| {
        let mut figures: Vec<f64> = rounds.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| figures[ROUNDS * quarter / 4])
    };
    let [_, micros, _] = quartiles(&|seconds| 1e6 * seconds[0]);
    let [low, ratio, high] = quartiles(&|seconds| seconds[1] / seconds[0]);
    let [_, on_dense, _] = quartiles(&|seconds| seconds[2] / seconds[0]);
    let (first, second): (String, String) = (benchmarked.info().id(), plan.info().id());
    println!(
        "{name}: pinned {micros:.1} us ({first}), default {ratio:.3} ({low:.3} to {high:.3}, {second}), on Dense {on_dense:.3}"
    );
    Ok(ratio)
}

/// The seconds of one call, once the other way's helpers are asleep and the caches are warm.
fn time(mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    thread::sleep(Duration::from_millis(1));
    let (start, mut calls): (Instant, u32) = (Instant::now(), 0);
    while calls < 2 || start.elapsed() < SAMPLE {
        call()?;
        calls += 1;
    }
    let start: Instant = Instant::now();
    (0..calls).try_for_each(|_| call())?;
    Ok(start.elapsed().as_secs_f64() / f64::from(calls))
}
