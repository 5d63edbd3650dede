//! The merge path and the nonzero split: equal tiles for blocks, then equal stretches for threads, for any k.

mod tiles;

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar, Unsupported};
use tiles::{Measure, Tiles};

use crate::device::{Image, image};
use crate::product::shared::{Panel, Panels, Product, RowMajorX};
use crate::product::{Algorithm, Call, Kernel, Setup};

const SPMV: Image = image!("merge_spmv");
const SPMM: Image = image!("tiled_spmm");

/// The steps that a tile holds for each thread.
const STEPS: Parameter = Parameter::choice("steps", &[3, 5, 7]);
const DEFAULT_STEPS: usize = 5;

// The blocks that the kernels are compiled for.
const SPMV_THREADS: usize = 128;
const SPMM_THREADS: usize = 256;
/// A small matrix gets smaller SpMM tiles, so that every multiprocessor has this many.
const TILES_PER_MULTIPROCESSOR: usize = 4;
const SMALLEST_TILE: usize = 128;

pub(crate) fn merge_path(name: &'static str) -> Kernel {
    let info: KernelInfo = info(name, "equal shares of rows plus entries for blocks, then threads");
    Kernel::new(info, |setup| prepare(setup, Measure::Path), |setup| prepare(setup, Measure::Path))
}

pub(crate) fn nonzero_split(name: &'static str) -> Kernel {
    let info: KernelInfo = info(name, "equal entry counts for blocks, then threads");
    Kernel::new(info, |setup| prepare(setup, Measure::Entries), |setup| prepare(setup, Measure::Entries))
}

fn info(name: &'static str, summary: &'static str) -> KernelInfo {
    KernelInfo::new(name, summary).with_family("gpu-partition").with_parameter(STEPS)
}

enum Functions {
    Spmv(Panel),
    Spmm(Panels),
}

struct Tiled<T: Scalar> {
    tiles: Tiles<T>,
    functions: Functions,
    x: RowMajorX<T>,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>, measure: Measure) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let steps: usize = info.setting(&STEPS).unwrap_or(DEFAULT_STEPS);
    let name = |stem: &str| format!("{stem}_{}_{steps}", T::PRECISION);
    let (functions, capacity, wanted): (Functions, usize, usize) = if problem.k() == 1
        && measure == Measure::Path
    {
        let panel =
            Panel { function: executor.function(&SPMV, &name("spmv"))?.overlapping()?, lanes: 1, count: 1 };
        (Functions::Spmv(panel), SPMV_THREADS * steps, usize::MAX)
    } else {
        let panels =
            Panels::new(setup, &SPMM, &name(if measure == Measure::Path { "merge" } else { "nonzero" }))?;
        let tiles: usize = executor.multiprocessors()? * TILES_PER_MULTIPROCESSOR;
        (Functions::Spmm(panels), SPMM_THREADS * steps, (measure.of(matrix) / tiles).max(SMALLEST_TILE))
    };
    Ok(Box::new(Tiled {
        tiles: Tiles::new(setup, measure, capacity, wanted)?,
        functions,
        x: RowMajorX::new(setup)?,
    }))
}

impl<T: Scalar> Algorithm<T> for Tiled<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product = Product::new(&call, self.x.of(call.x)?);
        let (panel, threads): (&Panel, usize) = match &self.functions {
            Functions::Spmv(panel) => (panel, SPMV_THREADS),
            Functions::Spmm(panels) => (panels.suited_to(&product), SPMM_THREADS),
        };
        // SAFETY: the plan passes the matrix of the tiles and checked operands, and the functions were chosen
        // for the tiles' measure and capacity.
        unsafe { self.tiles.multiply(panel, threads, product) }
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        self.tiles.bytes() + self.x.bytes()
    }
}
