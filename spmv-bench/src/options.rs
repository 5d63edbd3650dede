//! What a run covers. Each flag has an `SPMV_*` variable, which is how `cargo bench` sets it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use clap::builder::{BoolishValueParser, PossibleValuesParser, RangedU64ValueParser};
use clap::{Args, ValueEnum};
use spmv_cpu::Isa;
use spmv_matrices::{SUITES, Suite};
use spmv_report::comparison::{Allowance, Policy};
use spmv_report::estimate::ROUNDS;
use spmv_report::keyed::distinct;
use spmv_report::records::Shard;
use spmv_report::statistics::Reference;

use crate::plugin::PluginFile;
use crate::source::{Cache, Source};

/// Where a run goes, unless cargo started it.
pub(crate) const DEFAULT_FOLDER: &str = "spmv-results";

/// The matrices, kernels and devices to cover, whatever the workload.
#[derive(Args, Debug)]
pub(crate) struct Selection {
    /// Files, folders of files, catalogue names or generators
    #[arg(value_name = "MATRIX")]
    pub(crate) matrices: Vec<String>,
    /// A suite of matrices [default: quick, if no MATRIX is given]
    #[arg(long, env = "SPMV_SUITE", value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    pub(crate) suite: Option<String>,
    /// Kernel ids or globs, separated by commas
    #[arg(long, env = "SPMV_KERNELS", value_name = "GLOBS", default_value = "*")]
    pub(crate) kernels: String,
    #[command(flatten)]
    pub(crate) plugins: Plugins,
    /// CPU thread counts [default: all cores, and also 1 if every rival is serial]
    #[arg(long, env = "SPMV_THREADS", value_delimiter = ',')]
    pub(crate) threads: Vec<NonZeroUsize>,
    /// Force our CPU kernels to portable, avx2, avx512 or neon [default: the widest here]
    #[arg(long, env = "SPMV_ISA")]
    pub(crate) isa: Option<Isa>,
    /// Take only every Nth matrix, starting with the Ith (from 1)
    #[arg(long, env = "SPMV_SHARD", value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
    #[command(flatten)]
    pub(crate) cache: Cache,
    /// The suite that stands in if none is named.
    #[arg(skip = "quick")]
    pub(crate) usual_suite: &'static str,
}

/// Users' own kernels.
#[derive(Args, Debug)]
pub(crate) struct Plugins {
    /// A shared library with your own kernel in C, C++ or CUDA; may be repeated
    #[arg(long, env = "SPMV_PLUGINS", value_name = "FILE", value_delimiter = ',')]
    plugin: Vec<PathBuf>,
}

#[derive(Args, Debug)]
pub(crate) struct PluginLimit {
    /// Fail a plugin that takes this long over one step: seconds, or as 10m
    #[arg(long, env = "SPMV_TIME_LIMIT", value_name = "TIME", default_value = "600", value_parser = duration)]
    pub(crate) time_limit: Duration,
}

/// How to time, and where the results go.
#[derive(Args, Debug)]
#[command(next_help_heading = "Timing")]
pub(crate) struct Timing {
    #[command(flatten)]
    pub(crate) modes: Modes,
    /// Time only the interleaved rounds: faster, but without criterion's reports
    #[arg(long, env = "SPMV_ROUNDS_ONLY", value_parser = BoolishValueParser::new())]
    pub(crate) rounds_only: bool,
    /// The run's folder [default: spmv-results, or target/spmv under cargo bench]
    #[arg(long, env = "SPMV_OUT", value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Compare with this kernel, or the fastest of these, instead of the best rival
    #[arg(long, env = "SPMV_REFERENCE", value_name = "GLOBS")]
    pub(crate) reference: Option<Reference>,
    /// Go on with the run in the folder, if there is one
    #[arg(long, env = "SPMV_RESUME", value_parser = BoolishValueParser::new())]
    pub(crate) resume: bool,
    /// Fail a kernel or a matrix that takes this long over one step: seconds, or as 10m
    #[arg(long, env = "SPMV_TIME_LIMIT", value_name = "TIME", default_value = "600", value_parser = duration)]
    pub(crate) time_limit: Duration,
    /// Skip what would need more memory than this, as 16GB [default: what is free]
    #[arg(long, env = "SPMV_MEMORY", value_name = "SIZE")]
    pub(crate) memory: Option<ByteSize>,
}

