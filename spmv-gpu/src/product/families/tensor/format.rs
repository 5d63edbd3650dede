//! The tensor kernel's format on the device. `tensor.cuh` describes it, and `tensor_build.cu` makes it.

use spmv_core::{Result, Scalar};

use crate::DeviceCsrView;
use crate::device::{
    DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror, pointer_or_null,
};
use crate::format::Groups;
use crate::product::Setup;

const IMAGE: Image = image!("tensor_build");
const THREADS: usize = 64;
// The places of `first_step` and `steps` in a `Piece`.
const FIRST_STEP: usize = 2;
const STEPS: usize = 3;

/// `Blocks` of `tensor.cuh`.
#[repr(C)]
pub(super) struct Blocks<T: Scalar> {
    pieces: DevicePointer<[u32; 4]>,
    columns: DevicePointer<[u32; 4]>,
    masks: DevicePointer<u32>,
    values: DevicePointer<T>,
    count: u32,
}

mirror!(Blocks<T> { pieces, columns, masks, values, count });

/// `Merging` of `tensor_build.cu`.
#[repr(C)]
struct Merging<T: Scalar> {
    blocks: Blocks<T>,
    shares: DevicePointer<[u32; 4]>,
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    values: DevicePointer<T>,
    rows: u32,
}

mirror!(Merging<T> { blocks, shares, offsets, columns, values, rows } for "tensor_build": "");

pub(super) struct Format<T: Scalar> {
    pieces: DeviceBuffer<[u32; 4]>,
    columns: DeviceBuffer<[u32; 4]>,
    masks: DeviceBuffer<u32>,
    values: DeviceBuffer<T>,
    fill: Function,
}

impl<T: Scalar> Format<T> {
    /// Fills `layout`, which is that of the set-up's matrix.
    pub(super) fn new(Setup { matrix, executor, .. }: Setup<'_, T>, layout: &Groups) -> Result<Self> {
        let function = |name: &str| executor.function(&IMAGE, &format!("{name}_{}", T::PRECISION));
        let mut words: Vec<[u32; 4]> = layout
            .pieces
            .iter()
            .map(|piece| [piece.row, piece.number, piece.count, piece.first_carry])
            .collect();
        let (shares, merge): (DeviceBuffer<[u32; 4]>, Function) =
            (executor.store(&words)?, function("merge")?);
        let mut format = Self {
            pieces: executor.allocate(shares.len())?,
            // An empty buffer's pointer is null, which asks `merge` only to count.
            columns: executor.allocate(0)?,
            masks: executor.allocate(0)?,
            values: executor.allocate(matrix.nnz())?,
            fill: function("fill")?,
        };
        format.run(&merge, 1, matrix, Some(&shares))?;
        executor.download(&format.pieces, &mut words)?;
        let steps: u32 = words.iter_mut().fold(0, |first, piece| {
            piece[FIRST_STEP] = first;
            first + piece[STEPS]
        });
        executor.upload_to(&words, &mut format.pieces)?;
        (format.columns, format.masks) =
            (executor.allocate(steps as usize)?, executor.allocate(steps as usize)?);
        format.run(&merge, 1, matrix, Some(&shares))?;
        format.refresh(matrix)?;
        Ok(format)
    }

    pub(super) fn refresh(&mut self, matrix: DeviceCsrView<'_, T>) -> Result<()> {
        self.run(&self.fill, WARP, matrix, None)
    }

    fn run(
        &self,
        function: &Function,
        threads_per_piece: usize,
        matrix: DeviceCsrView<'_, T>,
        shares: Option<&DeviceBuffer<[u32; 4]>>,
    ) -> Result<()> {
        let job: Merging<T> = Merging {
            blocks: self.blocks(),
            shares: pointer_or_null(shares),
            offsets: matrix.offsets().pointer(),
            columns: matrix.columns().pointer(),
            values: matrix.values().pointer(),
            rows: matrix.rows() as u32,
        };
        // SAFETY: the pieces are those of this matrix's pattern, and steps are written only after they were counted.
        unsafe { function.launch_for(self.pieces() * threads_per_piece, THREADS, &job) }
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
            count: self.pieces() as u32,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.pieces) + bytes_of(&self.columns) + bytes_of(&self.masks) + bytes_of(&self.values)
    }
}
