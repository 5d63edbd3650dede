//! SpMM on the tensor cores, with each row of X shared among eight rows of the matrix.

mod format;

use cust::memory::DevicePointer;
use format::{Blocks, Format};
use spmv_core::format::{Groups, RowOffsets};
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Unsupported};

use crate::DeviceScalar;
use crate::device::{Image, WARP, image};
use crate::product::shared::{Carries, Panel, Panels, Product, RowMajorX, WARPS, block_threads};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("tensor_spmm");
/// About how many different columns a warp takes of a long group.
const PIECE: Parameter = Parameter::choice("piece", &[32, 64, 128, 256, 512, 1024]);
const DEFAULT_PIECES: (usize, usize) = (128, 1024);
/// The warps for each multiprocessor that the default piece aims at.
const WARPS_PER_MULTIPROCESSOR: usize = 256;
/// The columns of X in a tile, and the most tiles in a panel.
const TILE: usize = 8;
const MOST_TILES: usize = 4;
const VARIANT: Parameter = Parameter::range("v", 0, 3);
const AHEAD: Parameter = Parameter::range("ahead", 0, 100000);
const TILES: Parameter = Parameter::choice("tiles", &[1, 2, 4]);

pub(crate) fn tensor(name: &'static str) -> Kernel {
    let info: KernelInfo = KernelInfo::new(name, "eight rows share each row of X, on the tensor cores");
    Kernel::new(info.with_parameter(PIECE).with_parameter(WARPS).with_parameter(VARIANT).with_parameter(AHEAD).with_parameter(TILES), prepare, prepare)
}

/// `TensorProduct` of `tensor_spmm.cu`.
#[repr(C)]
struct Job<T: DeviceScalar> {
    product: Product<T>,
    blocks: Blocks<T>,
    carries: DevicePointer<T>,
    ahead: u32,
}

struct Tensor<T: DeviceScalar> {
    format: Format<T>,
    carries: Carries<T>,
    panels: Panels,
    threads: usize,
    x: RowMajorX<T>,
    ahead: u32,
}

fn prepare<T: DeviceScalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let tiles: usize = problem.k().div_ceil(TILE).next_power_of_two().min(info.setting(&TILES).unwrap_or(MOST_TILES));
    let name: String = format!("tensor_{}_{tiles}_{}", T::PRECISION, info.setting(&VARIANT).unwrap_or(0));
    let panels: Panels = Panels::of_width(setup, &IMAGE, &name, tiles * TILE)?;
    let warps: usize = executor.multiprocessors()? * WARPS_PER_MULTIPROCESSOR;
    let piece: usize = info.setting(&PIECE).unwrap_or((matrix.nnz() / warps).clamp(DEFAULT_PIECES.0, DEFAULT_PIECES.1));
    let layout: Groups = Groups::new(RowOffsets(&matrix.host_offsets()?), piece);
    Ok(Box::new(Tensor {
        format: Format::new(setup, &layout)?,
        carries: Carries::new(setup, layout.carries, &layout.cuts)?.spaced(Groups::HEIGHT),
        panels,
        threads: block_threads(info),
        x: RowMajorX::new(setup)?,
        ahead: info.setting(&AHEAD).unwrap_or(0) as u32,
    }))
}

impl<T: DeviceScalar> Algorithm<T> for Tensor<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product: Product<T> = Product::new(&call, self.x.of(call.x)?);
        let panel: &Panel = self.panels.suited_to(&product);
        let job: Job<T> = Job { product, blocks: self.format.blocks(), carries: self.carries.sums(), ahead: self.ahead };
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
