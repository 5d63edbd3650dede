//! The packed format on the device. `packed.cuh` describes it, and `packed_build.cu` makes it.

use std::ops::Range;

use spmv_core::{Result, Scalar};

use super::band::{Band, Source};
use crate::DeviceCsrView;
use crate::device::{
    DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror, pointer_or_null,
};
use crate::format::{Jagged, RowOffsets};
use crate::product::Setup;
use crate::product::shared::Carries;

pub(super) const BUILD: Image = image!("packed_build");
pub(super) const BUILD_THREADS: usize = 128;
/// The place of `first_index` in a `Slice`.
const FIRST_INDEX: usize = 2;

/// `Packed` of `packed.cuh`.
#[repr(C)]
pub(super) struct Arrays<T: Scalar> {
    slices: DevicePointer<[u32; 4]>,
    lanes: DevicePointer<u16>,
    indices: DevicePointer<u32>,
    values: DevicePointer<T>,
    carries: DevicePointer<T>,
    count: u32,
}

mirror!(Arrays<T> { slices, lanes, indices, values, carries, count });

/// `Packing` of `packed_build.cu`.
#[repr(C)]
struct Packing<T: Scalar> {
    packed: Arrays<T>,
    band: Source,
    offsets: DevicePointer<u32>,
    new_columns: DevicePointer<u32>,
    values: DevicePointer<T>,
}

mirror!(Packing<T> {
    packed, band, offsets, new_columns, values
} for "packed_build": "survey_", "packed_build": "fill_");

pub(super) struct Format<T: Scalar> {
    band: Band,
    slices: DeviceBuffer<[u32; 4]>,
    lanes: DeviceBuffer<u16>,
    indices: DeviceBuffer<u32>,
    values: DeviceBuffer<T>,
    pub(super) carries: Carries<T>,
    fill: Function,
}

impl<T: Scalar> Format<T> {
    /// Packs the entries in `columns`, with up to `depth` for a lane, which is no more than a `Lane` can say.
    /// `new_columns` says what each column becomes.
    pub(super) fn new(
        setup: Setup<'_, T>,
        columns: Range<usize>,
        depth: usize,
        new_columns: Option<&DeviceBuffer<u32>>,
    ) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        let function = |name: &str| executor.function(&BUILD, &format!("{name}_{}", T::PRECISION));
        let (band, offsets): (Band, Vec<u32>) = Band::new(setup, columns)?;
        let layout: Jagged = Jagged::new(RowOffsets(&offsets), depth);
        let mut slices: Vec<[u32; 4]> =
            layout.slices.iter().map(|slice| [slice.row, slice.entry, 0, slice.depth]).collect();
        let mut format = Self {
            band,
            slices: executor.store(&slices)?,
            lanes: executor.allocate((slices.len() - 1) * WARP)?,
            indices: executor.allocate(0)?,
            values: executor.allocate(RowOffsets(&offsets).nnz())?,
            carries: Carries::new(setup, slices.len(), &layout.cuts)?,
            fill: function("fill")?,
        };
        let new_columns: DevicePointer<u32> = pointer_or_null(new_columns);
        format.run(&function("survey")?, &Packing { new_columns, ..format.packing(matrix) })?;
        executor.download(&format.slices, &mut slices)?;
        let words: u32 = slices
            .iter_mut()
            .fold(0, |first, slice| first + std::mem::replace(&mut slice[FIRST_INDEX], first));
        executor.upload_to(&slices, &mut format.slices)?;
        format.indices = executor.allocate(words as usize)?;
        format.run(&format.fill, &Packing { new_columns, ..format.packing(matrix) })?;
        Ok(format)
    }

    pub(super) fn refresh(&mut self, matrix: DeviceCsrView<'_, T>) -> Result<()> {
        let packed: Arrays<T> = Arrays { indices: DevicePointer::null(), ..self.arrays() };
        self.run(&self.fill, &Packing { packed, ..self.packing(matrix) })
    }

    fn packing(&self, matrix: DeviceCsrView<'_, T>) -> Packing<T> {
        Packing {
            packed: self.arrays(),
            band: self.band.source(matrix),
            offsets: self.band.offsets(matrix),
            new_columns: DevicePointer::null(),
            values: matrix.values().pointer(),
        }
    }

    fn run(&self, function: &Function, job: &Packing<T>) -> Result<()> {
        // SAFETY: the slices are those of this matrix's pattern. The survey touches no indices, and gives their number.
        unsafe { function.launch_for(self.slices() * WARP, BUILD_THREADS, job) }
    }

    /// The mean number of entries for a lane.
    pub(super) fn mean_depth(&self) -> f64 {
        self.values.len() as f64 / self.lanes.len().max(1) as f64
    }

    pub(super) fn slices(&self) -> usize {
        self.slices.len() - 1
    }

    pub(super) fn arrays(&self) -> Arrays<T> {
        Arrays {
            slices: self.slices.pointer(),
            lanes: self.lanes.pointer(),
            indices: self.indices.pointer(),
            values: self.values.pointer(),
            carries: self.carries.sums(),
            count: self.slices() as u32,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let arrays: usize =
            bytes_of(&self.slices) + bytes_of(&self.lanes) + bytes_of(&self.indices) + bytes_of(&self.values);
        arrays + self.band.bytes() + self.carries.bytes()
    }
}
