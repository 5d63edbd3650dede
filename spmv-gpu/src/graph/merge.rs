//! A pattern from the last one and a batch.

use std::mem;

use spmv_core::Result;

use super::Laps;
use super::sorter::{Batch, Keys, Sorter, THREADS};
use super::storage::Pattern;
use crate::Executor;
use crate::device::{DevicePointer, Function, Image, Room, WARP, image, mirror};

const IMAGE: Image = image!("graph_merge");
/// The old entries, or the offsets, that a warp moves.
const CHUNK: usize = 8 * WARP;

#[repr(C)]
struct Merge {
    keys: DevicePointer<u64>,
    old_offsets: DevicePointer<u32>,
    old_columns: DevicePointer<u32>,
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    places: DevicePointer<u32>,
    shifts: DevicePointer<i32>,
    firsts: DevicePointer<u32>,
    row_firsts: DevicePointer<u32>,
    status: DevicePointer<u64>,
    changes: u32,
    entries: u32,
    vertices: u32,
    bits: u32,
}

mirror!(Merge {
    keys, old_offsets, old_columns, offsets, columns, places, shifts, firsts, row_firsts, status, changes,
    entries, vertices, bits
} for "graph_merge": "");

pub(super) struct Merger {
    locate: Function,
    find_firsts: Function,
    shift_offsets: Function,
    move_columns: Function,
    insert_columns: Function,
    firsts: Room<u32>,
    /// What a merge writes to.
    next: Option<Pattern>,
}

impl Merger {
    pub(super) fn new(executor: &Executor) -> Result<Self> {
        Ok(Self {
            locate: executor.function(&IMAGE, "locate_changes")?,
            find_firsts: executor.function(&IMAGE, "find_firsts")?,
            shift_offsets: executor.function(&IMAGE, "shift_offsets")?,
            move_columns: executor.function(&IMAGE, "move_columns")?,
            insert_columns: executor.function(&IMAGE, "insert_columns")?,
            firsts: Room::new(),
            next: None,
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.firsts.bytes() + self.next.as_ref().map_or(0, Pattern::bytes)
    }

    pub(super) fn merge(
        &mut self,
        sorter: &mut Sorter,
        batch: Batch<'_>,
        pattern: &mut Pattern,
        laps: &mut Laps,
    ) -> Result<()> {
        let (executor, vertices): (Executor, usize) = (sorter.executor.clone(), sorter.packing.vertices());
        let (changes, chunks): (usize, usize) = (batch.len(), pattern.entries.div_ceil(CHUNK));
        let next: &mut Pattern = match &mut self.next {
            Some(next) => next,
            none => none.insert(Pattern::empty(vertices, &executor)?),
        };
        let most: usize = pattern.entries + batch.inserted.len();
        next.forget_unless_room(most, &executor)?;
        let row_chunks: usize = (vertices + 1).div_ceil(CHUNK);
        let firsts: DevicePointer<u32> = self.firsts.at_least(chunks + row_chunks + 2, &executor)?;
        let (keys, free): (Keys, DevicePointer<u64>) = sorter.sort(batch, laps)?;
        next.write(most, &executor, |offsets, columns| {
            let merge: Merge = Merge {
                keys: keys.whole,
                old_offsets: pattern.offsets.pointer(),
                old_columns: pattern.columns().pointer(),
                offsets,
                columns,
                places: free.cast::<u32>().wrapping_add(changes + 1),
                shifts: free.cast(),
                firsts,
                row_firsts: firsts.wrapping_add(chunks + 1),
                status: sorter.status.pointer(),
                changes: changes as u32,
                entries: pattern.entries as u32,
                vertices: vertices as u32,
                bits: sorter.packing.bits(),
            };
            // SAFETY: the free buffer has two halves of `changes + 1` words, there is a
            // column for each entry and insertion, and a key's row is a vertex unless the status says so.
            unsafe {
                self.locate.launch_for(changes + 1, THREADS, &merge)?;
                sorter.cub.exclusive_sum(merge.shifts, changes + 1)?;
                self.find_firsts.launch_for(chunks + row_chunks + 2, THREADS, &merge)?;
                laps.end("locate")?;
                self.shift_offsets.launch_for(row_chunks * WARP, THREADS, &merge)?;
                laps.end("offsets")?;
                self.move_columns.launch_for(chunks * WARP, THREADS, &merge)?;
                self.insert_columns.launch_for(changes, THREADS, &merge)?;
            }
            laps.end("copy")?;
            sorter.entries()
        })?;
        mem::swap(pattern, next);
        Ok(())
    }
}
