//! A history's files. Each is a whole `results.json` without folders, named after its run and written in one step,
//! so that neither an interruption nor a second writer can damage another.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use xxhash_rust::xxh3::xxh3_64;

use crate::records::{Interpret, Results};
use crate::store::{Folder, Purpose, read};

const RUNS: &str = Purpose::History.store();

/// The latest runs of a history.
pub struct Stored {
    /// The oldest first.
    pub runs: Vec<Results>,
    /// How many came before them.
    pub earlier: usize,
    /// Each file that is left out, and what is wrong with it. Only the first is free of the user's folders.
    pub damaged: Vec<(String, Error)>,
}

/// Returns whether the run, which must name no folder, is new to the history.
pub fn add(folder: &Folder, run: &Results, interpret: Interpret) -> Result<bool> {
    let first = run.runs.first().context("the results belong to no run")?;
    ensure!(!run.cases.results.is_empty(), "the run has no results to add");
    // By what was measured rather than by the file, which a later release may write differently.
    let mut ids: Vec<&str> = run.runs.iter().map(|run| run.id.as_str()).collect();
    ids.sort_unstable();
    let identity: u64 = xxh3_64(format!("{ids:?} {}", run.machine.host).as_bytes());
    let started: String = first.started.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    let name: String = format!("{started}-{identity:016x}");
    let runs: PathBuf = folder.path().join(RUNS);
    // A resumed run replaces its beginning. Copies that were resumed apart each get a file.
    let mut path: PathBuf = runs.join(format!("{name}.json"));
    for copy in 2.. {
        match read(&path, interpret) {
            Ok(known) if known.cases.holds(&run.cases) => return Ok(false),
            Ok(known) if run.cases.holds(&known.cases) => break,
            _ if !path.exists() => break,
            _ => path = runs.join(format!("{name}_{copy}.json")),
        }
    }
    write(folder, &path, run).map(|()| true)
}

fn write(folder: &Folder, file: &Path, run: &Results) -> Result<()> {
    let name: String = format!("{RUNS}/{}", file.file_name().unwrap_or_default().display());
    folder.write(&name, |writer| Ok(serde_json::to_writer(writer, run)?))
}

pub fn has_runs(history: &Path) -> bool {
    !files(history).is_empty()
}

/// Also takes the folders out of every stored run that has any, drawn or not, since all of them are published.
/// `strip_folders` says whether it found any.
pub fn read_latest(
    folder: &Folder,
    most: usize,
    interpret: Interpret,
    strip_folders: fn(&mut Results) -> bool,
) -> Result<Stored> {
    let mut stored: Stored = Stored { runs: Vec::new(), earlier: 0, damaged: Vec::new() };
    for file in files(folder.path()).into_iter().rev() {
        let (name, mut run) = (file.file_name().unwrap_or_default().display(), read(&file, interpret));
        if let Ok(run) = &mut run
            && strip_folders(run)
        {
            write(folder, &file, run)?;
        }
        match run {
            _ if stored.runs.len() == most => stored.earlier += 1,
            Ok(run) => stored.runs.push(run),
            Err(error) => stored.damaged.push((format!("{RUNS}/{name}"), error)),
        }
    }
    stored.runs.reverse();
    Ok(stored)
}

/// The oldest first.
fn files(history: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(history.join(RUNS)).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut files: Vec<PathBuf> = visible
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|end| end == "json"))
        .collect();
    files.sort();
    files
}
