//! Packed SpMV with the most used elements of x in shared memory, where gathering them costs next to nothing.

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use super::format::Format;
use super::hot_columns::HotColumns;
use super::{DEPTH, IMAGE, Job, default_depth};
use crate::device::{DeviceBuffer, DevicePointer, Function, WARP, mirror};
use crate::product::shared::Product;
use crate::product::{Algorithm, Call, Kernel, Setup};

/// The block that the function is compiled for. A multiprocessor runs one.
const THREADS: usize = 1024;
/// The shared memory for x. What is left of the multiprocessor's serves as its cache.
const KILOBYTES: Parameter = Parameter::choice("kilobytes", &[16, 64, 128, 160, 192]);
const DEFAULT_KILOBYTES: usize = 160;
/// Deeper slices would leave a block waiting for its last warp.
const MOST_DEFAULT_DEPTH: usize = 32;
/// The next most used elements are copied too, so that they fill whole lines of the shared cache: up to this share
/// of x, and this share of that cache.
const WARM_SHARES: (usize, usize) = (4, 6);

pub(crate) fn hot(name: &'static str) -> Kernel {
    let info: KernelInfo = KernelInfo::new(name, "packed, with the most used elements of x in shared memory");
    Kernel::new(info.with_parameter(KILOBYTES).with_parameter(DEPTH), prepare, prepare)
}

/// `HotProduct` of `packed_spmv.cu`.
#[repr(C)]
struct HotJob<T: Scalar> {
    job: Job<T>,
    copy: DevicePointer<T>,
    copied: u32,
    shared: u32,
}

mirror!(HotJob<T> { job, copy, copied, shared } for "packed_spmv": "hot_");

struct Hot<T: Scalar> {
    format: Format<T>,
    columns: HotColumns<T>,
    shared: usize,
    function: Function,
    blocks: usize,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    problem.require_spmv()?;
    let room: usize =
        executor.most_shared_bytes()?.min(info.setting(&KILOBYTES).unwrap_or(DEFAULT_KILOBYTES) << 10)
            / size_of::<T>();
    let warm: usize =
        (matrix.cols() / WARM_SHARES.0).min(executor.cache_bytes()? / size_of::<T>() / WARM_SHARES.1);
    let (columns, new_columns): (HotColumns<T>, DeviceBuffer<u32>) = HotColumns::new(setup, room.max(warm))?;
    let depth: usize =
        info.setting(&DEPTH).unwrap_or(default_depth(setup, matrix.nnz())?.min(MOST_DEFAULT_DEPTH));
    let format: Format<T> = Format::new(setup, 0..matrix.cols(), depth, Some(&new_columns))?;
    let shared: usize = room.min(columns.len());
    Ok(Box::new(Hot {
        function: executor
            .function(&IMAGE, &format!("hot_{}", T::PRECISION))?
            .with_shared_memory(shared * size_of::<T>())?,
        blocks: executor.multiprocessors()?.min((format.slices() * WARP).div_ceil(THREADS)),
        format,
        columns,
        shared,
    }))
}

impl<T: Scalar> Algorithm<T> for Hot<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product: Product<T> = Product::new(&call, call.x);
        let (job, copied): (Job<T>, u32) =
            (Job { product, packed: self.format.arrays() }, self.columns.len() as u32);
        // SAFETY: the plan checked the operands of the matrix that all this was made from, and the function has
        // shared memory for `shared` elements.
        unsafe {
            let copy: DevicePointer<T> = self.columns.copy_from(call.x)?;
            self.function.launch(
                (self.blocks, 1),
                THREADS,
                &HotJob { job, copy, copied, shared: self.shared as u32 },
            )?;
            self.format.carries.add_to(product)
        }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.format.refresh(setup.matrix).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.format.bytes() + self.columns.bytes()
    }
}
