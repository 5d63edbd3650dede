//! The transposed product without a copy of the matrix, at the price of atomics.

use spmv_core::product::Refresh;
use spmv_core::{Departure, KernelInfo, Result, Scalar, Unsupported};

use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::format::{EntryTiles, RowOffsets};
use crate::product::shared::{EmptyRows, Product, RowMajorX};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("scatter");
const THREADS: usize = 128;
const TILE_SIZE: usize = 256;

pub(crate) fn scatter(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "the transposed product, straight from CSR by atomics")
        .with_departure(Departure::VariesBits);
    Kernel::new(info, prepare, prepare)
}

/// `Scattering` of `scatter.cu`.
#[repr(C)]
struct Scattering<T: Scalar> {
    product: Product<T>,
    first_rows: DevicePointer<u32>,
    first_entry: u32,
    end_entry: u32,
    tile_size: u32,
    lanes: u32,
}

mirror!(Scattering<T> { product, first_rows, first_entry, end_entry, tile_size, lanes } for "scatter": "scatter_");

struct Scatter<T: Scalar> {
    first_rows: DeviceBuffer<u32>,
    function: Function,
    /// Any row of Y may go unvisited.
    all_rows: EmptyRows,
    x: RowMajorX<T>,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    if !setup.problem.is_transposed() {
        return Err(Unsupported::OnlyTranspose.into());
    }
    let tiles = EntryTiles::new(RowOffsets(&setup.matrix.host_offsets()?), TILE_SIZE)?;
    Ok(Box::new(Scatter {
        first_rows: setup.executor.store(&tiles.first_rows)?,
        function: setup.executor.function_for::<T>(&IMAGE, "scatter")?,
        all_rows: EmptyRows::new(setup, true)?,
        x: RowMajorX::new(setup)?,
    }))
}

impl<T: Scalar> Algorithm<T> for Scatter<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let job = Scattering {
            product: self.all_rows.settle(Product::new(&call, self.x.of(call.x)?))?,
            first_rows: self.first_rows.pointer(),
            first_entry: call.matrix.first_offset(),
            end_entry: call.matrix.first_offset() + call.matrix.nnz() as u32,
            tile_size: TILE_SIZE as u32,
            lanes: call.y.shape().cols().next_power_of_two().min(WARP) as u32,
        };
        // SAFETY: the tiles are this matrix's, and the plan checked that X has its rows and Y its columns.
        unsafe { self.function.launch((self.first_rows.len() - 1, 1), THREADS, &job) }
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        bytes_of(&self.first_rows) + self.x.bytes()
    }
}
