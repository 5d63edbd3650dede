//! A matrix's tiles, found on the device.

use spmv_core::{Result, Scalar};

use crate::DeviceCsrView;
use crate::device::{DeviceBuffer, DevicePointer, Image, WARP, bytes_of, image, mirror};
use crate::product::Setup;
use crate::product::shared::{Carries, CutList, Cuts, Panel, Product};

const IMAGE: Image = image!("tiles");

/// What tiles have equal shares of. The number is the steps that a row counts for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Entries = 0,
    Path = 1,
}

impl Measure {
    /// The steps in all of `matrix`.
    pub(super) fn of<T: Scalar>(self, matrix: DeviceCsrView<'_, T>) -> usize {
        self as usize * matrix.rows() + matrix.nnz()
    }
}

// The structures of `tiles.cuh` and `tiles.cu`, which explain their fields.

type Boundary = [u32; 4];

#[repr(C)]
struct Tiling {
    offsets: DevicePointer<u32>,
    boundaries: DevicePointer<Boundary>,
    cuts: CutList,
    rows: u32,
    tiles: u32,
    row_steps: u32,
    steps: u32,
    slack: u32,
}

mirror!(Tiling { offsets, boundaries, cuts, rows, tiles, row_steps, steps, slack } for "tiles": "");

#[repr(C)]
struct TiledProduct<T: Scalar> {
    product: Product<T>,
    boundaries: DevicePointer<Boundary>,
    carries: DevicePointer<T>,
    lanes: u32,
}

mirror!(TiledProduct<T> { product, boundaries, carries, lanes } for "merge_spmv": "spmv_", "tiled_spmm": "");

pub(super) struct Tiles<T: Scalar> {
    boundaries: DeviceBuffer<Boundary>,
    carries: Carries<T>,
}

impl<T: Scalar> Tiles<T> {
    /// Cuts the matrix into tiles of at most `capacity` steps, and of about `wanted` if that is less.
    pub(super) fn new(setup: Setup<'_, T>, measure: Measure, capacity: usize, wanted: usize) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        // Room for a boundary to move back over a row of twice the mean length, within reason.
        let slack = (2 * matrix.nnz().div_ceil(matrix.rows().max(1))).clamp(capacity / 32, capacity / 8);
        let steps = wanted.min(capacity - slack);
        // Rows without entries need a tile too.
        let tiles = measure.of(matrix).div_ceil(steps).max(matrix.rows().min(1));
        let boundaries: DeviceBuffer<Boundary> = executor.allocate(tiles + 1)?;
        let cuts: Cuts = Cuts::new(executor, tiles)?;
        let job = Tiling {
            offsets: matrix.offsets().pointer(),
            boundaries: boundaries.pointer(),
            cuts: cuts.list(),
            rows: matrix.rows() as u32,
            tiles: tiles as u32,
            row_steps: measure as u32,
            steps: steps as u32,
            slack: (capacity - steps).min(capacity / 8) as u32,
        };
        // SAFETY: both functions take a `Tiling`, read valid offsets, and stay within `tiles + 1` boundaries.
        unsafe {
            executor.function(&IMAGE, "find_boundaries")?.launch_for(matrix.rows() + 1, 8 * WARP, &job)?;
            executor.function(&IMAGE, "describe_tiles")?.launch_for(tiles * WARP, 4 * WARP, &job)?;
        }
        Ok(Self { boundaries, carries: Carries::listed(setup, tiles, cuts)? })
    }

    /// Puts the product on the stream.
    ///
    /// # Safety
    /// `product` has the matrix and the k of these tiles, and operands that fit it. The panel's function takes
    /// a `TiledProduct<T>`, was compiled for these tiles and `threads`, and suits the operands' alignment.
    pub(super) unsafe fn multiply(
        &mut self,
        panel: &Panel,
        threads: usize,
        product: Product<T>,
    ) -> Result<()> {
        let (boundaries, carries) = (self.boundaries.pointer(), self.carries.sums());
        let tiled = TiledProduct { product, boundaries, carries, lanes: panel.lanes as u32 };
        // SAFETY: there is a block for each tile, and only one that ends in a cut touches the carries.
        unsafe {
            panel.function.launch((self.boundaries.len() - 1, panel.count), threads, &tiled)?;
            self.carries.add_to(product)
        }
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.boundaries) + self.carries.bytes()
    }
}
