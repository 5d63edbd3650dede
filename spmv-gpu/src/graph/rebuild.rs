//! A pattern from all edges.

use spmv_core::Result;
use spmv_core::graph::Edge;

use super::Laps;
use super::sorter::{Batch, Keys, Sorter, THREADS};
use super::storage::Pattern;
use crate::Executor;
use crate::device::{DevicePointer, DeviceSlice, Function, Image, image, mirror};

pub(super) const IMAGE: Image = image!("graph_rebuild");
const TILE_THREADS: usize = 512;
/// The keys of one block.
const TILE: usize = TILE_THREADS * 16;
/// Enough for the widest margins, and few enough to cost nothing where there are none.
const MARGIN_THREADS: usize = 1 << 16;

#[repr(C)]
struct Write {
    keys: Keys,
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    states: DevicePointer<u64>,
    status: DevicePointer<u64>,
    count: u32,
    vertices: u32,
    bits: u32,
}

mirror!(Write { keys, offsets, columns, states, status, count, vertices, bits } for "graph_rebuild": "write_");

pub(super) struct Writer {
    write: Function,
    margins: Function,
}

impl Writer {
    pub(super) fn new(executor: &Executor) -> Result<Self> {
        Ok(Self {
            write: executor.function(&IMAGE, "write_pattern")?,
            margins: executor.function(&IMAGE, "write_margins")?,
        })
    }

    pub(super) fn rebuild(
        &self,
        sorter: &mut Sorter,
        edges: &DeviceSlice<Edge>,
        pattern: &mut Pattern,
        laps: &mut Laps,
    ) -> Result<()> {
        let (keys, states): (Keys, DevicePointer<u64>) =
            sorter.sort(Batch { inserted: edges, deleted: None }, laps)?;
        let (count, tiles): (usize, usize) = (edges.len(), edges.len().div_ceil(TILE));
        pattern.write(count, &sorter.executor, |offsets, columns| {
            let write: Write = Write {
                keys,
                offsets,
                columns,
                states,
                status: sorter.status.pointer(),
                count: count as u32,
                vertices: sorter.packing.vertices() as u32,
                bits: sorter.packing.bits(),
            };
            // SAFETY: the free buffer has a word for each tile, there is a column for
            // each key, and a key's row is a vertex unless the status says so.
            unsafe {
                sorter.executor.fill(sorter.executor.slice_from_raw_mut::<u64>(states.as_raw(), tiles), 0)?;
                self.write.launch((tiles, 1), TILE_THREADS, &write)?;
                self.margins.launch_for(MARGIN_THREADS, THREADS, &write)?;
            }
            laps.end("write")?;
            sorter.entries()
        })
    }
}