/// What is timed in each case.
#[derive(Args, Clone, Copy, Debug, Default)]
pub(crate) struct Modes {
    /// Empty the caches before every call, outside its time
    #[arg(long, env = "SPMV_COLD", value_parser = BoolishValueParser::new())]
    pub(crate) cold: bool,
    /// Time calls back to back, as is the default; with --cold, time both
    #[arg(long, env = "SPMV_WARM", value_parser = BoolishValueParser::new())]
    pub(crate) warm: bool,
    /// Interleaved rounds for each case; more give narrower intervals
    #[arg(long, env = "SPMV_ROUNDS", default_value = "20", value_parser = RangedU64ValueParser::<usize>::new().range(*ROUNDS.start() as u64..=*ROUNDS.end() as u64))]
    pub(crate) rounds: usize,
    /// Try each kernel's parameters, and time the best of them
    #[arg(long, env = "SPMV_SWEEP", value_parser = BoolishValueParser::new())]
    pub(crate) sweep: bool,
    /// Also time giving each plan new values on the same pattern
    #[arg(long, env = "SPMV_REFRESH", value_parser = BoolishValueParser::new())]
    pub(crate) refresh: bool,
}

/// What counts as a regression.
#[derive(Args)]
pub(crate) struct PolicyFlags {
    /// The slowdown that counts as a regression, in percent
    #[arg(long, env = "SPMV_THRESHOLD", value_name = "PERCENT", default_value = "5", value_parser = share)]
    threshold: f64,
    /// Accept a slowdown of these kernels or benchmarks, and still show it; may be repeated
    #[arg(long, env = "SPMV_ALLOW", value_name = "GLOB", value_parser = Allowance::parse)]
    allow: Vec<Allowance>,
}

impl Selection {
    /// The suite that gives the defaults.
    pub(crate) fn suite(&self) -> Result<&'static Suite> {
        let name = self.suite.as_deref().unwrap_or(self.usual_suite);
        SUITES.iter().find(|suite| suite.name == name).with_context(|| format!("unknown suite `{name}`"))
    }

    /// The matrices of all shards, each once. None is loaded.
    pub(crate) fn sources(&self) -> Result<Vec<Source>> {
        let mut sources: Vec<Source> = Vec::new();
        for text in &self.matrices {
            sources.extend(Source::expand(text, &self.cache)?);
        }
        if self.matrices.is_empty() || self.suite.is_some() {
            let suite: &Suite = self.suite()?;
            sources.retain(|source| !suite.matrices.contains(&source.text()));
            for text in suite.matrices {
                let mut source: Source = Source::parse(text, &self.cache)?;
                source.suite = Some(suite.name.to_owned());
                sources.push(source);
            }
        }
        Ok(distinct(sources, |source| source.text().to_owned()))
    }
}

impl Plugins {
    pub(crate) fn files(&self) -> Result<Vec<PluginFile>> {
        let named = self.plugin.iter().filter(|path| !path.as_os_str().is_empty());
        Ok(distinct(named.map(|path| PluginFile::new(path)).collect::<Result<Vec<_>>>()?, Clone::clone))
    }
}

impl PolicyFlags {
    pub(crate) fn policy(&self) -> Policy {
        Policy { threshold: self.threshold, allow: self.allow.clone() }
    }
}

/// The word that names a value on the command line and in results.
pub(crate) fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is hidden").get_name().to_owned()
}

fn share(text: &str) -> Result<f64, String> {
    let number: &str = text.trim().trim_end_matches('%').trim_end();
    match number.parse::<f64>() {
        Ok(percent) if percent > 0.0 && percent < 1.0 && !text.contains('%') => Err(format!(
            "it could be a share or a percentage; write it with a percent sign, as 5% or {number}%"
        )),
        Ok(percent) if percent > 0.0 && percent.is_finite() => Ok(percent / 100.0),
        _ => Err("give a percentage above 0, as 5 or 2.5%".into()),
    }
}

/// A number of seconds, or a time with units.
pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds: Option<Duration> =
        text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time: Option<Duration> = seconds.or_else(|| humantime::parse_duration(text).ok());
    time.filter(|time| (1e-3..1e9).contains(&time.as_secs_f64()))
        .ok_or("give a time above 0, in seconds or as 90s, 10m or 2h")
}
