//! The merge path applied to blocks and then to threads, for any k.

mod tiles;

use spmv_core::{KernelInfo, Parameter, Result, Unsupported};
use tiles::{TileKernel, Tiles};

use super::arguments::Product;
use super::row_major::RowMajorX;
use super::{Algorithm, Call, Kernel, Setup};
use crate::DeviceScalar;
use crate::device::{Image, WARP, image};

const SPMV: Image = image!("merge_spmv");
const SPMM: Image = image!("merge_spmm");

/// The steps of the path that a tile holds for each thread.
const STEPS: Parameter = Parameter::choice("steps", &[3, 5, 7]);
const DEFAULT_STEPS: usize = 5;

// The blocks that the kernels are compiled for.
const SPMV_THREADS: usize = 128;
const SPMM_THREADS: usize = 256;
/// A small matrix gets smaller SpMM tiles, so that every multiprocessor has this many.
const TILES_PER_MULTIPROCESSOR: usize = 4;
const SMALLEST_TILE: usize = 128;
const PACK_BYTES: usize = 16;
/// The limit of a grid's y dimension.
const MAX_PANELS: usize = 65535;

pub(super) fn merge_path(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "equal shares of rows plus entries for blocks, then threads");
    Kernel::new(info.with_parameter(STEPS), prepare, prepare)
}

struct MergePath<T: DeviceScalar> {
    tiles: Tiles<T>,
    /// For any operands.
    general: TileKernel,
    /// For SpMM on operands that allow 16-byte accesses.
    packed: Option<TileKernel>,
    x: RowMajorX<T>,
}

fn prepare<T: DeviceScalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    if setup.problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let steps = setup.info.setting(&STEPS).unwrap_or(DEFAULT_STEPS);
    let (general, packed) = match setup.problem.k() {
        1 => (spmv_kernel(setup, steps)?, None),
        _ => (spmm_kernel(setup, steps, 1)?, Some(spmm_kernel(setup, steps, PACK_BYTES / size_of::<T>())?)),
    };
    let capacity = general.threads * steps;
    let wanted = if setup.problem.k() == 1 {
        capacity
    } else {
        let tiles = setup.executor.multiprocessors()? * TILES_PER_MULTIPROCESSOR;
        ((setup.matrix.rows() + setup.matrix.nnz()) / tiles).max(SMALLEST_TILE)
    };
    Ok(Box::new(MergePath {
        tiles: Tiles::new(setup, capacity, wanted)?,
        general,
        packed,
        x: RowMajorX::new(setup)?,
    }))
}

fn spmv_kernel<T: DeviceScalar>(setup: Setup<'_, T>, steps: usize) -> Result<TileKernel> {
    let function = setup.executor.function(&SPMV, &format!("spmv_{}_{steps}", T::PRECISION))?;
    Ok(TileKernel { function, threads: SPMV_THREADS, lanes: 1, panels: 1 })
}

/// The SpMM kernel whose lanes load `width` columns at a time.
fn spmm_kernel<T: DeviceScalar>(setup: Setup<'_, T>, steps: usize, width: usize) -> Result<TileKernel> {
    let k = setup.problem.k();
    let lanes = k.div_ceil(width).next_power_of_two().min(WARP);
    let panels = k.div_ceil(lanes * width);
    if panels > MAX_PANELS {
        return Err(Unsupported::Columns(k).into());
    }
    let name = format!("spmm_{}_{steps}_{}", T::PRECISION, if width == 1 { "single" } else { "packed" });
    Ok(TileKernel { function: setup.executor.function(&SPMM, &name)?, threads: SPMM_THREADS, lanes, panels })
}

impl<T: DeviceScalar> Algorithm<T> for MergePath<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product = Product::new(&call, self.x.of(call.x)?);
        let packed = self.packed.as_ref().filter(|_| product.is_packed(PACK_BYTES / size_of::<T>()));
        // SAFETY: the plan passes the matrix of the tiles and checked operands; both kernels were chosen for
        // the tiles' capacity, and the packed one runs only where its accesses are aligned.
        unsafe { self.tiles.multiply(packed.unwrap_or(&self.general), product) }
    }

    fn bytes(&self) -> usize {
        self.tiles.bytes() + self.x.bytes()
    }
}
