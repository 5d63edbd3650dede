//! SpMM on the tensor cores, with each row of X shared among eight rows of the matrix.

mod format;

use format::{Blocks, Format};
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar, Unsupported};

use crate::device::{DevicePointer, Image, WARP, image, mirror};
use crate::format::{Groups, RowOffsets};
use crate::product::shared::{Carries, Panel, Panels, Product, RowMajorX, WARPS, block_threads};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("tensor_spmm");
/// About how many different columns a warp takes of a long group.
const PIECE: Parameter = Parameter::choice("piece", &[32, 64, 128, 256, 512, 1024]);
const DEFAULT_PIECES: (usize, usize) = (128, 1024);
/// The warps for each multiprocessor that the default piece aims at.
const WARPS_PER_MULTIPROCESSOR: usize = 256;
/// The columns of X in a tile.
const TILE: usize = 8;
/// The most tiles in a panel. Narrower panels read the matrix more often, but give a small one more warps.
const TILES: Parameter = Parameter::choice("tiles", &[1, 2, 4]);
/// Pieces with up to this many steps, on average, wait more for their start than for their steps.
const FEW_STEPS: usize = 24;
/// How many pieces ahead the matrix is then prefetched.
const LEAD: usize = 2000;

pub(crate) fn tensor(name: &'static str) -> Kernel {
    let info: KernelInfo = KernelInfo::new(name, "eight rows share each row of X, on the tensor cores");
    Kernel::new(info.with_parameter(PIECE).with_parameter(TILES).with_parameter(WARPS), prepare, prepare)
}

/// `TensorProduct` of `tensor_spmm.cu`.
#[repr(C)]
struct Job<T: Scalar> {
    product: Product<T>,
    blocks: Blocks<T>,
    carries: DevicePointer<T>,
    lead: u32,
}

mirror!(Job<T> { product, blocks, carries, lead } for "tensor_spmm": "tensor_");

struct Tensor<T: Scalar> {
    format: Format<T>,
    carries: Carries<T>,
    panels: Panels,
    threads: usize,
    x: RowMajorX<T>,
    lead: u32,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let warps: usize = executor.multiprocessors()? * WARPS_PER_MULTIPROCESSOR;
    let piece: usize =
        info.setting(&PIECE).unwrap_or((matrix.nnz() / warps).clamp(DEFAULT_PIECES.0, DEFAULT_PIECES.1));
    let layout: Groups = Groups::new(RowOffsets(&matrix.host_offsets()?), piece);
    let format: Format<T> = Format::new(setup, &layout)?;
    let prefetches: bool = format.steps() <= FEW_STEPS * format.pieces() && format.pieces() > warps;
    let tiles: usize = problem.k().div_ceil(TILE).next_power_of_two().min(info.setting(&TILES).unwrap_or(4));
    // The steps that a warp loads at once. More take registers that short pieces need for more warps.
    let batch: usize = if tiles == 1 && !prefetches { 8 } else { 4 };
    let name: String = format!("tensor_{}_{tiles}_{batch}", T::PRECISION);
    Ok(Box::new(Tensor {
        format,
        carries: Carries::new(setup, layout.carries, &layout.cuts)?.spaced(Groups::HEIGHT),
        panels: Panels::of_width(setup, &IMAGE, &name, tiles * TILE)?,
        threads: block_threads(info),
        x: RowMajorX::new(setup)?,
        lead: if prefetches { LEAD as u32 } else { 0 },
    }))
}

impl<T: Scalar> Algorithm<T> for Tensor<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product: Product<T> = Product::new(&call, self.x.of(call.x)?);
        let panel: &Panel = self.panels.suited_to(&product);
        let job: Job<T> =
            Job { product, blocks: self.format.blocks(), carries: self.carries.sums(), lead: self.lead };
        let blocks: usize = (self.format.pieces() * WARP).div_ceil(self.threads);
        // SAFETY: the format and the carries are those of the matrix, and the function suits the checked operands.
        unsafe {
            panel.function.launch((blocks, panel.count), self.threads, &job)?;
            self.carries.add_to(product)
        }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.format.refresh(setup.matrix).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.format.bytes() + self.carries.bytes() + self.x.bytes()
    }
}
