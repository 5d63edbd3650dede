//! `gpu-rebuild` and `gpu-merge`.

use spmv_core::format::EdgeKeys;
use spmv_core::graph::{Algorithm, Edge};
use spmv_core::{KernelInfo, Result};

use super::merge::Merger;
use super::rebuild::Writer;
use super::sorter::{Batch, Sorter};
use super::storage::Pattern;
use super::{Kernel, Laps};
use crate::Executor;
use crate::device::DeviceSlice;

pub(super) fn rebuild(name: &'static str) -> Kernel {
    let summary: &str = "Sorts only the bits in use, and writes columns and offsets in one pass";
    Kernel::new(KernelInfo::new(name, summary), false, start)
}

pub(super) fn merge(name: &'static str) -> Kernel {
    let summary: &str = "Sorts the batch alone, and moves each entry by the changes before it";
    Kernel::new(KernelInfo::new(name, summary), true, start)
}

struct Own {
    writer: Writer,
    merger: Merger,
    sorter: Sorter,
    pattern: Pattern,
}

fn start(_: &KernelInfo, packing: EdgeKeys, executor: &Executor) -> Result<Box<dyn Algorithm<Executor>>> {
    Ok(Box::new(Own {
        writer: Writer::new(executor)?,
        merger: Merger::new(executor)?,
        sorter: Sorter::new(packing, executor)?,
        pattern: Pattern::empty(packing.vertices(), executor)?,
    }))
}

// SAFETY: the kernels write a valid pattern, or nothing if an edge is outside the graph.
unsafe impl Algorithm<Executor> for Own {
    fn rebuild(&mut self, edges: &DeviceSlice<Edge>, laps: &mut Laps) -> Result<()> {
        self.writer.rebuild(&mut self.sorter, edges, &mut self.pattern, laps)
    }

    fn merge(
        &mut self,
        inserted: &DeviceSlice<Edge>,
        deleted: &DeviceSlice<Edge>,
        laps: &mut Laps,
    ) -> Result<()> {
        if self.pattern.entries == 0 && deleted.is_empty() {
            return self.rebuild(inserted, laps);
        }
        self.merger.merge(
            &mut self.sorter,
            Batch { inserted, deleted: Some(deleted) },
            &mut self.pattern,
            laps,
        )
    }

    fn pattern(&self) -> (&DeviceSlice<u32>, &DeviceSlice<u32>) {
        (&self.pattern.offsets, self.pattern.columns())
    }

    fn bytes(&self) -> usize {
        self.sorter.bytes() + self.merger.bytes() + self.pattern.bytes()
    }
}
