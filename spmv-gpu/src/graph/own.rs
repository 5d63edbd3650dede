//! `gpu-rebuild` and `gpu-merge`, which share their sort.

use cust::memory::{DevicePointer, DeviceSlice};
use spmv_core::format::EdgeKeys;
use spmv_core::graph::Edge;
use spmv_core::{KernelInfo, Result};

use super::cub::{Buffers, Cub};
use super::kernel::{Algorithm, Batch, Kernel};
use super::laps::Laps;
use super::merge::Merger;
use super::rebuild::{IMAGE, Writer};
use super::storage::{Pattern, Room, Status};
use crate::Executor;
use crate::device::Function;

pub(super) const THREADS: usize = 256;
const PACK_ITEMS: usize = 4;

pub(super) fn rebuild(name: &'static str) -> Kernel {
    let summary: &str = "Sorts only the bits in use, and writes columns and offsets in one pass";
    Kernel { info: KernelInfo::new(name, summary), merges: false, start }
}

pub(super) fn merge(name: &'static str) -> Kernel {
    let summary: &str = "Sorts the batch alone, and moves each entry by the changes before it";
    Kernel { info: KernelInfo::new(name, summary), merges: true, start }
}

#[repr(C)]
struct Pack {
    inserted: DevicePointer<Edge>,
    deleted: DevicePointer<Edge>,
    keys: DevicePointer<u64>,
    status: DevicePointer<u64>,
    insertions: u32,
    deletions: u32,
    vertices: u32,
    bits: u32,
    tag_bits: u32,
}

/// Checks, packs and sorts edges.
pub(super) struct Sorter {
    pack: Function,
    rooms: [Room<u64>; 2],
    pub(super) status: Status,
    pub(super) cub: Cub,
    pub(super) packing: EdgeKeys,
    pub(super) executor: Executor,
}

impl Sorter {
    /// The sorted keys, and a free buffer with room for one more. If `batch` has deletions, even none, a key's
    /// lowest bit marks an insertion. Both last until the next call.
    pub(super) fn sort(&mut self, batch: Batch<'_>, laps: &mut Laps) -> Result<Buffers> {
        let (count, [first, second]) = (batch.len(), &mut self.rooms);
        let buffers: Buffers =
            [first.at_least(count + 1, &self.executor)?, second.at_least(count + 1, &self.executor)?];
        let pack: Pack = Pack {
            inserted: batch.inserted.as_device_ptr(),
            deleted: batch.deleted.map_or(DevicePointer::null(), DeviceSlice::as_device_ptr),
            keys: buffers[0],
            status: self.status.cleared(&self.executor)?,
            insertions: batch.inserted.len() as u32,
            deletions: batch.deletions() as u32,
            vertices: self.packing.vertices() as u32,
            bits: self.packing.bits(),
            tag_bits: batch.deleted.is_some().into(),
        };
        // SAFETY: `Pack` mirrors the kernel's, and the buffers have room for all edges.
        unsafe { self.pack.launch_for(count.div_ceil(PACK_ITEMS), THREADS, &pack) }?;
        laps.end("pack")?;
        // SAFETY: as above.
        let sorted: Buffers = unsafe { self.cub.sort(buffers, count, 2 * pack.bits + pack.tag_bits) }?;
        laps.end("sort").map(|()| sorted)
    }

    /// Waits for the call's number of entries.
    pub(super) fn entries(&self) -> Result<usize> {
        self.status.entries(self.packing, &self.executor)
    }
}

struct Own {
    writer: Writer,
    merger: Merger,
    sorter: Sorter,
}

fn start(_: &KernelInfo, packing: EdgeKeys, executor: &Executor) -> Result<Box<dyn Algorithm>> {
    let sorter: Sorter = Sorter {
        pack: executor.function(&IMAGE, "pack_keys")?,
        rooms: [Room::new(), Room::new()],
        status: Status::new(executor)?,
        cub: Cub::new(executor),
        packing,
        executor: executor.clone(),
    };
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
        self.sorter.rooms.iter().map(Room::bytes).sum::<usize>()
            + self.sorter.cub.bytes()
            + self.merger.bytes()
    }
}
