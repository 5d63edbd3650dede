//! SpMV as a segmented reduction, with flags in place of row offsets.

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use crate::device::{
    DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror, pointer_or_null,
};
use crate::format::{RowOffsets, Segmented};
use crate::product::shared::{Carries, Copying, EmptyRows, Product, Slots};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("segmented");
/// The entries for each thread.
const VALUES: Parameter = Parameter::choice("values", &[4, 6, 8, 10, 12, 16]);
const DEFAULT_VALUES: usize = 8;
/// The block that the kernels are compiled for.
const THREADS: usize = 128;

pub(crate) fn segmented(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "equal entry counts for each lane, with flags for the rows' ends");
    Kernel::new(info.with_parameter(VALUES), prepare, prepare)
}

/// `Segments` of `segmented.cu`.
#[repr(C)]
struct Segments<T: Scalar> {
    product: Product<T>,
    row_ends: DevicePointer<u16>,
    first_rows: DevicePointer<u32>,
    filled_rows: DevicePointer<u32>,
    carries: DevicePointer<T>,
    tiles: u32,
}

mirror!(Segments<T> { product, row_ends, first_rows, filled_rows, carries, tiles } for "segmented": "segmented_");

/// `Filling` of `segmented.cu`.
#[repr(C)]
struct Filling<T: Scalar> {
    copying: Copying<T>,
    entries: u32,
    values: u32,
}

mirror!(Filling<T> { copying, entries, values } for "segmented": "fill_");

struct DeviceSegmented<T: Scalar> {
    slots: Slots<T>,
    entries: usize,
    values: usize,
    row_ends: DeviceBuffer<u16>,
    first_rows: DeviceBuffer<u32>,
    filled_rows: Option<DeviceBuffer<u32>>,
    empty_rows: EmptyRows,
    carries: Carries<T>,
    multiply: Function,
    fill: Function,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    problem.require_spmv()?;
    let values: usize = info.setting(&VALUES).unwrap_or(DEFAULT_VALUES);
    let layout = Segmented::new(RowOffsets(&matrix.host_offsets()?), values)?;
    let has_empty_rows: bool = layout.filled_rows.len() < matrix.rows();
    let segmented = DeviceSegmented {
        slots: Slots::new(setup, layout.row_ends.len() * values)?,
        entries: matrix.nnz(),
        values,
        row_ends: executor.store(&layout.row_ends)?,
        first_rows: executor.store(&layout.first_rows)?,
        filled_rows: has_empty_rows.then(|| executor.store(&layout.filled_rows)).transpose()?,
        empty_rows: EmptyRows::new(setup, has_empty_rows)?,
        carries: Carries::new(setup, layout.row_ends.len() / WARP, &layout.cuts)?,
        multiply: executor.function(&IMAGE, &format!("segmented_{}_{values}", T::PRECISION))?,
        fill: executor.function_for::<T>(&IMAGE, "fill")?,
    };
    segmented.copy(segmented.slots.entries_from(matrix, None))?;
    Ok(Box::new(segmented))
}

impl<T: Scalar> DeviceSegmented<T> {
    fn copy(&self, copying: Copying<T>) -> Result<()> {
        let job = Filling { copying, entries: self.entries as u32, values: self.values as u32 };
        // SAFETY: the matrix has that many entries, and the slots are the whole tiles that cover them.
        unsafe { self.fill.launch_for(self.slots.values.len(), THREADS, &job) }
    }
}

impl<T: Scalar> Algorithm<T> for DeviceSegmented<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let whole: Product<T> =
            Product::new(&call, call.x).with_entries(&self.slots.columns, &self.slots.values);
        let job = Segments {
            product: self.empty_rows.settle(whole)?,
            row_ends: self.row_ends.pointer(),
            first_rows: self.first_rows.pointer(),
            filled_rows: pointer_or_null(self.filled_rows.as_ref()),
            carries: self.carries.sums(),
            tiles: (self.row_ends.len() / WARP) as u32,
        };
        // SAFETY: the layout is that of the matrix whose operands the plan checked, in tiles of the size that
        // the function was compiled for.
        unsafe {
            self.multiply.launch_for(self.row_ends.len(), THREADS, &job)?;
            self.carries.add_to(job.product)
        }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.copy(self.slots.values_from(setup.matrix)).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let rows: usize = bytes_of(&self.first_rows) + self.filled_rows.as_ref().map_or(0, bytes_of);
        self.slots.bytes() + bytes_of(&self.row_ends) + rows + self.carries.bytes()
    }

    fn padding(&self) -> usize {
        self.slots.values.len() - self.entries
    }
}
