//! The adaptive SpMV of Lu, Niu and Liu (ICPP 2020): a rule picks a CSR or DCSR kernel for the short rows, and
//! many warps share each long one.

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use super::csr::LanesPerRow;
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::format::{Dcsr, LongRows, RowOffsets};
use crate::product::shared::{Carries, Product};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("long_row");
const THRESHOLD: Parameter = Parameter::choice("threshold", &[128, 512, 2048, 8192]);
const LANES: Parameter = Parameter::choice("lanes", &[1, 2, 4, 8, 16, 32]);
const DEFAULT_THRESHOLD: usize = 2048;
const THREADS: usize = 128;

pub(crate) fn long_row(name: &'static str) -> Kernel {
    let info =
        KernelInfo::new(name, "long rows shared among warps, and a rule that picks a kernel for the rest");
    Kernel::new(
        info.with_family("gpu-dcsr").with_parameter(THRESHOLD).with_parameter(LANES),
        prepare,
        prepare,
    )
}

/// `Pieces` of `long_row.cu`.
#[repr(C)]
struct Pieces<T: Scalar> {
    product: Product<T>,
    pieces: DevicePointer<[u32; 2]>,
    sums: DevicePointer<T>,
    count: u32,
}

mirror!(Pieces<T> { product, pieces, sums, count } for "long_row": "sum_pieces_");

struct LongRow<T: Scalar> {
    short_rows: LanesPerRow,
    pieces: DeviceBuffer<[u32; 2]>,
    sum_pieces: Function,
    carries: Carries<T>,
}

pub(crate) fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    let offsets: Vec<u32> = setup.matrix.host_offsets()?;
    let threshold: usize = setup.info.setting(&THRESHOLD).unwrap_or(DEFAULT_THRESHOLD);
    let long = LongRows::new(RowOffsets(&offsets), threshold);
    let dcsr: Option<Dcsr> = long.is_compressed.then(|| Dcsr::new(RowOffsets(&offsets))).transpose()?;
    // Each lane loads several entries at once, so a mean row needs fewer lanes than it has entries.
    let by_rule: usize = if long.is_vector { (long.mean / 2).next_power_of_two().min(WARP) } else { 1 };
    Ok(Box::new(LongRow {
        short_rows: LanesPerRow::new(
            setup,
            dcsr,
            setup.info.setting(&LANES).unwrap_or(by_rule),
            threshold as u32,
        )?,
        pieces: setup.executor.store(&long.pieces)?,
        sum_pieces: setup.executor.function_for::<T>(&IMAGE, "sum_pieces")?,
        carries: Carries::new(setup, long.pieces.len(), &long.rows)?,
    }))
}

impl<T: Scalar> Algorithm<T> for LongRow<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let (product, count): (Product<T>, usize) = (Product::new(&call, call.x), self.pieces.len());
        self.short_rows.apply(call)?;
        let job =
            Pieces { product, pieces: self.pieces.pointer(), sums: self.carries.sums(), count: count as u32 };
        // SAFETY: the pieces and long rows are this matrix's, each piece has a sum, and the plan checked x and y.
        unsafe {
            self.sum_pieces.launch_for(count * WARP, THREADS, &job)?;
            self.carries.add_to(product)
        }
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        Algorithm::<T>::bytes(&self.short_rows) + bytes_of(&self.pieces) + self.carries.bytes()
    }
}
