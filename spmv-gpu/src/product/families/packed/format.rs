//! The packed format on the device. `packed.cuh` describes it, and `packed_build.cu` makes it.

use cust::memory::{DeviceBuffer, DevicePointer};
use spmv_core::Result;
use spmv_core::format::Jagged;

use crate::device::{Function, Image, WARP, bytes_of, image};
use crate::product::Setup;
use crate::{DeviceCsr, DeviceScalar};

const IMAGE: Image = image!("packed_build");
const THREADS: usize = 128;
/// The place of `first_index` in a `Slice`.
const FIRST_INDEX: usize = 2;

/// `Packed` of `packed.cuh`.
#[repr(C)]
pub(super) struct Arrays<T: DeviceScalar> {
    slices: DevicePointer<[u32; 4]>,
    lanes: DevicePointer<u16>,
    indices: DevicePointer<u32>,
    values: DevicePointer<T>,
    count: u32,
}

/// `Packing` of `packed_build.cu`.
#[repr(C)]
struct Packing<T: DeviceScalar> {
    packed: Arrays<T>,
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    values: DevicePointer<T>,
}

pub(super) struct Format<T: DeviceScalar> {
    slices: DeviceBuffer<[u32; 4]>,
    lanes: DeviceBuffer<u16>,
    indices: DeviceBuffer<u32>,
    values: DeviceBuffer<T>,
    fill: Function,
}

impl<T: DeviceScalar> Format<T> {
    /// Fills `layout`, which is that of the set-up's matrix and no deeper than a `Lane` can say.
    pub(super) fn new(Setup { matrix, executor, .. }: Setup<'_, T>, layout: &Jagged) -> Result<Self> {
        let function = |name: &str| executor.function(&IMAGE, &format!("{name}_{}", T::PRECISION));
        let mut slices: Vec<[u32; 4]> =
            layout.slices.iter().map(|slice| [slice.row, slice.entry, 0, slice.depth]).collect();
        let mut format = Self {
            slices: executor.upload(&slices)?,
            lanes: executor.allocate((slices.len() - 1) * WARP)?,
            indices: executor.allocate(0)?,
            values: executor.allocate(matrix.nnz())?,
            fill: function("fill")?,
        };
        format.run(&function("survey")?, matrix, matrix.columns().as_device_ptr())?;
        executor.download(&format.slices, &mut slices)?;
        let words: u32 =
            slices.iter_mut().fold(0, |first, slice| first + std::mem::replace(&mut slice[FIRST_INDEX], first));
        executor.upload_to(&slices, &mut format.slices)?;
        format.indices = executor.allocate(words as usize)?;
        format.run(&format.fill, matrix, matrix.columns().as_device_ptr())?;
        Ok(format)
    }

    pub(super) fn refresh(&mut self, matrix: &DeviceCsr<'_, T>) -> Result<()> {
        self.run(&self.fill, matrix, DevicePointer::null())
    }

    fn run(&self, function: &Function, matrix: &DeviceCsr<'_, T>, columns: DevicePointer<u32>) -> Result<()> {
        let (offsets, values) = (matrix.offsets().as_device_ptr(), matrix.values().as_device_ptr());
        let job: Packing<T> = Packing { packed: self.arrays(), offsets, columns, values };
        // SAFETY: the slices are those of this matrix's pattern. The survey touches no indices, and gives their number.
        unsafe { function.launch_for(self.slices() * WARP, THREADS, &job) }
    }

    pub(super) fn slices(&self) -> usize {
        self.slices.len() - 1
    }

    pub(super) fn arrays(&self) -> Arrays<T> {
        Arrays {
            slices: self.slices.as_device_ptr(),
            lanes: self.lanes.as_device_ptr(),
            indices: self.indices.as_device_ptr(),
            values: self.values.as_device_ptr(),
            count: self.slices() as u32,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.slices) + bytes_of(&self.lanes) + bytes_of(&self.indices) + bytes_of(&self.values)
    }
}
