//! Packed SpMV with the most used elements of x in shared memory, where gathering them costs next to nothing.

use std::slice;

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar};

use super::dictionary::FewValues;
use super::format::{self, Format};
use super::hot_columns::hot_columns;
use super::slices::{DEPTH, IMAGE, Job, default_depth};
use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, Function, WARP, bytes_of, mirror};
use crate::product::shared::{GatheredX, Product};
use crate::product::{Algorithm, Call, Kernel, Setup};

/// The block that the function is compiled for. A multiprocessor runs one.
const THREADS: usize = 1024;
/// The shared memory for x. What is left of the multiprocessor's serves as its cache.
const KILOBYTES: Parameter = Parameter::choice("kilobytes", &[16, 64, 128, 160, 192]);
const DEFAULT_KILOBYTES: usize = 160;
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
    few: Option<FewValues<T>>,
    /// The most used first.
    columns: DeviceBuffer<u32>,
    x: GatheredX<T>,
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
    let [columns, new_columns]: [DeviceBuffer<u32>; 2] = hot_columns(setup, room.max(warm))?;
    let depth: usize = info.setting(&DEPTH).unwrap_or(default_depth(setup, matrix.nnz())?);
    let few: Option<FewValues<T>> = FewValues::find(setup)?;
    let format: Format<T> = Format::new(setup, 0..matrix.cols(), depth, Some(&new_columns), few.as_ref())?;
    let shared: usize = room.min(columns.len());
    Ok(Box::new(Hot {
        function: function(executor, few.as_ref(), shared)?,
        blocks: executor.multiprocessors()?.min((format.slices() * WARP).div_ceil(THREADS)),
        x: GatheredX::new(executor, columns.len())?,
        format,
        few,
        columns,
        shared,
    }))
}

fn function<T: Scalar>(executor: &Executor, few: Option<&FewValues<T>>, shared: usize) -> Result<Function> {
    let name: String = format!("hot_{}_{}", T::PRECISION, format::coding(few));
    executor.function(&IMAGE, &name)?.overlapping()?.with_shared_memory(shared * size_of::<T>())
}

impl<T: Scalar> Algorithm<T> for Hot<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let (product, packed) = (Product::new(&call, call.x), self.format.arrays(self.few.as_ref()));
        let job: Job<T> = Job { product, packed, order: DevicePointer::null() };
        // SAFETY: the plan checked the operands of the matrix that all this was made from, and the function has
        // shared memory for `shared` elements.
        unsafe {
            let copy: DevicePointer<T> = self.x.of(call.x, &self.columns)?.pointer();
            let hot: HotJob<T> =
                HotJob { job, copy, copied: self.columns.len() as u32, shared: self.shared as u32 };
            self.function.launch((self.blocks, 1), THREADS, &hot)
        }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        format::refresh(setup, slice::from_mut(&mut self.format), &mut self.few)?;
        self.function = function(setup.executor, self.few.as_ref(), self.shared)?;
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.format.bytes()
            + self.few.as_ref().map_or(0, FewValues::bytes)
            + bytes_of(&self.columns)
            + self.x.bytes()
    }
}
