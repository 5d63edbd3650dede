//! Puts a triangle's rows into tiles and slices. `tiles_order.cu` has the device's side.
//!
//! Neighbouring levels form a band. In the order of plain substitution, a band's rows need only earlier ones, and rows
//! that are close in that order tend to need each other. So each band is cut into tiles in that order, and each tile
//! is then sorted by level.

use spmv_core::{Result, Scalar};

use crate::cub::{Cub, bits_below};
use crate::device::{DeviceBuffer, DevicePointer, Image, WARP, image, mirror};
use crate::triangular::side::RawSide;
use crate::triangular::{Depths, Side};

const IMAGE: Image = image!("tiles_order");
const THREADS: usize = 256;

/// `Slice` of `tiles.cuh`.
pub(super) type Slice = [u32; 4];

/// `Ordering` of `tiles_order.cu`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Ordering {
    side: RawSide,
    levels: DevicePointer<u32>,
    level_starts: DevicePointer<u32>,
    keys: DevicePointer<u32>,
    order: DevicePointer<u32>,
    of_rows: DevicePointer<u32>,
    first_slices: DevicePointer<u32>,
    first_steps: DevicePointer<u32>,
    slices: DevicePointer<Slice>,
    band_lanes: u32,
    band_levels: u32,
    tile_lanes: u32,
    tiles: u32,
}

mirror!(Ordering {
    side, levels, level_starts, keys, order, of_rows, first_slices, first_steps, slices, band_lanes, band_levels,
    tile_lanes, tiles
} for "tiles_order": "order_");

/// How large the bands and tiles are.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) band_levels: usize,
    /// A band also ends at the first level past this many lanes, so that the device has room for all of it at once.
    pub(super) band_lanes: usize,
    pub(super) tile_lanes: usize,
}

pub(super) struct Order {
    /// The row at each place.
    pub(super) rows: DeviceBuffer<u32>,
    /// Each tile's first slice, and the end.
    pub(super) first_slices: DeviceBuffer<u32>,
    /// With one more that tells where the last ends.
    pub(super) slices: DeviceBuffer<Slice>,
    pub(super) steps: usize,
}

impl Order {
    /// With the place of each row.
    pub(super) fn new<T: Scalar>(
        side: &Side<'_, T>,
        depths: &Depths,
        shape: Shape,
    ) -> Result<(Self, DeviceBuffer<u32>)> {
        let (executor, rows, mut cub) = (side.executor, side.rows(), Cub::new(side.executor));
        let each_row = || executor.allocate::<u32>(rows);
        let (mut keys, mut order, mut places) = (each_row()?, each_row()?, each_row()?);
        let mut job: Ordering = Ordering {
            side: side.raw(),
            levels: depths.levels.pointer(),
            level_starts: depths.starts.pointer(),
            keys: DevicePointer::null(),
            order: DevicePointer::null(),
            of_rows: places.pointer(),
            first_slices: DevicePointer::null(),
            first_steps: DevicePointer::null(),
            slices: DevicePointer::null(),
            band_lanes: shape.band_lanes as u32,
            band_levels: shape.band_levels as u32,
            tile_lanes: shape.tile_lanes as u32,
            tiles: 0,
        };
        let pass = |name: &str, threads: usize, job: Ordering, [keys, order]: [&DeviceBuffer<u32>; 2]| {
            let job: Ordering = Ordering { keys: keys.pointer(), order: order.pointer(), ..job };
            // SAFETY: both have a word for each row, and each pass below comes after those that fill and size its arrays.
            unsafe { executor.function(&IMAGE, name)?.launch_for(threads, THREADS, &job) }
        };

        pass("order_lanes", rows, job, [&places, &depths.order])?;
        cub.accumulate(&mut places)?;
        pass("order_bands", rows, job, [&keys, &order])?;
        let bands: usize = (rows + side.others) / shape.band_lanes + depths.count() / shape.band_levels + 1;
        cub.sort_pairs(&mut keys, &mut order, bits_below(bands))?;
        pass("order_lanes", rows, job, [&keys, &order])?;
        // A tile has more lanes than a row, so none is empty.
        let tiles: usize =
            if rows == 0 { 0 } else { cub.accumulate_to_total(&mut keys)? / shape.tile_lanes + 1 };
        pass("order_tiles", rows, job, [&keys, &order])?;

        executor.copy(&depths.order, &mut order)?;
        pass("order_keys", rows, job, [&keys, &order])?;
        cub.sort_pairs(&mut keys, &mut order, bits_below(tiles))?;

        let (mut first_slices, mut first_steps) =
            (executor.allocate(tiles + 1)?, executor.allocate(tiles + 1)?);
        (job.first_slices, job.first_steps, job.tiles) =
            (first_slices.pointer(), first_steps.pointer(), tiles as u32);
        pass("order_slices", (tiles + 1) * WARP, job, [&keys, &order])?;
        let steps: usize = cub.accumulate_to_total(&mut first_steps)?;
        let slices: DeviceBuffer<Slice> =
            executor.allocate(cub.accumulate_to_total(&mut first_slices)? + 1)?;
        pass(
            "order_slices",
            (tiles + 1) * WARP,
            Ordering { slices: slices.pointer(), ..job },
            [&keys, &order],
        )?;
        Ok((Self { rows: order, first_slices, slices, steps }, places))
    }
}
