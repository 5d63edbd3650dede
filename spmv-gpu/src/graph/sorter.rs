//! The sort that `gpu-rebuild` and `gpu-merge` share.

use spmv_core::Result;
use spmv_core::format::EdgeKeys;
use spmv_core::graph::Edge;

use super::Laps;
use super::rebuild::IMAGE;
use super::storage::Status;
use crate::Executor;
use crate::cub::{Buffers, Cub};
use crate::device::{DevicePointer, DeviceSlice, Function, Room, mirror};

pub(super) const THREADS: usize = 256;
const PACK_ITEMS: usize = 4;
/// The most bits of a key that is split, so that a pass of the sort moves six bytes and not eight.
const SPLIT_BITS: u32 = 48;
/// The keys whose low parts fill a whole number of cache lines.
const ALIGNED_KEYS: usize = 64;

/// `Keys` of `graph_rebuild.cu`.
#[repr(C)]
pub(super) struct Keys {
    /// The whole keys, or their low parts.
    pub(super) whole: DevicePointer<u64>,
    /// Null if the keys are whole.
    high: DevicePointer<u16>,
}

mirror!(Keys { whole, high });

#[repr(C)]
struct Pack {
    inserted: DevicePointer<Edge>,
    deleted: DevicePointer<Edge>,
    keys: Keys,
    status: DevicePointer<u64>,
    insertions: u32,
    deletions: u32,
    vertices: u32,
    bits: u32,
    tag_bits: u32,
}

mirror!(Pack {
    inserted, deleted, keys, status, insertions, deletions, vertices, bits, tag_bits
} for "graph_rebuild": "pack_keys");

/// What a merge inserts and deletes.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub(super) inserted: &'a DeviceSlice<Edge>,
    pub(super) deleted: Option<&'a DeviceSlice<Edge>>,
}

impl Batch<'_> {
    fn deletions(self) -> usize {
        self.deleted.map_or(0, DeviceSlice::len)
    }

    pub(super) fn len(self) -> usize {
        self.inserted.len() + self.deletions()
    }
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
    pub(super) fn new(packing: EdgeKeys, executor: &Executor) -> Result<Self> {
        Ok(Self {
            pack: executor.function(&IMAGE, "pack_keys")?,
            rooms: [Room::new(), Room::new()],
            status: Status::new(executor)?,
            cub: Cub::new(executor),
            packing,
            executor: executor.clone(),
        })
    }

    /// The sorted keys, and a free buffer as large as theirs. Both last until the next call.
    ///
    /// If `batch` has deletions, even none, a key's lowest bit marks an insertion. The keys are then whole, because a
    /// merge searches them, and the buffers have room for one more.
    pub(super) fn sort(&mut self, batch: Batch<'_>, laps: &mut Laps) -> Result<(Keys, DevicePointer<u64>)> {
        [batch.inserted].into_iter().chain(batch.deleted).try_for_each(|edges| self.executor.admit(edges))?;
        let (count, tag_bits): (usize, u32) = (batch.len(), batch.deleted.is_some().into());
        let key_bits: u32 = 2 * self.packing.bits() + tag_bits;
        let high_at: Option<usize> =
            (tag_bits == 0 && key_bits <= SPLIT_BITS).then(|| (count + 1).next_multiple_of(ALIGNED_KEYS) / 2);
        let keys_in = |start: DevicePointer<u64>| Keys {
            whole: start,
            high: high_at.map_or(DevicePointer::null(), |word| start.wrapping_add(word).cast()),
        };
        let (words, [first, second]) = (high_at.map_or(count + 1, |low| low + low / 2), &mut self.rooms);
        let buffers: Buffers =
            [first.at_least(words, &self.executor)?, second.at_least(words, &self.executor)?];
        let pack: Pack = Pack {
            inserted: batch.inserted.pointer(),
            deleted: batch.deleted.map_or(DevicePointer::null(), DeviceSlice::pointer),
            keys: keys_in(buffers[0]),
            status: self.status.cleared(&self.executor)?,
            insertions: batch.inserted.len() as u32,
            deletions: batch.deletions() as u32,
            vertices: self.packing.vertices() as u32,
            bits: self.packing.bits(),
            tag_bits,
        };
        // SAFETY: the buffers have room for all edges.
        unsafe { self.pack.launch_for(count.div_ceil(PACK_ITEMS), THREADS, &pack) }?;
        laps.end("pack")?;
        // SAFETY: as above.
        let [sorted, free]: Buffers = unsafe { self.cub.sort(buffers, count, key_bits, high_at) }?;
        laps.end("sort").map(|()| (keys_in(sorted), free))
    }

    /// Waits for the call's number of entries.
    pub(super) fn entries(&self) -> Result<usize> {
        self.status.entries(self.packing, &self.executor)
    }

    pub(super) fn bytes(&self) -> usize {
        self.rooms.iter().map(Room::bytes).sum::<usize>() + self.cub.bytes()
    }
}
