//! A folder of results: ours alone while we write to it, with every file replaced in one step.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{ours, read};

pub const FILE_NAME: &str = "results.json";
/// A history's latest run, for github-action-benchmark.
pub const EXPORT: &str = "github-action-benchmark.json";
const LOCK: &str = ".spmv-lock";
const PARTIAL: &str = ".spmv-partial";

pub struct Folder {
    path: PathBuf,
    /// Where a file is written before it gets its name.
    partial: PathBuf,
    _lock: File,
}

/// What a folder is for. One is never put to another use.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    Comparison,
    History,
}

impl Purpose {
    /// The file or folder that holds its data.
    pub const fn store(self) -> &'static str {
        match self {
            Self::Run => FILE_NAME,
            Self::Comparison => "comparison.json",
            Self::History => "runs",
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Comparison => "comparison",
            Self::History => "history",
        }
    }
}

impl Folder {
    /// Takes a folder that is new, empty or an earlier one for this purpose whose pages are ours.
    /// Writers of a history take turns.
    pub fn claim(path: &Path, purpose: Purpose) -> Result<Self> {
        let shown = path.display();
        fs::create_dir_all(path).with_context(|| format!("cannot create the folder {shown}"))?;
        let is_empty: bool =
            fs::read_dir(path).with_context(|| format!("cannot list {shown}"))?.next().is_none();
        // Copies, such as a CI artifact, can lack the hidden lock.
        let is_ours: bool = path.join(LOCK).is_file() || ours::has_data(path, purpose);
        let held: Option<Purpose> = [Purpose::Run, Purpose::Comparison, Purpose::History]
            .into_iter()
            .find(|held| path.join(held.store()).exists());
        let advice: &str =
            if purpose == Purpose::History { "choose another" } else { "choose another with --out" };
        ensure!(
            is_empty || is_ours && held.is_none_or(|held| held == purpose),
            "{shown} holds other files and is not the folder of an spmv {}, so it is left as it is; {advice}",
            purpose.noun(),
        );
        if let Some(file) = ours::foreign_file(path, purpose) {
            bail!(
                "{} was not written by spmv and would be lost, so the folder is left as it is; move that, or {advice}",
                file.display()
            );
        }
        let lock: File = File::create(path.join(LOCK)).with_context(|| format!("cannot write in {shown}"))?;
        // Any other error is a file system without locks, as many clusters have.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            ensure!(
                purpose == Purpose::History,
                "another spmv is writing to {shown}; choose another folder with --out"
            );
            lock.lock().with_context(|| format!("cannot lock {shown}"))?;
        }
        // On such a file system, a history can have several writers.
        let own: String = if purpose == Purpose::History {
            format!("-{:x}", RandomState::new().hash_one(0))
        } else {
            String::new()
        };
        Ok(Self { path: path.to_owned(), partial: path.join(format!("{PARTIAL}{own}")), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file that is whole or absent after a crash, even of the machine.
    pub fn write(&self, name: &str, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let (partial, whole): (&Path, PathBuf) = (&self.partial, self.path.join(name));
        let write = || -> Result<()> {
            let mut writer: BufWriter<File> = BufWriter::new(File::create(partial)?);
            content(&mut writer)?;
            writer.into_inner()?.sync_data()?;
            fs::create_dir_all(whole.parent().unwrap_or(&self.path))?;
            Ok(fs::rename(partial, &whole)?)
        };
        write()
            .inspect_err(|_| _ = fs::remove_file(partial))
            .with_context(|| format!("cannot write {}", whole.display()))
    }

    /// Removes a file or a folder, if it is there.
    pub fn remove(&self, name: impl AsRef<Path>) -> Result<()> {
        let path: PathBuf = self.path.join(name);
        let removed: io::Result<()> =
            if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        match removed {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).with_context(|| format!("cannot remove {}", path.display()))
            }
            _ => Ok(()),
        }
    }

    pub fn has_results(&self) -> bool {
        read::file_in(&self.path).exists()
    }
}
