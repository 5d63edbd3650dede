//! One launch, in which each row waits for its own inputs only (after Liu et al., Euro-Par 2016). Rows that need each
//! other share a block where they can, so that most levels cost a trip to the shared memory and not to the L2 cache.

mod format;
mod order;

use format::{RawTiles, Tiles};
use order::Shape;
use spmv_core::memory::within_limit;
use spmv_core::{KernelInfo, Parameter, Refresh, Result, Scalar};

use super::operands::Operands;
use super::{Depths, Kernel, Problem, Setup, Side, stored_side};
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::product::{Algorithm, Call};

const IMAGE: Image = image!("sync_free");
/// The most levels in a band.
const BAND: Parameter = Parameter::choice("band", &[1, 2, 4, 8, 16, 32, 64, 128]);
/// Those of a block, whose tile has a lane for each of its threads.
const WARPS: Parameter = Parameter::choice("warps", &[2, 4, 8, 16]);
const DEFAULT_BAND: usize = 64;
const DEFAULT_WARPS: usize = 16;
/// A multiprocessor holds 1,024 lanes, some of which must be loading the next band.
const BAND_LANES_PER_MULTIPROCESSOR: usize = 768;

pub(super) fn sync_free(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "each row waits for its own inputs, in tiles of neighbouring levels");
    Kernel::new(info.with_parameter(BAND).with_parameter(WARPS), prepare, prepare)
}

/// `Solving` of `sync_free.cu`.
#[repr(C)]
struct Solving<T: Scalar> {
    operands: Operands<T>,
    tiles: RawTiles<T>,
    known: DevicePointer<T>,
    tickets: DevicePointer<u32>,
}

mirror!(Solving<T> { operands, tiles, known, tickets } for "sync_free": "solve_");

pub(super) struct SyncFree<T: Scalar> {
    tiles: Tiles<T>,
    known: DeviceBuffer<T>,
    /// The device counts the calls itself, so that a CUDA graph can repeat one.
    tickets: DeviceBuffer<u32>,
    blocks: usize,
    threads: usize,
    function: Function,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let side: Side<'_, T> = stored_side(setup)?;
    Ok(Box::new(SyncFree::new(setup, &side, &Depths::of(&side)?)?))
}

impl<T: Scalar> SyncFree<T> {
    pub(super) fn new(setup: Setup<'_, T>, side: &Side<'_, T>, depths: &Depths) -> Result<Self> {
        let Setup { executor, problem, info, .. } = setup;
        let shape: Shape = Shape {
            band_levels: info.setting(&BAND).unwrap_or(DEFAULT_BAND),
            band_lanes: executor.multiprocessors()? * BAND_LANES_PER_MULTIPROCESSOR,
            tile_lanes: info.setting(&WARPS).unwrap_or(DEFAULT_WARPS) * WARP,
        };
        let tiles: Tiles<T> = Tiles::new(side, depths, shape)?;
        let blocks: usize = tiles.count() * problem.k();
        within_limit(blocks as u128, "blocks in a launch")?;
        Ok(Self {
            tiles,
            known: executor.filled(2 * side.rows() * problem.k(), 0xff)?,
            tickets: executor.filled(1, 0)?,
            blocks,
            threads: shape.tile_lanes,
            function: executor.function_for::<T>(&IMAGE, "solve")?.overlapping()?,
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
        };
        // SAFETY: a tile has no more rows than lanes, each column has two solutions, and the plan checked the operands.
        unsafe { self.function.launch((self.blocks, 1), self.threads, &job) }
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
