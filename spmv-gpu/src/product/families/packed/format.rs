//! The packed format on the device. `packed.cuh` describes it, and `packed_build.cu` makes it.

use std::ops::Range;

use spmv_core::{Result, Scalar};

use super::band::{Band, Source};
use super::dictionary::{FewValues, Slots};
use super::layout;
use crate::DeviceCsrView;
use crate::cub::Cub;
use crate::device::{DeviceBuffer, DevicePointer, Image, WARP, bytes_of, image, mirror, pointer_or_null};
use crate::product::Setup;
use crate::product::shared::{JointArrays, Joints};

pub(super) const BUILD: Image = image!("packed_build");
pub(super) const BUILD_THREADS: usize = 128;

/// `Packed` of `packed.cuh`.
#[repr(C)]
pub(super) struct Arrays<T: Scalar> {
    slices: DevicePointer<[u32; 4]>,
    lanes: DevicePointer<u16>,
    indices: DevicePointer<u32>,
    values: DevicePointer<T>,
    codes: DevicePointer<u8>,
    joints: JointArrays<T>,
    count: u32,
}

mirror!(Arrays<T> { slices, lanes, indices, values, codes, joints, count });

/// `Packing` of `packed_build.cu`.
#[repr(C)]
struct Packing<T: Scalar> {
    packed: Arrays<T>,
    band: Source,
    offsets: DevicePointer<u32>,
    new_columns: DevicePointer<u32>,
    values: DevicePointer<T>,
    dictionary: Slots,
    words: DevicePointer<u32>,
}

mirror!(Packing<T> {
    packed, band, offsets, new_columns, values, dictionary, words
} for "packed_build": "survey_", "packed_build": "fill_");

/// How a format holds its values: each `whole`, a `coded` byte for each, or the `same` for all.
pub(super) fn coding<T>(few: Option<&FewValues<T>>) -> &'static str {
    few.map_or("whole", |few| if few.count == 1 { "same" } else { "coded" })
}

/// Its methods take the matrix's few values, if it has few, and always those that it was last filled with.
pub(super) struct Format<T: Scalar> {
    band: Band,
    slices: DeviceBuffer<[u32; 4]>,
    lanes: DeviceBuffer<u16>,
    indices: DeviceBuffer<u32>,
    /// Empty if the values are few.
    values: DeviceBuffer<T>,
    /// Empty unless they are coded.
    codes: DeviceBuffer<u8>,
    joints: Joints<T>,
}

