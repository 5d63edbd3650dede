//! `cpu-rebuild` and `cpu-merge`, which share their sort and their storage.

use std::mem;

use spmv_core::format::EdgeKeys;
use spmv_core::graph::{Algorithm, Edge};
use spmv_core::{KernelInfo, Result};

use super::Laps;
use super::buckets::{Bucket, Sorter};
use super::pattern::Pattern;
use super::{Kernel, merge, rebuild};
use crate::Executor;

pub(super) fn rebuild() -> Kernel {
    let info: KernelInfo =
        KernelInfo::new("cpu-rebuild", "Radix-sorts all edges, in buckets that fit the cache");
    Kernel::new(info, false, start)
}

pub(super) fn merge() -> Kernel {
    let info: KernelInfo =
        KernelInfo::new("cpu-merge", "Sorts the batch alone, and copies the runs between its edges");
    Kernel::new(info, true, start)
}

struct Own {
    packing: EdgeKeys,
    executor: Executor,
    sorter: Sorter,
    pattern: Pattern,
    /// What a merge writes to.
    next: Option<Pattern>,
}

fn start(_: &KernelInfo, packing: EdgeKeys, executor: &Executor) -> Result<Box<dyn Algorithm<Executor>>> {
    let (sorter, pattern): (Sorter, Pattern) = (Sorter::new(packing)?, Pattern::empty(packing.vertices())?);
    Ok(Box::new(Own { packing, executor: executor.clone(), sorter, pattern, next: None }))
}

// SAFETY: edges are checked while they are sorted, and all that can fail comes before the pattern is written.
unsafe impl Algorithm<Executor> for Own {
    fn rebuild(&mut self, edges: &[Edge], laps: &mut Laps) -> Result<()> {
        let work: usize = edges.len().max(self.packing.vertices() / 8);
        let buckets: Vec<Bucket<'_>> = self.sorter.sort([edges], work, &self.executor, laps)?;
        rebuild::write(&buckets, self.packing, &mut self.pattern, &self.executor)?;
        laps.end("write")?;
        Ok(())
    }

    fn merge(&mut self, inserted: &[Edge], deleted: &[Edge], laps: &mut Laps) -> Result<()> {
        let entries: usize = self.pattern.arrays().1.len();
        if entries == 0 && deleted.is_empty() {
            return self.rebuild(inserted, laps);
        }
        let next: &mut Pattern = match &mut self.next {
            Some(next) => next,
            none => none.insert(Pattern::empty(self.packing.vertices())?),
        };
        // Copying an entry costs a fraction of sorting one.
        let work: usize = inserted.len() + deleted.len() + (entries + self.packing.vertices()) / 16;
        let mut buckets: Vec<Bucket<'_>> =
            self.sorter.sort([deleted, inserted], work, &self.executor, laps)?;
        merge::write(&mut buckets, self.packing, (&self.pattern, next), &self.executor, laps)?;
        mem::swap(&mut self.pattern, next);
        Ok(())
    }

    fn pattern(&self) -> (&[u32], &[u32]) {
        self.pattern.arrays()
    }

    fn bytes(&self) -> usize {
        self.sorter.bytes() + self.pattern.bytes() + self.next.as_ref().map_or(0, Pattern::bytes)
    }
}
