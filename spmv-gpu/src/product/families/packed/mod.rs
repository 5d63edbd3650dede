//! SpMV on unpadded slices of adjacent rows, with narrow indices that lanes with the same pattern share.

mod band;
mod dictionary;
mod format;
mod hot;
mod hot_columns;
mod layout;
mod slices;
mod stencil;
mod visit;

use dictionary::FewValues;
pub(crate) use hot::hot;
use slices::{BATCH, DEPTH, Slices};
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};
pub(crate) use stencil::DottedStencil;
use stencil::Stencil;
use visit::SKIP;

use crate::product::shared::{ORDER, Product};
use crate::product::{Algorithm, Call, Kernel, Setup};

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
        info.with_parameter(DEPTH).with_parameter(BATCH).with_parameter(ORDER).with_parameter(SKIP),
        |setup| prepare(setup, 1),
        |setup| prepare(setup, 1),
    )
}

pub(crate) fn bands(name: &'static str) -> Kernel {
    let info: KernelInfo =
        KernelInfo::new(name, "packed, in bands of columns whose part of x stays in the cache");
    Kernel::new(info.with_parameter(BANDS).with_parameter(ORDER), prepare_bands, prepare_bands)
}

/// How many bands keep x in the cache, as far as the rows are long enough for them. It may be 0 or 1.
pub(crate) fn useful_bands<T: Scalar>(Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<usize> {
    let needed: usize =
        (matrix.cols() * size_of::<T>() * CACHE_PER_BAND_OF_X).div_ceil(executor.cache_bytes()?);
    Ok(needed.min(matrix.nnz() / (matrix.rows() * LEAST_LENGTH_IN_BAND).max(1)))
}

enum Packed<T: Scalar> {
    Stencil(Stencil<T>),
    Slices(Slices<T>),
}

fn prepare_bands<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    prepare(setup, setup.info.setting(&BANDS).unwrap_or(useful_bands(setup)?.max(2)))
}

fn prepare<T: Scalar>(setup: Setup<'_, T>, bands: usize) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    Ok(Box::new(Packed::new(setup, bands)?))
}

impl<T: Scalar> Packed<T> {
    fn new(setup: Setup<'_, T>, bands: usize) -> Result<Self> {
        let few: Option<FewValues<T>> = FewValues::find(setup)?;
        let may_be_stencil: bool = few.is_some() && bands == 1 && setup.info.setting(&SKIP) != Some(1);
        let stencil: Option<Stencil<T>> = if may_be_stencil { Stencil::find(setup)? } else { None };
        stencil.map_or_else(
            || Slices::new(setup, bands, few).map(Self::Slices),
            |stencil| Ok(Self::Stencil(stencil)),
        )
    }
}

impl<T: Scalar> Algorithm<T> for Packed<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        // SAFETY: the plan checked the operands of the matrix that this was made from.
        unsafe {
            match self {
                Self::Stencil(stencil) => stencil.multiply(Product::new(&call, call.x)),
                Self::Slices(slices) => slices.multiply(&call),
            }
        }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        match self {
            // The values decide which rows are alike.
            Self::Stencil(_) => *self = Self::new(setup, 1)?,
            Self::Slices(slices) => slices.refresh(setup)?,
        }
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Stencil(stencil) => stencil.bytes(),
            Self::Slices(slices) => slices.bytes(),
        }
    }
}
