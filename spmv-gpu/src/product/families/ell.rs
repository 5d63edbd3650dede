//! ELL, and HYB, which leaves the tails of long rows to COO (Bell and Garland, SC09).

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use super::coo::Coo;
use crate::DeviceCsrView;
use crate::device::{Function, Image, image, mirror};
use crate::format::{self, Rearranged, RowOffsets, hybrid_tail, hybrid_width};
use crate::product::shared::{DeviceRearranged, DeviceSliced, Product, WARPS, block_threads};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("ell");
const WIDTH: Parameter = Parameter::row_length("width");

pub(crate) fn ell(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "all rows padded to the longest, and a thread for each");
    Kernel::new(
        info.with_parameter(WARPS),
        |setup| prepare(setup, |_| usize::MAX),
        |setup| prepare(setup, |_| usize::MAX),
    )
}

pub(crate) fn hyb(name: &'static str) -> Kernel {
    let info =
        KernelInfo::new(name, "the start of each row in ELL, and the rest in COO").with_family("gpu-ell");
    Kernel::new(
        info.with_parameter(WIDTH),
        |setup| prepare(setup, hybrid_width),
        |setup| prepare(setup, hybrid_width),
    )
}

/// `Ell` of `ell.cu`.
#[repr(C)]
struct Ell<T: Scalar> {
    product: Product<T>,
    height: u32,
    width: u32,
}

mirror!(Ell<T> { product, height, width } for "ell": "ell_");

struct Hybrid<T: Scalar> {
    head: DeviceSliced<T>,
    width: usize,
    function: Function,
    threads: usize,
    /// The entries past the width, if a row has any.
    tail: Option<(Coo<T>, DeviceRearranged<T>)>,
    padding: usize,
}

fn prepare<T: Scalar>(
    setup: Setup<'_, T>,
    default_width: fn(RowOffsets<'_>) -> usize,
) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    let offsets: Vec<u32> = setup.matrix.host_offsets()?;
    let offsets = RowOffsets(&offsets);
    let longest: usize = offsets.longest();
    let width: usize = setup.info.setting(&WIDTH).unwrap_or_else(|| default_width(offsets)).min(longest);
    let layout = format::ell(offsets, width)?;
    let tail = || -> Result<(Coo<T>, DeviceRearranged<T>)> {
        let tail: Rearranged = setup.matrix.with_host_pattern(|pattern| hybrid_tail(pattern, width))?;
        Ok((
            Coo::new(setup, RowOffsets(&tail.offsets))?,
            DeviceRearranged::new(setup.executor, setup.matrix, &tail)?,
        ))
    };
    let tail: Option<(Coo<T>, DeviceRearranged<T>)> = (width < longest).then(tail).transpose()?;
    Ok(Box::new(Hybrid {
        head: DeviceSliced::new(setup, &layout)?,
        width,
        function: setup.executor.function_for::<T>(&IMAGE, "ell")?,
        threads: block_threads(setup.info),
        padding: layout.slots() + tail.as_ref().map_or(0, |(_, entries)| entries.values.len())
            - offsets.nnz(),
        tail,
    }))
}

impl<T: Scalar> Algorithm<T> for Hybrid<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product: Product<T> =
            Product::new(&call, call.x).with_entries(&self.head.slots.columns, &self.head.slots.values);
        let job = Ell { product, height: self.head.slices().height, width: self.width as u32 };
        // SAFETY: each row has `width` slots, with columns of the matrix whose operands the plan checked.
        unsafe { self.function.launch_for(product.rows(), self.threads, &job) }?;
        let Some((coo, entries)) = &mut self.tail else { return Ok(()) };
        // SAFETY: the tail is entries of the call's matrix.
        let tail: DeviceCsrView<'_, T> = unsafe { entries.as_csr(call.executor, call.matrix.cols()) };
        coo.apply(Call { matrix: tail, beta: T::ONE, ..call })
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.tail.as_mut().map(|(_, entries)| entries.refresh(setup.matrix)).transpose()?;
        self.head.refresh(setup.matrix)
    }

    fn bytes(&self) -> usize {
        self.head.bytes() + self.tail.as_ref().map_or(0, |(coo, entries)| coo.bytes() + entries.bytes())
    }

    fn padding(&self) -> usize {
        self.padding
    }
}
