//! Moves measured results out of the way of new ones. None are ever dropped.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::journal::JOURNAL;
use super::{FILE_NAME, Folder, Purpose, ours};
use crate::text::plain;

const PREVIOUS: &str = "results.previous.json";
/// Has all that is older, numbered from the oldest.
const EARLIER: &str = "spmv-earlier";

impl Folder {
    /// Makes `results.json` the previous results, and keeps those that were.
    pub(super) fn set_results_aside(&self) -> Result<()> {
        self.keep(PREVIOUS, "results")?;
        // There is one only if it could not be read.
        self.keep(JOURNAL, "journal")?;
        relocate(&self.path().join(FILE_NAME), &self.path().join(PREVIOUS))
    }

    /// Keeps a gate's comparison. One of stored runs can be made again from them.
    pub(crate) fn set_gate_aside(&self) -> Result<()> {
        if ours::has_gate(self.path()) {
            self.keep(Purpose::Comparison.store(), "comparison")
        } else {
            Ok(())
        }
    }

    fn keep(&self, name: &str, kind: &str) -> Result<()> {
        let (from, earlier): (PathBuf, PathBuf) = (self.path().join(name), self.path().join(EARLIER));
        if !from.exists() {
            return Ok(());
        }
        let entries = fs::create_dir_all(&earlier)
            .and_then(|()| fs::read_dir(&earlier)?.collect::<Result<Vec<fs::DirEntry>, _>>())
            .with_context(|| format!("cannot write in {}", earlier.display()))?;
        let number = |entry: &fs::DirEntry| {
            entry.file_name().to_str()?.split_once('-')?.1.split('.').next()?.parse::<u32>().ok()
        };
        let next: u64 = u64::from(entries.iter().filter_map(number).max().unwrap_or(0)) + 1;
        let to: PathBuf = earlier.join(format!("{kind}-{next}"));
        relocate(&from, &to.with_extension(from.extension().unwrap_or_default()))
    }
}

fn relocate(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?;
    say!("{}", plain(&format!("The earlier {} is kept as {}", from.display(), to.display())));
    Ok(())
}
