//! SpMV on unpadded slices of adjacent rows, with narrow indices that lanes with the same pattern share.

mod band;
mod format;
mod hot;
mod hot_columns;

use format::{Arrays, Format};
pub(crate) use hot::hot;
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use crate::device::{Function, Image, WARP, image, mirror};
use crate::product::shared::Product;
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("packed_spmv");
const THREADS: usize = 128;
/// The most that a `Lane` can say.
const DEEPEST: usize = 127;
/// The most entries for a lane.
const DEPTH: Parameter = Parameter::choice("depth", &[4, 8, 16, 32, 64, DEEPEST]);
const LEAST_DEFAULT_DEPTH: usize = 5;
/// The warps for each multiprocessor that the default depth aims at.
const WARPS_PER_MULTIPROCESSOR: usize = 64;
/// The entries that a lane loads at once.
const BATCH: Parameter = Parameter::choice("batch", &[3, 5, 8]);
/// The equal ranges of columns, which take a launch each.
const BANDS: Parameter = Parameter::choice("bands", &[2, 3, 4, 6, 8, 12, 16]);
/// Each half of the shared cache keeps its own copy of x, and the matrix streams through both.
const CACHE_PER_BAND_OF_X: usize = 3;
/// A band visits every row, so it needs about this many entries in each.
const LEAST_LENGTH_IN_BAND: usize = 4;

pub(crate) fn packed(name: &'static str) -> Kernel {
    let info: KernelInfo =
        KernelInfo::new(name, "unpadded slices with narrow indices, shared among like rows");
    Kernel::new(
        info.with_parameter(DEPTH).with_parameter(BATCH),
        |setup| prepare(setup, 1),
        |setup| prepare(setup, 1),
    )
}

pub(crate) fn bands(name: &'static str) -> Kernel {
    let info: KernelInfo =
        KernelInfo::new(name, "packed, in bands of columns whose part of x stays in the cache");
    Kernel::new(info.with_parameter(BANDS), prepare_bands, prepare_bands)
}

/// How many bands keep x in the cache, as far as the rows are long enough for them. It may be 0 or 1.
pub(crate) fn useful_bands<T: Scalar>(Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<usize> {
    let needed: usize =
        (matrix.cols() * size_of::<T>() * CACHE_PER_BAND_OF_X).div_ceil(executor.cache_bytes()?);
    Ok(needed.min(matrix.nnz() / (matrix.rows() * LEAST_LENGTH_IN_BAND).max(1)))
}

/// `PackedProduct` of `packed_spmv.cu`.
#[repr(C)]
struct Job<T: Scalar> {
    product: Product<T>,
    packed: Arrays<T>,
}

mirror!(Job<T> { product, packed } for "packed_spmv": "packed_");

/// Each band's format, and the function that suits it.
struct Packed<T: Scalar>(Vec<(Format<T>, Function)>);

fn prepare_bands<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    prepare(setup, setup.info.setting(&BANDS).unwrap_or(useful_bands(setup)?.max(2)))
}

fn prepare<T: Scalar>(setup: Setup<'_, T>, bands: usize) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    problem.require_spmv()?;
    let depth: usize = info.setting(&DEPTH).unwrap_or(default_depth(setup, matrix.nnz() / bands)?);
    let band = |index: usize| {
        let format: Format<T> = Format::new(
            setup,
            matrix.cols() * index / bands..matrix.cols() * (index + 1) / bands,
            depth,
            None,
        )?;
        let batch: usize = info.setting(&BATCH).unwrap_or(match format.mean_depth() {
            ..2.5 => 3,
            2.5..7.5 => 5,
            _ => 8,
        });
        Ok((format, executor.function(&IMAGE, &format!("packed_{}_{batch}", T::PRECISION))?))
    };
    Ok(Box::new(Packed((0..bands).map(band).collect::<Result<_>>()?)))
}

/// Shallow enough that even a few `entries` fill the device.
fn default_depth<T: Scalar>(setup: Setup<'_, T>, entries: usize) -> Result<usize> {
    let lanes: usize = setup.executor.multiprocessors()? * WARPS_PER_MULTIPROCESSOR * WARP;
    Ok((entries / lanes).clamp(LEAST_DEFAULT_DEPTH, DEEPEST))
}

impl<T: Scalar> Algorithm<T> for Packed<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let mut product: Product<T> = Product::new(&call, call.x);
        for (format, function) in &self.0 {
            // SAFETY: the format and its carries are those of the matrix whose operands the plan checked.
            unsafe {
                function.launch_for(
                    format.slices() * WARP,
                    THREADS,
                    &Job { product, packed: format.arrays() },
                )?;
                format.carries.add_to(product)?;
            }
            product = product.with_beta(T::ONE);
        }
        Ok(())
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.0.iter_mut().try_for_each(|(format, _)| format.refresh(setup.matrix)).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|(format, _)| format.bytes()).sum()
    }
}
