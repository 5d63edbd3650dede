//! SpMV on triplets: the CSR's own columns and values, and the row of each.

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::format::{EntryTiles, RowOffsets};
use crate::product::shared::{Carries, EmptyRows, Product};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("coo");
/// The entries for each thread.
const VALUES: Parameter = Parameter::choice("values", &[2, 4, 8]);
const DEFAULT_VALUES: usize = 4;
const THREADS: usize = 128;

pub(crate) fn coo(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "triplets sorted by row, summed by a segmented scan");
    Kernel::new(info.with_parameter(VALUES), prepare, prepare)
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    Ok(Box::new(Coo::new(setup, RowOffsets(&setup.matrix.host_offsets()?))?))
}

/// `Triplets` of `coo.cu`.
#[repr(C)]
struct Triplets<T: Scalar> {
    product: Product<T>,
    rows: DevicePointer<u32>,
    carries: DevicePointer<T>,
    entries: u32,
}

mirror!(Triplets<T> { product, rows, carries, entries } for "coo": "coo_");

pub(super) struct Coo<T: Scalar> {
    rows: DeviceBuffer<u32>,
    tiles: usize,
    function: Function,
    carries: Carries<T>,
    empty_rows: EmptyRows,
}

impl<T: Scalar> Coo<T> {
    /// Prepares for calls whose matrix has these `offsets`.
    pub(super) fn new(setup: Setup<'_, T>, offsets: RowOffsets<'_>) -> Result<Self> {
        let values: usize = setup.info.setting(&VALUES).unwrap_or(DEFAULT_VALUES);
        let tiles: usize = offsets.nnz().div_ceil(WARP * values);
        Ok(Self {
            rows: setup.executor.store(&offsets.coo_rows()?)?,
            tiles,
            function: setup.executor.function(&IMAGE, &format!("coo_{}_{values}", T::PRECISION))?,
            carries: Carries::new(setup, tiles, &EntryTiles::new(offsets, WARP * values)?.cuts)?,
            empty_rows: EmptyRows::new(setup, (0..offsets.rows()).any(|row| offsets.length(row) == 0))?,
        })
    }
}

impl<T: Scalar> Algorithm<T> for Coo<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let whole: Product<T> =
            Product::new(&call, call.x).with_entries(call.matrix.columns(), call.matrix.values());
        let product: Product<T> = self.empty_rows.settle(whole)?;
        let job = Triplets {
            product,
            rows: self.rows.pointer(),
            carries: self.carries.sums(),
            entries: self.rows.len() as u32,
        };
        // SAFETY: the rows and cuts are those of the call's matrix, whose operands the plan checked.
        unsafe {
            self.function.launch_for(self.tiles * WARP, THREADS, &job)?;
            self.carries.add_to(product)
        }
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        bytes_of(&self.rows) + self.carries.bytes()
    }
}
