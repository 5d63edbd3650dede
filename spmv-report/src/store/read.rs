//! Reads stored results, and refuses those that no run could have written.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::FILE_NAME;
use super::journal::JOURNAL;
use crate::estimate::ROUNDS;
use crate::records::{Cases, Interpret, Record, Results, SCHEMA};

const PACKED_NAME: &str = "results.json.gz";
const MOST_UNPACKED_BYTES: u64 = 2_000_000_000;

/// What every version of the format has.
#[derive(Deserialize)]
struct Outline {
    schema: u32,
    #[serde(rename = "machine")]
    _machine: IgnoredAny,
    #[serde(rename = "results")]
    _results: IgnoredAny,
}

pub(super) fn is_ours(file: &Path) -> bool {
    parse::<Outline>(file).is_ok()
}

/// The file of a run's folder that has its results.
pub(super) fn file_in(folder: &Path) -> PathBuf {
    let (plain, packed): (PathBuf, PathBuf) = (folder.join(FILE_NAME), folder.join(PACKED_NAME));
    if packed.exists() && !plain.exists() { packed } else { plain }
}

/// The results in a run's folder, with its journal, or those in one file, which is gzipped if it ends in `.gz`.
pub fn read(path: &Path, interpret: Interpret) -> Result<Results> {
    let file: PathBuf = if path.is_dir() { file_in(path) } else { path.to_owned() };
    ensure!(
        file.exists(),
        "{} is not the folder of an spmv run: there is no {}",
        path.display(),
        file.display()
    );
    let Outline { schema, .. } = parse(&file)?;
    ensure!(
        schema == SCHEMA,
        "{} has schema {schema}, and this version of spmv reads {SCHEMA}",
        file.display()
    );
    let mut results: Results = parse(&file)?;

    let mut later: Vec<PathBuf> =
        fs::read_dir(path.join(JOURNAL)).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    later.sort();
    let mut later: Vec<Cases> = later.iter().map(|file| parse(file)).collect::<Result<_>>()?;
    let damaged = || format!("{} is damaged", file.display());
    later
        .iter_mut()
        .chain([&mut results.cases])
        .try_for_each(|cases| cases.interpret(interpret))
        .with_context(damaged)?;
    results.cases.append_new(later);
    validate(&results).with_context(damaged)?;
    Ok(results)
}

pub(super) fn parse<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let bytes: Vec<u8> = bytes_of(file).with_context(|| format!("cannot read {}", file.display()))?;
    let text: Cow<'_, str> = encoding_rs::UTF_8.decode(&bytes).0;
    serde_json::from_str(&text).with_context(|| format!("{} does not hold spmv's results", file.display()))
}

fn bytes_of(file: &Path) -> Result<Vec<u8>> {
    if file.extension().is_none_or(|end| !end.eq_ignore_ascii_case("gz")) {
        return Ok(fs::read(file)?);
    }
    let mut bytes: Vec<u8> = Vec::new();
    MultiGzDecoder::new(File::open(file)?).take(MOST_UNPACKED_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_UNPACKED_BYTES, "it unpacks to over 2 GB; unpack it first");
    Ok(bytes)
}

fn validate(results: &Results) -> Result<()> {
    let runs: HashSet<&str> = results.runs.iter().map(|run| run.id.as_str()).collect();
    for record in &results.cases.results {
        let Record { run, input, kernel, .. } = record;
        let which = || format!("{} on {}", kernel.id, input.name);
        ensure!(
            runs.contains(run.as_str()),
            "{} belongs to the run {run}, which is not among `runs`",
            which()
        );
        let Some(measurement) = record.measurement() else { continue };
        ensure!(input.shape.is_some(), "{} has a time, but not the matrix's size", which());
        let rounds: &[f64] = &measurement.rounds_ns;
        ensure!(ROUNDS.contains(&rounds.len()), "{} has {} rounds", which(), rounds.len());
        let is_possible = |time: &f64| (1e-3..1e18).contains(time);
        ensure!(
            rounds.iter().chain([&measurement.median_ns]).all(is_possible),
            "{} has an impossible time",
            which()
        );
    }
    Ok(())
}
