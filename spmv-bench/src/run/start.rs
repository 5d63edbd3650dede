//! What a run starts from: nothing, or the stored run that it may resume.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, process};

use anyhow::{Context, Result, bail};
use spmv_report::records::{Identity, Machine, Results, RunRecord, Setting};
use spmv_report::store::Folder;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Front, Job, Run};
use crate::machine::plugin_versions;
use crate::options::Timing;
use crate::workloads::read_results;

/// A hash of this executable.
pub(super) fn build() -> Result<String> {
    let mut executable: BufReader<File> =
        BufReader::new(env::current_exe().and_then(File::open).context("cannot read this executable")?);
    let mut hash: Xxh3 = Xxh3::new();
    while let block @ [_, ..] = executable.fill_buf()? {
        hash.update(block);
        let length: usize = block.len();
        executable.consume(length);
    }
    Ok(format!("{:016x}", hash.digest()))
}

/// The record of a run that starts now.
pub(super) fn describe(
    run: &Run<'_>,
    jobs: &[Job<'_>],
    timing: &Timing,
    front: &Front,
    build: &str,
) -> Result<RunRecord> {
    let settings: Vec<String> = run.settings.iter().map(Setting::label).collect();
    let kernels: Vec<String> = run.kernels.iter().map(|kernel| kernel.info().id()).collect();
    let flags: [(&str, String); 8] = [
        ("the cases", settings.join(" ")),
        ("--kernels", kernels.join(",")),
        ("--rows, --edges or --seed", run.part.recipe.to_string()),
        ("--rounds", timing.modes.rounds.to_string()),
        ("--rounds-only", timing.rounds_only.to_string()),
        ("--sweep", timing.modes.sweep.to_string()),
        ("--refresh", timing.modes.refresh.to_string()),
        ("criterion's arguments", front.criterion_arguments.clone().unwrap_or_default().join(" ")),
    ];
    let input = |job: &Job<'_>| {
        job.source.require_plain_file()?;
        Ok((job.source.text().to_owned(), job.source.file().map_or(Ok(String::new()), stamp)?))
    };
    let inputs: BTreeMap<String, String> = jobs.iter().map(input).collect::<Result<_>>()?;
    let now: SystemTime = SystemTime::now();
    Ok(RunRecord {
        id: format!("{:016x}", xxh3_64(format!("{now:?} {} {}", process::id(), front.command).as_bytes())),
        started: humantime::format_rfc3339_seconds(now).to_string(),
        command: front.command.clone(),
        shard: run.request.selection.shard,
        planned_cases: jobs.iter().map(|job| job.cases.len()).sum(),
        identity: Identity {
            build: build.to_owned(),
            flags: flags
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value))
                .chain(plugin_versions(&run.kernels))
                .collect(),
            inputs,
        },
        machine: None,
    })
}

fn stamp(file: &Path) -> Result<String> {
    let metadata = file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
    let changed: u128 = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    Ok(format!("{} bytes, changed at {changed}", metadata.len()))
}

/// The folder's results, whose last run is the one that `now` goes on with.
pub(super) fn resume(folder: &Folder, now: RunRecord, machine: Machine) -> Result<Results> {
    let mut results: Results = read_results(folder.path())?;
    for stored in &results.runs {
        let shard: Option<String> = (stored.shard != now.shard).then(|| "its flags differ in --shard".into());
        if let Some(change) = shard.or_else(|| stored.identity.change(&now.identity)) {
            bail!(
                "cannot resume the run in {}: {change}. Leave out --resume to start anew, or choose another --out",
                folder.path().display()
            );
        }
    }
    // They cost little to try again, and there may be more memory now.
    results.cases.drop_skipped();
    let planned: usize = now.planned_cases;
    // On another machine, the rest is a run of its own.
    if results.runs.last().is_none_or(|last| *results.machine_of(last) != machine) {
        results.add_run(now, machine);
    }
    let stored: HashMap<String, usize> = results.cases_by_run();
    let (last, before) = results.runs.split_last_mut().expect("there was one, or it was just added");
    before.iter_mut().for_each(|run| run.planned_cases = stored.get(&run.id).copied().unwrap_or(0));
    last.planned_cases = planned.saturating_sub(before.iter().map(|run| run.planned_cases).sum());
    Ok(results)
}
