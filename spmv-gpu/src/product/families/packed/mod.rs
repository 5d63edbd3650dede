//! SpMV on unpadded slices of adjacent rows, with narrow indices that lanes with the same pattern share.

mod format;

use cust::memory::DevicePointer;
use format::{Arrays, Format};
use spmv_core::format::{Jagged, RowOffsets};
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result};

use crate::DeviceScalar;
use crate::device::{Function, Image, WARP, image};
use crate::product::shared::{Carries, Product, WARPS, block_threads};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("packed_spmv");
/// The most that a `Lane` can say.
const DEEPEST: usize = 127;
/// The most entries for a lane.
const DEPTH: Parameter = Parameter::choice("depth", &[4, 8, 16, 32, 64, DEEPEST]);
const LEAST_DEFAULT_DEPTH: usize = 5;
/// The warps for each multiprocessor that the default depth aims at.
const WARPS_PER_MULTIPROCESSOR: usize = 64;
const VARIANT: Parameter = Parameter::range("v", 0, 7);
const AHEAD: Parameter = Parameter::range("ahead", 0, 100000);
const SLICES: Parameter = Parameter::range("s", 1, 1000);

pub(crate) fn packed(name: &'static str) -> Kernel {
    let info: KernelInfo = KernelInfo::new(name, "unpadded slices with narrow indices, shared among like rows");
    Kernel::new(info.with_parameter(DEPTH).with_parameter(WARPS).with_parameter(VARIANT).with_parameter(AHEAD).with_parameter(SLICES), prepare, prepare)
}

/// `PackedProduct` of `packed_spmv.cu`.
#[repr(C)]
struct Job<T: DeviceScalar> {
    product: Product<T>,
    packed: Arrays<T>,
    carries: DevicePointer<T>,
    ahead: u32,
}

struct Packed<T: DeviceScalar> {
    format: Format<T>,
    carries: Carries<T>,
    function: Function,
    threads: usize,
    ahead: u32,
    per_warp: usize,
}

fn prepare<T: DeviceScalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    problem.require_spmv()?;
    // Shallow enough that a small matrix fills the device.
    let lanes: usize = executor.multiprocessors()? * WARPS_PER_MULTIPROCESSOR * WARP;
    let depth: usize = info.setting(&DEPTH).unwrap_or((matrix.nnz() / lanes).clamp(LEAST_DEFAULT_DEPTH, DEEPEST));
    let layout: Jagged = Jagged::new(RowOffsets(&matrix.host_offsets()?), depth);
    let v = info.setting(&VARIANT).unwrap_or(0);
    Ok(Box::new(Packed {
        format: Format::new(setup, &layout)?,
        carries: Carries::new(setup, layout.slices.len(), &layout.cuts)?,
        function: executor.function(&IMAGE, &format!("packed_{}_{v}", T::PRECISION))?,
        threads: block_threads(info),
        ahead: info.setting(&AHEAD).unwrap_or(0) as u32,
        per_warp: if v >= 5 { info.setting(&SLICES).unwrap_or(4).min(layout.slices.len() / 16000).max(1) } else { 1 },
    }))
}

impl<T: DeviceScalar> Algorithm<T> for Packed<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product: Product<T> = Product::new(&call, call.x);
        let job: Job<T> = Job { product, packed: self.format.arrays(), carries: self.carries.sums(), ahead: self.ahead };
        // SAFETY: the format and the carries are those of the matrix whose operands the plan checked.
        unsafe {
            self.function.launch_for(self.format.slices().div_ceil(self.per_warp) * WARP, self.threads, &job)?;
            self.carries.add_to(product)
        }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.format.refresh(setup.matrix).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.format.bytes() + self.carries.bytes()
    }
}