impl<T: Scalar> Format<T> {
    /// Packs the entries in `columns`, with up to `depth` for a lane, which is no more than a `Lane` can say.
    /// `new_columns` says what each column becomes.
    pub(super) fn new(
        setup: Setup<'_, T>,
        columns: Range<usize>,
        depth: usize,
        new_columns: Option<&DeviceBuffer<u32>>,
        few: Option<&FewValues<T>>,
    ) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        let band: Band = Band::new(setup, columns)?;
        // SAFETY: a band's offsets are those of a CSR.
        let (slices, joints) = unsafe { layout::cut(executor, band.offsets(matrix), band.entries, depth) }?;
        let (values, codes): (DeviceBuffer<T>, DeviceBuffer<u8>) = Self::room(setup, band.entries, few)?;
        let (lanes, mut words): (DeviceBuffer<u16>, DeviceBuffer<u32>) =
            (executor.allocate((slices.len() - 1) * WARP)?, executor.filled(slices.len(), 0)?);
        let mut format: Self =
            Self { band, slices, lanes, indices: executor.allocate(0)?, values, codes, joints };
        let (new_columns, firsts) = (pointer_or_null(new_columns), words.pointer());
        format.run(
            setup,
            "survey",
            &Packing { new_columns, words: firsts, ..format.packing(matrix, few) },
        )?;
        format.indices = executor.allocate(Cub::new(executor).accumulate_to_total(&mut words)?)?;
        format.run(setup, "fill", &Packing { new_columns, words: firsts, ..format.packing(matrix, few) })?;
        Ok(format)
    }

    fn room(
        Setup { executor, .. }: Setup<'_, T>,
        entries: usize,
        few: Option<&FewValues<T>>,
    ) -> Result<(DeviceBuffer<T>, DeviceBuffer<u8>)> {
        let codes: usize = few.filter(|few| few.count > 1).map_or(0, |_| entries);
        Ok((executor.allocate(few.map_or(entries, |_| 0))?, executor.allocate(codes)?))
    }

    /// Makes sure of room for values of this kind, and keeps those that it has.
    pub(super) fn reserve(&mut self, setup: Setup<'_, T>, few: Option<&FewValues<T>>) -> Result<()> {
        let entries: usize = self.band.entries;
        match few {
            None if self.values.len() != entries => self.values = setup.executor.allocate(entries)?,
            Some(few) if few.count > 1 && self.codes.len() != entries => {
                self.codes = setup.executor.allocate(entries)?
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the values of the set-up's matrix, for which room has been [reserved](Self::reserve).
    pub(super) fn refresh(&mut self, setup: Setup<'_, T>, few: Option<&FewValues<T>>) -> Result<()> {
        if few.is_none_or(|few| few.count == 1) {
            self.codes = setup.executor.allocate(0)?;
        }
        self.run(setup, "fill", &self.packing(setup.matrix, few))
    }

    fn packing(&self, matrix: DeviceCsrView<'_, T>, few: Option<&FewValues<T>>) -> Packing<T> {
        Packing {
            packed: self.arrays(few),
            band: self.band.source(matrix),
            offsets: self.band.offsets(matrix).pointer(),
            new_columns: DevicePointer::null(),
            values: matrix.values().pointer(),
            dictionary: few.map_or(Slots::none(), |few| few.dictionary.slots()),
            words: DevicePointer::null(),
        }
    }

    fn run(&self, Setup { executor, .. }: Setup<'_, T>, name: &str, job: &Packing<T>) -> Result<()> {
        let function = executor.function_for::<T>(&BUILD, name)?;
        // SAFETY: the slices are those of this matrix's pattern. The survey touches no indices, and gives their number.
        unsafe { function.launch_for(self.slices() * WARP, BUILD_THREADS, job) }
    }

    /// The mean number of entries for a lane.
    pub(super) fn mean_depth(&self) -> f64 {
        self.band.entries as f64 / self.lanes.len().max(1) as f64
    }

    pub(super) fn slices(&self) -> usize {
        self.slices.len() - 1
    }

    pub(super) fn arrays(&self, few: Option<&FewValues<T>>) -> Arrays<T> {
        Arrays {
            slices: self.slices.pointer(),
            lanes: self.lanes.pointer(),
            indices: self.indices.pointer(),
            values: few.map_or(&self.values, |few| &few.table).pointer(),
            codes: self.codes.pointer(),
            joints: self.joints.arrays(),
            count: self.slices() as u32,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let pattern: usize =
            bytes_of(&self.slices) + bytes_of(&self.lanes) + bytes_of(&self.indices) + self.band.bytes();
        pattern + bytes_of(&self.values) + bytes_of(&self.codes) + self.joints.bytes()
    }
}

/// Gives `formats` the values of the set-up's matrix. Values that were few may be so again; others stay whole, which
/// spares each refresh the search. If memory is short, nothing changes.
pub(super) fn refresh<T: Scalar>(
    setup: Setup<'_, T>,
    formats: &mut [Format<T>],
    few: &mut Option<FewValues<T>>,
) -> Result<()> {
    let fresh: Option<FewValues<T>> = if few.is_some() { FewValues::find(setup)? } else { None };
    formats.iter_mut().try_for_each(|format| format.reserve(setup, fresh.as_ref()))?;
    *few = fresh;
    formats.iter_mut().try_for_each(|format| format.refresh(setup, few.as_ref()))
}
