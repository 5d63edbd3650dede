//! ELL-WARP (Wong, Kuhl and Darve, 2015): sorted rows, padded for each warp. Their K1 has one lane for a row,
//! and their K2 splits long rows among lanes.

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar, Unsupported, VectorOrder};

use crate::device::{DevicePointer, Function, Image, WARP, image, mirror};
use crate::format::{RowOffsets, ell_warp};
use crate::product::shared::{DeviceSliced, Product, Slices, WARPS, block_threads};
use crate::product::{Algorithm, Call, Kernel, Permutation, Setup};

const IMAGE: Image = image!("ell_warp");
const THRESHOLD: Parameter = Parameter::row_length("threshold");
/// The warps for each multiprocessor that the default threshold aims at, and its bounds.
const WARPS_PER_MULTIPROCESSOR: usize = 64;
const DEFAULT_THRESHOLDS: (usize, usize) = (5, 128);

pub(crate) fn plain<const SPLIT: bool>(name: &'static str) -> Kernel {
    let summary: &str = if SPLIT {
        "ELL-WARP, with long rows split among lanes"
    } else {
        "rows sorted, and padded for each warp"
    };
    entry::<SPLIT>(KernelInfo::new(name, summary))
}

pub(crate) fn x_permuted<const SPLIT: bool>(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "the same, with x in the rows' sorted order");
    entry::<SPLIT>(info.with_order(VectorOrder::XPermuted))
}

pub(crate) fn permuted<const SPLIT: bool>(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "the same, with x and y in the rows' sorted order");
    entry::<SPLIT>(info.with_order(VectorOrder::Permuted))
}

fn entry<const SPLIT: bool>(info: KernelInfo) -> Kernel {
    let info: KernelInfo = if SPLIT { info.with_parameter(THRESHOLD) } else { info };
    Kernel::new(
        info.with_family("gpu-ell-warp").with_parameter(WARPS),
        |setup| prepare(setup, SPLIT),
        |setup| prepare(setup, SPLIT),
    )
}

/// `EllWarp` of `ell_warp.cu`.
#[repr(C)]
struct Job<T: Scalar> {
    product: Product<T>,
    slices: Slices,
}

mirror!(Job<T> { product, slices } for "ell_warp": "ell_warp_");

struct EllWarp<T: Scalar> {
    sliced: DeviceSliced<T>,
    order: VectorOrder,
    function: Function,
    threads: usize,
    padding: usize,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>, is_split: bool) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    problem.require_spmv()?;
    if info.order() != VectorOrder::Plain && matrix.rows() != matrix.cols() {
        return Err(Unsupported::NotSquare.into());
    }
    // Deep enough to repay the reduction, and shallow enough that a small matrix fills the device.
    let lanes: usize = executor.multiprocessors()? * WARPS_PER_MULTIPROCESSOR * WARP;
    let filling: usize = (matrix.nnz() / lanes).clamp(DEFAULT_THRESHOLDS.0, DEFAULT_THRESHOLDS.1);
    let threshold: usize = if is_split { info.setting(&THRESHOLD).unwrap_or(filling) } else { usize::MAX };
    let layout = ell_warp(RowOffsets(&matrix.host_offsets()?), threshold)?;
    Ok(Box::new(EllWarp {
        sliced: DeviceSliced::new(setup, &layout)?,
        order: info.order(),
        function: executor.function_for::<T>(&IMAGE, "ell_warp")?,
        threads: block_threads(info),
        padding: layout.slots() - matrix.nnz(),
    }))
}

impl<T: Scalar> Algorithm<T> for EllWarp<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product: Product<T> =
            Product::new(&call, call.x).with_entries(&self.sliced.slots.columns, &self.sliced.slots.values);
        let mut slices: Slices = self.sliced.slices();
        if self.order == VectorOrder::Permuted {
            slices.order = DevicePointer::null();
        }
        // SAFETY: the slots hold columns, and the order rows, of the matrix whose operands the plan checked.
        unsafe {
            self.function.launch_for(slices.count as usize * WARP, self.threads, &Job { product, slices })
        }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.sliced.refresh(setup.matrix)
    }

    fn bytes(&self) -> usize {
        self.sliced.bytes()
    }

    fn padding(&self) -> usize {
        self.padding
    }

    fn permutation(&self) -> Option<&Permutation<T>> {
        self.sliced.order.as_ref().filter(|_| self.order != VectorOrder::Plain)
    }
}
