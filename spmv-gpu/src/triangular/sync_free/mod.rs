//! One launch, in which each row waits for its own inputs only (after Liu et al., Euro-Par 2016). Rows that need each
//! other share a block where they can, so that most levels cost a trip to the shared memory and not to the L2 cache.

mod format;
mod order;

use format::{RawTiles, Tiles};
use spmv_core::memory::within_limit;
use spmv_core::{KernelInfo, Parameter, Refresh, Result, Scalar};

use super::operands::Operands;
use super::{Depths, Kernel, Problem, Setup, Side, stored_side};
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::product::{Algorithm, Call};

const IMAGE: Image = image!("sync_free");
/// The most levels in a band.
const BAND: Parameter = Parameter::choice("band", &[1, 2, 4, 8, 16, 32, 64, 128]);
/// The entries that a lane holds while it waits.
const DEPTH: Parameter = Parameter::choice("depth", &[2, 4, 5]);
/// The slices of a tile.
const SLICES: Parameter = Parameter::choice("slices", &[2, 4, 8, 16, 32, 64, 128]);
/// The warps that share them.
const WARPS: Parameter = Parameter::choice("warps", &[2, 4, 8, 16]);
const LEAD: Parameter = Parameter::range("lead", 1, 1000);
const NAP: Parameter = Parameter::range("nap", 1, 1000);
const ATOMIC: Parameter = Parameter::range("atomic", 0, 1);
const FRONT: Parameter = Parameter::range("front", 1, 100000);

pub(super) fn sync_free(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "each row waits for its own inputs, in tiles of neighbouring levels");
    let info: KernelInfo = [BAND, DEPTH, SLICES, WARPS, LEAD, NAP, FRONT, ATOMIC]
        .into_iter()
        .fold(info, KernelInfo::with_parameter);
    Kernel::new(info, prepare, prepare)
}

/// How a triangle is laid out and solved.
#[derive(Clone, Copy)]
struct Shape {
    band_levels: usize,
    /// A band also ends at the first level past this many lanes, so that the device has room for all of it at once.
    band_lanes: usize,
    depth: usize,
    tile_lanes: usize,
    warps: usize,
    /// A slice starts to look for its inputs when the row this many levels before it has been solved.
    lead: usize,
    nap: usize,
}

impl Shape {
    fn new<T: Scalar>(info: &KernelInfo, side: &Side<'_, T>, _depths: &Depths) -> Result<Self> {
        let depth: usize = info.setting(&DEPTH).unwrap_or(4);
        let front: usize = side.executor.multiprocessors()? * info.setting(&FRONT).unwrap_or(512);
        Ok(Self {
            band_levels: info.setting(&BAND).unwrap_or(64),
            band_lanes: front,
            depth,
            tile_lanes: info.setting(&SLICES).unwrap_or(16) * WARP,
            warps: info.setting(&WARPS).unwrap_or(16),
            lead: info.setting(&LEAD).unwrap_or(4),
            nap: info.setting(&NAP).unwrap_or(4),
        })
    }
}

/// `Solving` of `sync_free.cu`.
#[repr(C)]
struct Solving<T: Scalar> {
    operands: Operands<T>,
    tiles: RawTiles<T>,
    known: DevicePointer<T>,
    tickets: DevicePointer<u32>,
    room: u32,
    nap: u32,
}

mirror!(Solving<T> { operands, tiles, known, tickets, room, nap } for "sync_free": "solve_");

pub(super) struct SyncFree<T: Scalar> {
    tiles: Tiles<T>,
    shape: Shape,
    known: DeviceBuffer<T>,
    /// The device counts the calls itself, so that a CUDA graph can repeat one.
    tickets: DeviceBuffer<u32>,
    blocks: usize,
    function: Function,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let side: Side<'_, T> = stored_side(setup)?;
    Ok(Box::new(SyncFree::new(setup, &side, &Depths::of(&side)?)?))
}

impl<T: Scalar> SyncFree<T> {
    pub(super) fn new(setup: Setup<'_, T>, side: &Side<'_, T>, depths: &Depths) -> Result<Self> {
        let Setup { executor, problem, info, .. } = setup;
        let shape: Shape = Shape::new(info, side, depths)?;
        let tiles: Tiles<T> = Tiles::new(side, depths, shape)?;
        let blocks: usize = tiles.count() * problem.k();
        within_limit(blocks as u128, "blocks in a launch")?;
        let function: Function = executor.function_for::<T>(
            &IMAGE,
            &format!("solve_{}_{}", shape.depth, info.setting(&ATOMIC).unwrap_or(1)),
        )?;
        Ok(Self {
            tiles,
            shape,
            known: executor.filled(2 * side.rows() * problem.k(), 0xff)?,
            tickets: executor.filled(1, 0)?,
            blocks,
            function: function.with_shared_memory(shape.tile_lanes * size_of::<T>())?.overlapping()?,
        })
    }
}

impl<T: Scalar> Algorithm<T, Problem> for SyncFree<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let job: Solving<T> = Solving {
            operands: Operands::of(&call),
            tiles: self.tiles.raw(),
            known: self.known.pointer(),
            tickets: self.tickets.pointer(),
            room: self.shape.tile_lanes as u32,
            nap: self.shape.nap as u32,
        };
        // SAFETY: a tile has no more rows than lanes, each column has two solutions, and the plan checked the operands.
        unsafe { self.function.launch((self.blocks, 1), self.shape.warps * WARP, &job) }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.tiles.refresh(&stored_side(setup)?).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.tiles.bytes() + bytes_of(&self.known)
    }

    fn padding(&self) -> usize {
        self.tiles.padding
    }
}
