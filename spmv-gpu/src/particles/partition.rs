//! A stable partition: count each tile's labels, sum the counts, and move the particles unless they are in order.

use std::mem;

use spmv_core::Result;

use super::arrays::{DeviceBeam, Pointers};
use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, bytes_of, image, mirror};

const IMAGE: Image = image!("particles_partition");
const THREADS: usize = 256;
const TILE: usize = 8 * THREADS;
const SCAN_THREADS: usize = 1024;

#[repr(C)]
struct Arguments {
    from: Pointers,
    to: Pointers,
    tallies: DevicePointer<u64>,
    total: DevicePointer<u64>,
    count: u32,
    tiles: u32,
}

mirror!(Arguments { from, to, tallies, total, count, tiles } for "particles_partition": "");

pub(super) struct Partition {
    count: Function,
    scan: Function,
    move_particles: Function,
    /// For each tile, as `particles_partition.cu` packs them.
    tallies: DeviceBuffer<u64>,
    total: DeviceBuffer<u64>,
}

impl Partition {
    pub(super) fn new(particles: usize, executor: &Executor) -> Result<Self> {
        Ok(Self {
            count: executor.function(&IMAGE, "count_labels")?,
            scan: executor.function(&IMAGE, "scan_tallies")?,
            move_particles: executor.function(&IMAGE, "move_particles")?,
            tallies: executor.allocate(particles.div_ceil(TILE))?,
            total: executor.allocate(1)?,
        })
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.tallies)
    }

    /// Both beams have the particles that it was made for. Returns the add-back count.
    pub(super) fn run(
        &self,
        beam: &mut DeviceBeam,
        spare: &mut DeviceBeam,
        executor: &Executor,
    ) -> Result<usize> {
        const IS_DISORDERED: u64 = 1 << 63;
        let tiles: usize = self.tallies.len();
        assert!(
            tiles == beam.len().div_ceil(TILE) && spare.len() == beam.len(),
            "`upload` sizes them together"
        );
        let arguments: Arguments = Arguments {
            from: beam.pointers(),
            to: spare.pointers(),
            tallies: self.tallies.pointer(),
            total: self.total.pointer(),
            count: beam.len() as u32,
            tiles: tiles as u32,
        };
        // SAFETY: the sizes were just checked.
        unsafe {
            self.count.launch((tiles, 1), THREADS, &arguments)?;
            self.scan.launch((1, 1), SCAN_THREADS, &arguments)?;
        }
        let mut total: [u64; 1] = [0];
        executor.download(&self.total, &mut total)?;
        if total[0] & IS_DISORDERED != 0 {
            // SAFETY: as above.
            unsafe { self.move_particles.launch((tiles, 1), THREADS, &arguments) }?;
            mem::swap(beam, spare);
        }
        Ok((total[0] as u32 + ((total[0] & !IS_DISORDERED) >> 32) as u32) as usize)
    }
}
