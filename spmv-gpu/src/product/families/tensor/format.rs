//! The tensor kernel's format on the device. `tensor.cuh` describes it, and `tensor_build.cu` makes it.

use spmv_core::{Result, Scalar};

use super::shares::{HEIGHT, Shares};
use crate::DeviceCsrView;
use crate::cub::Cub;
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::product::Setup;
use crate::product::shared::{JointArrays, Joints, Pattern};

const BUILD: Image = image!("tensor_build");
const BUILD_THREADS: usize = 128;

/// `Blocks` of `tensor.cuh`.
#[repr(C)]
pub(super) struct Blocks<T: Scalar> {
    pieces: DevicePointer<[u32; 4]>,
    columns: DevicePointer<[u32; 4]>,
    masks: DevicePointer<u32>,
    values: DevicePointer<T>,
    joints: JointArrays<T>,
    count: u32,
}

mirror!(Blocks<T> { pieces, columns, masks, values, joints, count });

/// `Merging` of `tensor_build.cu`.
#[repr(C)]
struct Merging<T: Scalar> {
    blocks: Blocks<T>,
    pattern: Pattern,
    shares: DevicePointer<[u32; 4]>,
    steps: DevicePointer<u32>,
    values: DevicePointer<T>,
}

mirror!(Merging<T> {
    blocks, pattern, shares, steps, values
} for "tensor_build": "merge_", "tensor_build": "fill_");

pub(super) struct Format<T: Scalar> {
    pieces: DeviceBuffer<[u32; 4]>,
    columns: DeviceBuffer<[u32; 4]>,
    masks: DeviceBuffer<u32>,
    values: DeviceBuffer<T>,
    joints: Joints<T>,
    fill: Function,
}

impl<T: Scalar> Format<T> {
    /// Fills the pieces, which are those of the set-up's matrix.
    pub(super) fn new(
        Setup { matrix, executor, .. }: Setup<'_, T>,
        Shares { shares, joints }: Shares<T>,
    ) -> Result<Self> {
        let function = |name: &str| executor.function_for::<T>(&BUILD, name);
        let (merge, mut steps): (Function, DeviceBuffer<u32>) =
            (function("merge")?, executor.filled(shares.len() + 1, 0)?);
        let mut format: Self = Self {
            pieces: executor.allocate(shares.len())?,
            // An empty buffer's pointer is null, which asks `merge` only to count.
            columns: executor.allocate(0)?,
            masks: executor.allocate(0)?,
            values: executor.allocate(matrix.nnz())?,
            joints,
            fill: function("fill")?,
        };
        let lists: (DevicePointer<[u32; 4]>, DevicePointer<u32>) = (shares.pointer(), steps.pointer());
        let run_merge = |format: &Self| {
            let job: Merging<T> = Merging { shares: lists.0, steps: lists.1, ..format.merging(matrix) };
            // SAFETY: the pieces are those of this matrix's pattern, and steps are written only after they were counted.
            unsafe { merge.launch_for(format.pieces() * HEIGHT, BUILD_THREADS, &job) }
        };
        run_merge(&format)?;
        let total: usize = Cub::new(executor).accumulate_to_total(&mut steps)?;
        (format.columns, format.masks) = (executor.allocate(total)?, executor.allocate(total)?);
        run_merge(&format)?;
        format.refresh(matrix).map(|()| format)
    }

    /// Takes the values of `matrix`, which has the pattern that the format was made from.
    pub(super) fn refresh(&mut self, matrix: DeviceCsrView<'_, T>) -> Result<()> {
        // SAFETY: the steps are those of that pattern.
        unsafe { self.fill.launch_for(self.pieces() * WARP, BUILD_THREADS, &self.merging(matrix)) }
    }

    fn merging(&self, matrix: DeviceCsrView<'_, T>) -> Merging<T> {
        Merging {
            blocks: self.blocks(),
            pattern: Pattern::of(matrix),
            shares: DevicePointer::null(),
            steps: DevicePointer::null(),
            values: matrix.values().pointer(),
        }
    }

    pub(super) fn pieces(&self) -> usize {
        self.pieces.len()
    }

    pub(super) fn steps(&self) -> usize {
        self.masks.len()
    }

    pub(super) fn blocks(&self) -> Blocks<T> {
        Blocks {
            pieces: self.pieces.pointer(),
            columns: self.columns.pointer(),
            masks: self.masks.pointer(),
            values: self.values.pointer(),
            joints: self.joints.arrays(),
            count: self.pieces() as u32,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let arrays: usize =
            bytes_of(&self.pieces) + bytes_of(&self.columns) + bytes_of(&self.masks) + bytes_of(&self.values);
        arrays + self.joints.bytes()
    }
}
