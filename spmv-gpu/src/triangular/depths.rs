//! A triangle's rows by level. A row's level is 0 if it needs no other row, and else one more than the highest that it
//! needs. `depths.cu` has the device's side.

use spmv_core::{Result, Scalar};

use super::side::{RawSide, Side};
use crate::cub::{Cub, bits_below};
use crate::device::{DeviceBuffer, DevicePointer, Image, WARP, image, mirror};

const IMAGE: Image = image!("depths");
const THREADS: usize = 512;
/// Fewer would keep fewer rows under way at once.
const ENTRIES_PER_LANE: usize = 8;

/// `Levelling` of `depths.cu`.
#[repr(C)]
struct Levelling {
    side: RawSide,
    levels: DevicePointer<u32>,
    parents: DevicePointer<u32>,
    keys: DevicePointer<u32>,
    order: DevicePointer<u32>,
    starts: DevicePointer<u32>,
    counters: DevicePointer<u32>,
    lanes: u32,
}

mirror!(Levelling { side, levels, parents, keys, order, starts, counters, lanes } for "depths": "levels_");

pub(crate) struct Depths {
    /// Of each row.
    pub(super) levels: DeviceBuffer<u32>,
    /// For each row, one that it needs in the level before, if it has one.
    pub(super) parents: DeviceBuffer<u32>,
    /// The rows by level, and within one in the order of plain substitution.
    pub(crate) order: DeviceBuffer<u32>,
    /// Where each level starts in that, and where the last one ends.
    pub(super) starts: DeviceBuffer<u32>,
}

impl Depths {
    pub(crate) fn of<T: Scalar>(side: &Side<'_, T>) -> Result<Self> {
        let (executor, rows) = (side.executor, side.rows());
        let lanes: usize = side.mean().div_ceil(ENTRIES_PER_LANE).next_power_of_two().min(WARP);
        let each_row = || executor.allocate::<u32>(rows);
        let (parents, mut keys, mut order) = (each_row()?, each_row()?, each_row()?);
        let (levels, counters) = (executor.filled::<u32>(rows, 0xff)?, executor.filled::<u32>(2, 0)?);
        let finding: Levelling = Levelling {
            side: side.raw(),
            levels: levels.pointer(),
            parents: parents.pointer(),
            keys: keys.pointer(),
            order: order.pointer(),
            starts: DevicePointer::null(),
            counters: counters.pointer(),
            lanes: lanes as u32,
        };
        // SAFETY: the four arrays have a word for each row.
        unsafe { executor.function(&IMAGE, "levels_find")?.launch_for(rows * lanes, THREADS, &finding) }?;
        let count: usize = executor.to_vec(&counters)?[1] as usize;
        Cub::new(executor).sort_pairs(&mut keys, &mut order, bits_below(count))?;
        let starts: DeviceBuffer<u32> = executor.allocate(count + 1)?;
        let locating: Levelling = Levelling { keys: keys.pointer(), starts: starts.pointer(), ..finding };
        // SAFETY: there is a start for each level that the counter tells of, and one more.
        unsafe { executor.function(&IMAGE, "levels_locate")?.launch_for(count + 1, THREADS, &locating) }?;
        Ok(Self { levels, parents, order, starts })
    }

    /// The number of levels.
    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }
}
