//! A triangle in tiles of slices. `tiles_fill.cu` has the device's side.
//!
//! A row's *place* is its number in the [`Order`]. A slice is the rows of one warp, each on a few neighbouring lanes.
//! It stores their entries in steps of one slot for each lane, with places for columns.

use spmv_core::{Result, Scalar};

use super::order::{Order, Shape, Slice};
use crate::device::{DeviceBuffer, DevicePointer, Image, WARP, bytes_of, image, mirror};
use crate::triangular::side::RawSide;
use crate::triangular::{Depths, Side};

const IMAGE: Image = image!("tiles_fill");
const THREADS: usize = 256;
/// A slice starts to look for its inputs when a row that it needs, this many levels before it, has been solved.
const LEAD: u32 = 4;

/// `Tiles` of `tiles.cuh`.
#[repr(C)]
pub(super) struct RawTiles<T: Scalar> {
    first_slices: DevicePointer<u32>,
    slices: DevicePointer<Slice>,
    inputs: DevicePointer<u32>,
    values: DevicePointer<T>,
    rows: DevicePointer<u32>,
    inverses: DevicePointer<T>,
}

mirror!(RawTiles<T> { first_slices, slices, inputs, values, rows, inverses });

/// `Filling` of `tiles_fill.cu`.
#[repr(C)]
struct Filling<T: Scalar> {
    side: RawSide,
    tiles: RawTiles<T>,
    from: DevicePointer<T>,
    places: DevicePointer<u32>,
    parents: DevicePointer<u32>,
    slices: u32,
    lead: u32,
}

mirror!(Filling<T> { side, tiles, from, places, parents, slices, lead } for "tiles_fill": "fill_");

pub(super) struct Tiles<T: Scalar> {
    order: Order,
    inputs: DeviceBuffer<u32>,
    values: DeviceBuffer<T>,
    inverses: DeviceBuffer<T>,
    pub(super) padding: usize,
}

impl<T: Scalar> Tiles<T> {
    pub(super) fn new(side: &Side<'_, T>, depths: &Depths, shape: Shape) -> Result<Self> {
        let (order, places): (Order, DeviceBuffer<u32>) = Order::new(side, depths, shape)?;
        let (executor, slots) = (side.executor, order.steps * WARP);
        let mut tiles: Self = Self {
            order,
            inputs: executor.allocate(slots)?,
            values: executor.allocate(slots)?,
            inverses: executor.allocate(side.rows())?,
            padding: slots - side.others,
        };
        tiles.fill(side, [places.pointer(), depths.parents.pointer()]).map(|()| tiles)
    }

    /// Takes the values of a triangle with the same pattern.
    pub(super) fn refresh(&mut self, side: &Side<'_, T>) -> Result<()> {
        self.fill(side, [DevicePointer::null(); 2])
    }

    fn fill(&mut self, side: &Side<'_, T>, [places, parents]: [DevicePointer<u32>; 2]) -> Result<()> {
        let slices: usize = self.order.slices.len() - 1;
        let job: Filling<T> = Filling {
            side: side.raw(),
            tiles: self.raw(),
            from: side.matrix.values().pointer(),
            places,
            parents,
            slices: slices as u32,
            lead: LEAD,
        };
        // SAFETY: the slices were cut for this pattern, and each of their steps has its slots.
        unsafe { side.executor.function_for::<T>(&IMAGE, "fill")?.launch_for(slices * WARP, THREADS, &job) }
    }

    pub(super) fn raw(&self) -> RawTiles<T> {
        RawTiles {
            first_slices: self.order.first_slices.pointer(),
            slices: self.order.slices.pointer(),
            inputs: self.inputs.pointer(),
            values: self.values.pointer(),
            rows: self.order.rows.pointer(),
            inverses: self.inverses.pointer(),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.order.first_slices.len() - 1
    }

    pub(super) fn bytes(&self) -> usize {
        let Order { rows, first_slices, slices, .. } = &self.order;
        [rows, first_slices, &self.inputs].map(bytes_of).iter().sum::<usize>()
            + bytes_of(slices)
            + bytes_of(&self.values)
            + bytes_of(&self.inverses)
    }
}
