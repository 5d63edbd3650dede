//! Keeps each finished case on disk. Once `results.json` is too long to rewrite after every case, the latest
//! cases get a file each beside it.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{FILE_NAME, Folder, read};
use crate::records::{Cases, Interpret, Results};

pub(super) const JOURNAL: &str = "spmv-journal";
/// A rewrite is free if it is this short, or this many times shorter than the work since the last.
const FREE_REWRITE: (Duration, u32) = (Duration::from_millis(100), 100);

pub struct Journal<'a> {
    folder: &'a Folder,
    results: Results,
    rewritten: Instant,
    rewrite_took: Duration,
}

impl<'a> Journal<'a> {
    /// Starts from `results`, which hold all that the folder did.
    pub fn resume(folder: &'a Folder, results: Results) -> Result<Self> {
        let mut journal: Self =
            Self { folder, results, rewritten: Instant::now(), rewrite_took: Duration::ZERO };
        journal.rewrite().map(|()| journal)
    }

    /// Starts from `results`, and sets aside what the folder held, unless nothing would be lost.
    pub fn replace(folder: &'a Folder, results: Results, interpret: Interpret) -> Result<Self> {
        if folder.path().join(FILE_NAME).exists() {
            match read(folder.path(), interpret) {
                Ok(earlier) if results.cases.holds(&earlier.cases) => {}
                Ok(earlier) if folder.path().join(JOURNAL).exists() => {
                    Self::resume(folder, earlier)?;
                    folder.set_results_aside()?;
                }
                _ => folder.set_results_aside()?,
            }
        }
        // Its cases would pass for the new run's, if that were killed before the journal is next cleared.
        folder.remove(JOURNAL)?;
        Self::resume(folder, results)
    }

    pub fn add(&mut self, case: Cases) -> Result<()> {
        let is_free: bool = self.rewrite_took < FREE_REWRITE.0
            || self.rewritten.elapsed() > FREE_REWRITE.1 * self.rewrite_took;
        if !is_free {
            let name: String = format!("{JOURNAL}/{:09}.json", self.results.cases.results.len());
            self.folder.write(&name, |writer| Ok(serde_json::to_writer(writer, &case)?))?;
        }
        self.results.cases.append(case);
        if is_free { self.rewrite() } else { Ok(()) }
    }

    /// Leaves everything in `results.json`.
    pub fn close(mut self) -> Result<Results> {
        if self.folder.path().join(JOURNAL).exists() {
            self.rewrite()?;
        }
        Ok(self.results)
    }

    fn rewrite(&mut self) -> Result<()> {
        let start: Instant = Instant::now();
        self.folder.write(FILE_NAME, |writer| Ok(serde_json::to_writer(writer, &self.results)?))?;
        (self.rewritten, self.rewrite_took) = (Instant::now(), start.elapsed());
        self.folder.remove(JOURNAL)
    }
}
