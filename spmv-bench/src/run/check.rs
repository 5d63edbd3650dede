//! Verifying without timing.

use std::io::Write;

use anyhow::Result;
use spmv_report::records::Rejection;
use spmv_report::text::plain;

use super::tally::Tally;
use super::{Job, Run, benchmark_id};
use crate::exit::{Commentary, Exit};
use crate::runner;
use crate::source::say_once;
use crate::workload::LoadedInput;

/// Verifies `jobs`, and prints a line for each kernel.
pub(crate) fn check(run: &Run<'_>, jobs: &[Job<'_>]) -> Result<Exit> {
    let mut tally: Tally = Tally::default();
    for job in jobs {
        let input: Box<dyn LoadedInput> = match run.load(&job.source) {
            Ok(input) => input,
            Err(error) => {
                say!("error: {}", plain(&format!("{error:#}")));
                tally.count_unloaded(job.source.text());
                continue;
            }
        };
        job.source.reading().into_iter().for_each(say_once);
        for (group, case) in &job.cases {
            for (kernel, verdict) in case.kernels.iter().zip(runner::check(case, &*input)) {
                let rejection: Option<Rejection> = verdict.err();
                tally.count(rejection.as_ref());
                let verdict: String = rejection.map_or("ok".to_owned(), |rejection| rejection.to_string());
                writeln!(Commentary, "{}  {verdict}", benchmark_id(group, kernel))?;
            }
        }
    }
    Ok(tally.conclude())
}
