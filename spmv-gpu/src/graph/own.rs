//! `gpu-rebuild` and `gpu-merge`.

use cust::memory::DeviceSlice;
use spmv_core::format::EdgeKeys;
use spmv_core::graph::Edge;
use spmv_core::{KernelInfo, Result};

use super::kernel::{Algorithm, Batch, Kernel};
use super::laps::Laps;
use super::merge::Merger;
use super::rebuild::Writer;
use super::sorter::Sorter;
use super::storage::Pattern;
use crate::Executor;

pub(super) fn rebuild(name: &'static str) -> Kernel {
    let summary: &str = "Sorts only the bits in use, and writes columns and offsets in one pass";
    Kernel { info: KernelInfo::new(name, summary), merges: false, start }
}

pub(super) fn merge(name: &'static str) -> Kernel {
    let summary: &str = "Sorts the batch alone, and moves each entry by the changes before it";
    Kernel { info: KernelInfo::new(name, summary), merges: true, start }
}

struct Own {
    writer: Writer,
    merger: Merger,
    sorter: Sorter,
}

fn start(_: &KernelInfo, packing: EdgeKeys, executor: &Executor) -> Result<Box<dyn Algorithm>> {
    let sorter: Sorter = Sorter::new(packing, executor)?;
    Ok(Box::new(Own { writer: Writer::new(executor)?, merger: Merger::new(executor)?, sorter }))
}

impl Algorithm for Own {
    fn rebuild(&mut self, edges: &DeviceSlice<Edge>, pattern: &mut Pattern, laps: &mut Laps) -> Result<()> {
        self.writer.rebuild(&mut self.sorter, edges, pattern, laps)
    }

    fn merge(&mut self, batch: Batch<'_>, pattern: &mut Pattern, laps: &mut Laps) -> Result<()> {
        if pattern.entries == 0 && batch.deletions() == 0 {
            return self.rebuild(batch.inserted, pattern, laps);
        }
        self.merger.merge(&mut self.sorter, batch, pattern, laps)
    }

    fn bytes(&self) -> usize {
        self.sorter.bytes() + self.merger.bytes()
    }
}
