//! The tiles of a matrix's merge path, and the joining of rows that they cut.

use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use spmv_core::Result;

use crate::DeviceScalar;
use crate::device::{Function, Image, WARP, image};
use crate::product::Setup;
use crate::product::arguments::Product;

const IMAGE: Image = image!("tiles");

// The structures of `tiles.cuh` and `tiles.cu`, which explain their fields.

#[repr(C, align(16))]
#[derive(Clone, Copy, Default)]
struct Boundary {
    row: u32,
    entry: u32,
    cuts: u32,
    longest: u32,
}

// SAFETY: it is plain integers.
unsafe impl DeviceCopy for Boundary {}

#[repr(C)]
#[derive(Clone, Copy)]
struct CutRow {
    row: u32,
    first_tile: u32,
    tiles: u32,
}

// SAFETY: it is plain integers.
unsafe impl DeviceCopy for CutRow {}

#[repr(C)]
struct Tiling {
    offsets: DevicePointer<u32>,
    boundaries: DevicePointer<Boundary>,
    rows: u32,
    tiles: u32,
    steps: u32,
    slack: u32,
}

#[repr(C)]
struct TiledProduct<T: DeviceScalar> {
    product: Product<T>,
    boundaries: DevicePointer<Boundary>,
    carries: DevicePointer<T>,
    lanes: u32,
}

#[repr(C)]
struct Joining<T: DeviceScalar> {
    product: Product<T>,
    cut_rows: DevicePointer<CutRow>,
    carries: DevicePointer<T>,
    lanes: u32,
}

/// A function that multiplies one tile in each block, and how to launch it.
pub(super) struct TileKernel {
    pub(super) function: Function,
    pub(super) threads: usize,
    /// The threads across the columns.
    pub(super) lanes: usize,
    /// The blocks across the columns.
    pub(super) panels: usize,
}

pub(super) struct Tiles<T: DeviceScalar> {
    boundaries: DeviceBuffer<Boundary>,
    cut_rows: DeviceBuffer<CutRow>,
    carries: DeviceBuffer<T>,
    add_carries: Function,
    join_lanes: usize,
    join_threads: usize,
}

impl<T: DeviceScalar> Tiles<T> {
    /// Cuts the matrix into tiles of at most `capacity` rows plus entries, and of about `wanted` if that is less.
    pub(super) fn new(setup: Setup<'_, T>, capacity: usize, wanted: usize) -> Result<Self> {
        let Setup { matrix, problem, executor, .. } = setup;
        // Room for a boundary to move back over a row of twice the mean length, within reason.
        let slack = (2 * matrix.nnz().div_ceil(matrix.rows().max(1))).clamp(capacity / 32, capacity / 8);
        let steps = wanted.min(capacity - slack);
        let tiles = (matrix.rows() + matrix.nnz()).div_ceil(steps);
        let boundaries: DeviceBuffer<Boundary> = executor.allocate(tiles + 1)?;
        let job = Tiling {
            offsets: matrix.offsets().as_device_ptr(),
            boundaries: boundaries.as_device_ptr(),
            rows: matrix.rows() as u32,
            tiles: tiles as u32,
            steps: steps as u32,
            slack: (capacity - steps).min(capacity / 8) as u32,
        };
        // SAFETY: both functions take a `Tiling`, read valid offsets, and stay within `tiles + 1` boundaries.
        unsafe {
            executor.function(&IMAGE, "find_boundaries")?.launch(
                ((tiles + 1).div_ceil(WARP), 1),
                WARP,
                &job,
            )?;
            executor.function(&IMAGE, "find_longest_rows")?.launch((tiles, 1), WARP, &job)?;
        }

        let cut_rows = cut_rows(&executor.to_vec(&boundaries)?);
        let most_carries = cut_rows.iter().map(|cut| cut.tiles as usize).max().unwrap_or(0);
        let join_lanes = problem.k().next_power_of_two().min(WARP);
        Ok(Self {
            boundaries,
            carries: executor.allocate(if cut_rows.is_empty() { 0 } else { tiles * problem.k() })?,
            cut_rows: executor.upload(&cut_rows)?,
            add_carries: executor.function(&IMAGE, &format!("add_carries_{}", T::PRECISION))?,
            join_lanes,
            // About 16 carries for each thread of the longest row.
            join_threads: (most_carries * join_lanes / 16).next_power_of_two().clamp(WARP, 1024),
        })
    }

    /// Puts the product on the stream.
    ///
    /// # Safety
    /// `product` has the matrix and the k of these tiles, and operands that fit it. `kernel` takes a
    /// `TiledProduct<T>`, was compiled for these tiles' capacity, and suits the operands' alignment.
    pub(super) unsafe fn multiply(&mut self, kernel: &TileKernel, product: Product<T>) -> Result<()> {
        let (boundaries, carries) = (self.boundaries.as_device_ptr(), self.carries.as_device_ptr());
        let tiled = TiledProduct { product, boundaries, carries, lanes: kernel.lanes as u32 };
        let joining = Joining {
            product,
            cut_rows: self.cut_rows.as_device_ptr(),
            carries,
            lanes: self.join_lanes as u32,
        };
        // SAFETY: there is a block for each tile, then one for each cut row; only those touch the carries.
        unsafe {
            kernel.function.launch((self.boundaries.len() - 1, kernel.panels), kernel.threads, &tiled)?;
            self.add_carries.launch((self.cut_rows.len(), 1), self.join_threads, &joining)
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.boundaries.len() * size_of::<Boundary>()
            + self.cut_rows.len() * size_of::<CutRow>()
            + self.carries.len() * size_of::<T>()
    }
}

fn cut_rows(boundaries: &[Boundary]) -> Vec<CutRow> {
    let mut cut_rows: Vec<CutRow> = Vec::new();
    for (tile, end) in boundaries[1..].iter().enumerate().filter(|(_, end)| end.cuts != 0) {
        match cut_rows.last_mut() {
            Some(cut) if cut.row == end.row => cut.tiles += 1,
            _ => cut_rows.push(CutRow { row: end.row, first_tile: tile as u32, tiles: 1 }),
        }
    }
    cut_rows
}
