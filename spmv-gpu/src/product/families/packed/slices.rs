//! The packed format in one or more bands of columns, ready to multiply.

use spmv_core::{Parameter, Result, Scalar};

use super::dictionary::FewValues;
use super::format::{self, Arrays, Format};
use super::visit::Visit;
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, image, mirror};
use crate::product::shared::Product;
use crate::product::{Call, Setup};

pub(super) const IMAGE: Image = image!("packed_spmv");
const THREADS: usize = 128;
/// The most entries for a lane, up to what a `Lane` can say.
pub(super) const DEPTH: Parameter = Parameter::choice("depth", &[4, 8, 16, 32, 64, 127]);
/// Deeper slices would leave the device waiting for its last warps.
const DEFAULT_DEPTHS: (usize, usize) = (5, 32);
/// The warps for each multiprocessor that the default depth aims at. Up to a modest depth fewer do, because shallow
/// slices spend most of their instructions on starting and finishing.
const WARPS_PER_MULTIPROCESSOR: [(usize, usize); 2] = [(24, 16), (64, DEFAULT_DEPTHS.1)];
/// The entries that a lane loads at once.
pub(super) const BATCH: Parameter = Parameter::choice("batch", &[3, 5, 8]);

/// `PackedProduct` of `packed_spmv.cu`.
#[repr(C)]
pub(super) struct Job<T: Scalar> {
    pub(super) product: Product<T>,
    pub(super) packed: Arrays<T>,
    pub(super) order: DevicePointer<u32>,
}

mirror!(Job<T> { product, packed, order } for "packed_spmv": "packed_");

/// Shallow enough that even a few `entries` fill the device.
pub(super) fn default_depth<T: Scalar>(setup: Setup<'_, T>, entries: usize) -> Result<usize> {
    let per_warp: usize = entries / (setup.executor.multiprocessors()? * WARP);
    let depths = WARPS_PER_MULTIPROCESSOR.map(|(warps, most)| (per_warp / warps).min(most));
    Ok(depths.into_iter().fold(DEFAULT_DEPTHS.0, usize::max))
}

pub(super) struct Slices<T: Scalar> {
    bands: Vec<Format<T>>,
    /// The one that suits each band.
    functions: Vec<Function>,
    few: Option<FewValues<T>>,
    visit: Visit<T>,
}

impl<T: Scalar> Slices<T> {
    /// `few` are the values of the set-up's matrix.
    pub(super) fn new(setup: Setup<'_, T>, count: usize, few: Option<FewValues<T>>) -> Result<Self> {
        let Setup { matrix, info, executor, .. } = setup;
        let (visit, places): (Visit<T>, Option<DeviceBuffer<u32>>) = Visit::new(setup)?;
        // An order keeps x in the cache by itself.
        let count: usize = if places.is_some() { 1 } else { count };
        let depth: usize = info.setting(&DEPTH).unwrap_or(default_depth(setup, matrix.nnz() / count)?);
        let bands: Vec<Format<T>> = visit.on(setup, |setup| {
            let band = |index: usize| {
                let columns = matrix.cols() * index / count..matrix.cols() * (index + 1) / count;
                Format::new(setup, columns, depth, places.as_ref(), few.as_ref())
            };
            (0..count).map(band).collect()
        })?;
        let mut slices: Self = Self { bands, functions: Vec::new(), few, visit };
        slices.find_functions(setup)?;
        // A product reads the format before it waits for the launch before it.
        executor.synchronize().map(|()| slices)
    }

    fn find_functions(&mut self, Setup { info, executor, .. }: Setup<'_, T>) -> Result<()> {
        let function = |band: &Format<T>| {
            let batch: usize = info.setting(&BATCH).unwrap_or(match band.mean_depth() {
                ..2.5 => 3,
                2.5..7.5 => 5,
                _ => 8,
            });
            let name: String =
                format!("packed_{}_{}_{batch}", T::PRECISION, format::coding(self.few.as_ref()));
            executor.function(&IMAGE, &name)?.overlapping()
        };
        self.functions = self.bands.iter().map(function).collect::<Result<_>>()?;
        Ok(())
    }

    /// Puts the product on the stream.
    ///
    /// # Safety
    /// The call's operands suit the matrix.
    pub(super) unsafe fn multiply(&mut self, call: &Call<'_, T>) -> Result<()> {
        // SAFETY: the caller's condition.
        let mut product: Product<T> = unsafe { self.visit.start(call) }?;
        for (band, function) in self.bands.iter().zip(&self.functions) {
            let job: Job<T> =
                Job { product, packed: band.arrays(self.few.as_ref()), order: self.visit.rows() };
            // SAFETY: the function suits the band's coding, and the caller vouches for the operands.
            unsafe { function.launch_for(band.slices() * WARP, THREADS, &job) }?;
            product = product.with_beta(T::ONE);
        }
        Ok(())
    }

    pub(super) fn refresh(&mut self, setup: Setup<'_, T>) -> Result<()> {
        self.visit.on(setup, |setup| format::refresh(setup, &mut self.bands, &mut self.few))?;
        self.find_functions(setup)
    }

    pub(super) fn bytes(&self) -> usize {
        self.bands.iter().map(Format::bytes).sum::<usize>()
            + self.few.as_ref().map_or(0, FewValues::bytes)
            + self.visit.bytes()
    }
}
