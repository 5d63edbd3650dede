//! Drives criterion: one group for each case, with kernels as its functions.

use std::path::Path;
use std::thread;
use std::time::Duration;

use criterion::{BenchmarkFilter, Criterion, PlottingBackend, SamplingMode, Throughput};
use spmv_core::Result;
use spmv_report::store::criterion_pages;

use super::{Timer, per_call};

/// The fewest that criterion takes. With `--quick` it only doubles its calls, and so has none.
const SAMPLES: usize = 10;

pub(crate) struct CriterionDriver {
    criterion: Criterion,
}

impl CriterionDriver {
    /// Reports under `run_folder`. A run has hundreds of benchmarks, so a sample is as long as a turn of the rounds,
    /// which each kernel has just come from. The plots cost in proportion to the resamples.
    pub(crate) fn new(run_folder: &Path) -> Self {
        let criterion = Criterion::default()
            .output_directory(&run_folder.join(criterion_pages::FOLDER))
            .plotting_backend(PlottingBackend::Plotters)
            .sample_size(SAMPLES)
            .warm_up_time(Duration::from_millis(10))
            .measurement_time(Duration::from_millis(100))
            .nresamples(2000);
        Self { criterion }
    }

    /// Lets the process's arguments override the settings. The filter is ours to apply, because a sweep
    /// changes the ids.
    pub(crate) fn with_arguments(self) -> Self {
        Self {
            criterion: self.criterion.configure_from_args().with_benchmark_filter(BenchmarkFilter::AcceptAll),
        }
    }

    /// For each kernel, the time of one call in each of criterion's samples.
    pub(crate) fn sample(
        &mut self,
        group_name: &str,
        bytes: u64,
        timers: &mut [&mut dyn Timer],
        ids: &[String],
    ) -> Vec<Result<Vec<f64>>> {
        let mut group = self.criterion.benchmark_group(group_name);
        // Left to itself, criterion would pick a different estimator for fast and slow kernels.
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(bytes));
        let sample_one = |(timer, id): (&mut &mut dyn Timer, &String)| {
            // Any wait for the device must be over before criterion plans by the wall clock.
            timer.time(0)?;
            let mut batches: Result<Vec<(u64, Duration)>> = Ok(Vec::new());
            group.bench_function(id, |bencher| {
                bencher.iter_custom(|calls| time_batch(*timer, calls, &mut batches));
            });
            // The warm-up doubles its calls, and then every sample has the same number.
            let batches = batches?;
            let samples =
                batches.chunk_by(|a, b| a.0 == b.0).next_back().filter(|last| last.len() >= SAMPLES);
            Ok(samples.unwrap_or_default().iter().map(|&(calls, time)| per_call(time, calls)).collect())
        };
        timers.iter_mut().zip(ids).map(sample_one).collect()
    }

    /// Writes criterion's index.
    pub(crate) fn finish(&self) {
        self.criterion.final_summary();
    }
}

fn time_batch(timer: &mut dyn Timer, calls: u64, batches: &mut Result<Vec<(u64, Duration)>>) -> Duration {
    if let Ok(recorded) = batches {
        match timer.time(calls) {
            Ok(time) => {
                recorded.push((calls, time));
                return time;
            }
            Err(error) => *batches = Err(error),
        }
    }
    // Criterion cannot be stopped, but drops a benchmark that takes no time. The pause ends its warm-up.
    thread::sleep(Duration::from_millis(100));
    Duration::ZERO
}
