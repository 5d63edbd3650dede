//! Rows in bins by length, with a team of lanes to suit each bin. Only very long rows need a second launch.

mod bins;

use std::array;

use bins::{BINS, Bins};

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar, Unsupported};

use crate::device::{DevicePointer, Image, WARP, image, mirror};
use crate::product::shared::{PACK_BYTES, Panel, Panels, Product, RowMajorX};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("row_bins");
/// The most entries for a lane, unless its row has a whole block.
const DEPTH: Parameter = Parameter::choice("depth", &[4, 8, 16, 32, 64, 128]);
/// That of unsorted bins, in which deeper lanes would wait for the longest row of their warp.
const SHALLOW: usize = 16;
const DEEPEST: usize = 128;
/// Whether each bin is sorted by length. Rows of one length go through X's rows at the same pace, and so find each
/// other's in the cache.
const SORT: Parameter = Parameter::range("sort", 0, 1);
/// The threads that a multiprocessor has the registers for.
const RESIDENT_THREADS: usize = 1280;
/// The warps in a block.
const WARPS: Parameter = Parameter::choice("warps", &[4, 8, 16]);
/// The most lanes across the columns. With fewer, more of a block's lanes share a long row's entries.
const LANES: Parameter = Parameter::choice("lanes", &[4, 8, 16, 32]);
/// Sorted bins take narrow panels, so that the cache holds more rows of X. A product that does not fill the device
/// takes the second, because it waits for its longest row.
const SORTED_LANES: [usize; 2] = [16, 8];
/// The lanes that share their loads of the matrix.
const QUAD: usize = 4;
/// The columns that a lane takes of X as it lies.
const COLUMNS: Parameter = Parameter::choice("columns", &[4, 8]);

pub(crate) fn row_bins(name: &'static str) -> Kernel {
    let info: KernelInfo = KernelInfo::new(name, "up to a block for each row, by its length");
    Kernel::new(
        [DEPTH, WARPS, LANES, SORT].into_iter().fold(info, KernelInfo::with_parameter),
        prepare_adjacent,
        prepare_adjacent,
    )
}

pub(crate) fn strided(name: &'static str) -> Kernel {
    let info: KernelInfo = KernelInfo::new(name, "row bins that read a column-major X without a copy")
        .with_family("gpu-row-bins");
    Kernel::new(info.with_parameter(DEPTH).with_parameter(COLUMNS), prepare_strided, prepare_strided)
}

/// `Bin` of `row_bins.cu`.
#[repr(C)]
struct Bin {
    first_block: u32,
    first_row: u32,
    end_row: u32,
    team_bits: u32,
}

mirror!(Bin { first_block, first_row, end_row, team_bits });

/// `BinnedProduct` of `row_bins.cu`.
#[repr(C)]
struct Job<T: Scalar> {
    product: Product<T>,
    rows: DevicePointer<[u32; 3]>,
    carries: DevicePointer<T>,
    bins: [Bin; BINS],
    lane_bits: u32,
    x_column_step: u32,
}

mirror!(Job<T> { product, rows, carries, bins, lane_bits, x_column_step } for "row_bins": "");

/// How the lanes read X.
enum Reading<T: Scalar> {
    Adjacent(Panels, RowMajorX<T>),
    Strided(Panel),
}

struct Binned<T: Scalar> {
    bins: Bins<T>,
    reading: Reading<T>,
    threads: usize,
}

fn prepare_adjacent<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    let packs: usize = problem.k().div_ceil(PACK_BYTES / size_of::<T>());
    // Lanes without a quad need their neighbours' entries beside their own.
    let sorts: bool = info.setting(&SORT).map_or(packs > QUAD / 2, |flag| flag == 1);
    // As deep as still fills the device, since only rows that run at once share X.
    let filling: usize =
        matrix.nnz().saturating_mul(packs) / (executor.multiprocessors()? * RESIDENT_THREADS);
    let (lanes, depth): (usize, usize) = match sorts {
        true => (
            SORTED_LANES[usize::from(filling < 2 * SHALLOW)],
            filling.clamp(SHALLOW, DEEPEST).next_power_of_two(),
        ),
        false => (WARP, SHALLOW),
    };
    let name: String = format!("row_bins_{}", T::PRECISION);
    let panels: Panels = Panels::of_lanes(setup, &IMAGE, &name, info.setting(&LANES).unwrap_or(lanes))?;
    prepare(setup, Reading::Adjacent(panels, RowMajorX::new(setup)?), depth, sorts)
}

fn prepare_strided<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let columns: usize = setup.info.setting(&COLUMNS).unwrap_or(if setup.problem.k() > 4 { 8 } else { 4 });
    let name: String = format!("strided_{}_{columns}", T::PRECISION);
    prepare(setup, Reading::Strided(Panel::new(setup, &IMAGE, &name, 1, columns)?), SHALLOW, false)
}

fn prepare<T: Scalar>(
    setup: Setup<'_, T>,
    reading: Reading<T>,
    default_depth: usize,
    sorts: bool,
) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { problem, info, .. } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    Ok(Box::new(Binned {
        bins: Bins::new(setup, info.setting(&DEPTH).unwrap_or(default_depth), sorts)?,
        reading,
        threads: info.setting(&WARPS).unwrap_or(8) * WARP,
    }))
}

impl<T: Scalar> Algorithm<T> for Binned<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let (product, panel): (Product<T>, &Panel) = match &mut self.reading {
            Reading::Adjacent(panels, x) => {
                let product: Product<T> = Product::new(&call, x.of(call.x)?);
                (product, panels.suited_to(&product))
            }
            Reading::Strided(panel) => (Product::new(&call, call.x), panel),
        };
        let mut blocks: u32 = 0;
        let bins: [Bin; BINS] = array::from_fn(|bin| {
            let team: usize = (panel.lanes << (BINS - 1 - bin)).min(self.threads);
            let (first_block, first_row, end_row): (u32, u32, u32) =
                (blocks, self.bins.starts[bin], self.bins.starts[bin + 1]);
            blocks += (end_row - first_row).div_ceil((self.threads / team) as u32);
            Bin { first_block, first_row, end_row, team_bits: team.ilog2() }
        });
        let job: Job<T> = Job {
            product,
            rows: self.bins.rows.pointer(),
            carries: self.bins.carries.sums(),
            bins,
            lane_bits: panel.lanes.ilog2(),
            x_column_step: call.x.shape().column_step() as u32,
        };
        // SAFETY: the rows are those of the matrix, each other piece has a carry, and the function suits the
        // operands that the plan checked.
        unsafe {
            panel.function.launch((blocks as usize, panel.count), self.threads, &job)?;
            self.bins.carries.add_to(product)
        }
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        let copy_of_x: usize = match &self.reading {
            Reading::Adjacent(_, x) => x.bytes(),
            Reading::Strided(_) => 0,
        };
        self.bins.bytes() + copy_of_x
    }
}
