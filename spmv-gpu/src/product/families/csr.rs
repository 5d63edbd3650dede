//! SpMV with a thread, or a few lanes of a warp, for each row: of all rows, or of those that have entries.

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use crate::device::{
    DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror, pointer_or_null,
};
use crate::format::{Dcsr, RowOffsets};
use crate::product::shared::{EmptyRows, Product, WARPS, block_threads};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("csr");
const LANES: Parameter = Parameter::choice("lanes", &[2, 4, 8, 16, 32]);

pub(crate) fn scalar<const COMPRESSED: bool>(name: &'static str) -> Kernel {
    entry::<COMPRESSED, false>(name)
}

pub(crate) fn vector<const COMPRESSED: bool>(name: &'static str) -> Kernel {
    entry::<COMPRESSED, true>(name)
}

fn entry<const COMPRESSED: bool, const VECTOR: bool>(name: &'static str) -> Kernel {
    let summary: &str = match (COMPRESSED, VECTOR) {
        (false, false) => "a thread for each row",
        (false, true) => "2 to 32 lanes for each row, joined by shuffles",
        (true, false) => "a thread for each row that has entries",
        (true, true) => "2 to 32 lanes for each row that has entries",
    };
    let info = KernelInfo::new(name, summary).with_family(if COMPRESSED { "gpu-dcsr" } else { "gpu-csr" });
    Kernel::new(
        info.with_parameter(if VECTOR { LANES } else { WARPS }),
        |setup| prepare(setup, COMPRESSED, VECTOR),
        |setup| prepare(setup, COMPRESSED, VECTOR),
    )
}

fn prepare<T: Scalar>(
    setup: Setup<'_, T>,
    is_compressed: bool,
    is_vector: bool,
) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    let dcsr: Option<Dcsr> =
        is_compressed.then(|| Dcsr::new(RowOffsets(&setup.matrix.host_offsets()?))).transpose()?;
    // As in CUSP: the smallest power of two that covers the mean row.
    let rows: usize = dcsr.as_ref().map_or(setup.matrix.rows(), |dcsr| dcsr.rows.len());
    let covering: usize = setup.matrix.nnz().div_ceil(rows.max(1)).next_power_of_two().clamp(2, WARP);
    let lanes: usize = if is_vector { setup.info.setting(&LANES).unwrap_or(covering) } else { 1 };
    Ok(Box::new(LanesPerRow::new(setup, dcsr, lanes, u32::MAX)?))
}

/// `RowProduct` of `csr.cu`.
#[repr(C)]
struct RowProduct<T: Scalar> {
    product: Product<T>,
    numbers: DevicePointer<u32>,
    longest: u32,
}

mirror!(RowProduct<T> { product, numbers, longest } for "csr": "csr_");

/// The rows that have entries.
struct Listed {
    numbers: DeviceBuffer<u32>,
    offsets: DeviceBuffer<u32>,
}

pub(super) struct LanesPerRow {
    function: Function,
    lanes: usize,
    threads: usize,
    longest: u32,
    listed: Option<Listed>,
    empty_rows: EmptyRows,
}

impl LanesPerRow {
    /// Rows with more than `longest` entries count as empty.
    pub(super) fn new<T: Scalar>(
        setup: Setup<'_, T>,
        dcsr: Option<Dcsr>,
        lanes: usize,
        longest: u32,
    ) -> Result<Self> {
        let executor = setup.executor;
        let upload = |dcsr: &Dcsr| -> Result<Listed> {
            Ok(Listed { numbers: executor.store(&dcsr.rows)?, offsets: executor.store(&dcsr.offsets)? })
        };
        Ok(Self {
            function: executor.function(&IMAGE, &format!("csr_{}_{lanes}", T::PRECISION))?,
            lanes,
            threads: block_threads(setup.info),
            longest,
            listed: dcsr.as_ref().map(upload).transpose()?,
            empty_rows: EmptyRows::new(
                setup,
                dcsr.is_some_and(|dcsr| dcsr.rows.len() < setup.matrix.rows()),
            )?,
        })
    }
}

impl<T: Scalar> Algorithm<T> for LanesPerRow {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let whole: Product<T> = self.empty_rows.settle(Product::new(&call, call.x))?;
        let job = RowProduct {
            product: self.listed.as_ref().map_or(whole, |listed| whole.with_offsets(&listed.offsets)),
            numbers: pointer_or_null(self.listed.as_ref().map(|listed| &listed.numbers)),
            longest: self.longest,
        };
        // SAFETY: the function takes a `RowProduct` of this precision, whose operands the plan checked, and
        // any listed rows are this matrix's.
        unsafe { self.function.launch_for(job.product.rows() * self.lanes, self.threads, &job) }
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        self.listed.as_ref().map_or(0, |listed| bytes_of(&listed.numbers) + bytes_of(&listed.offsets))
    }
}
