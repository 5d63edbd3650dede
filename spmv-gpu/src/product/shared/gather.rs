//! An index on the device, and moving a vector's elements by it.

use std::marker::PhantomData;

use spmv_core::{Result, Scalar};

use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, Function, Image, image, mirror};
use crate::{DeviceView, DeviceViewMut, Executor};

const IMAGE: Image = image!("gather");
const THREADS: usize = 256;

/// `Moving` of `gather.cu`.
#[repr(C)]
struct Moving<T: Scalar> {
    index: DevicePointer<u32>,
    from: DevicePointer<T>,
    to: DevicePointer<T>,
    count: usize,
    from_step: usize,
    to_step: usize,
}

mirror!(Moving<T> { index, from, to, count, from_step, to_step } for "gather": "gather_", "gather": "spread_");

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    /// `to[i] = from[index[i]]`, or zero where the index is padding.
    Gather,
    /// `to[index[i]] = from[i]`.
    Spread,
}

pub(crate) struct Index<T> {
    pub(crate) index: DeviceBuffer<u32>,
    functions: [Function; 2],
    element: PhantomData<T>,
}

impl<T: Scalar> Index<T> {
    pub(crate) fn new(executor: &Executor, index: &[u32]) -> Result<Self> {
        let function = |name: &str| executor.function(&IMAGE, &format!("{name}_{}", T::PRECISION));
        Ok(Self {
            index: executor.store(index)?,
            functions: [function("gather")?, function("spread")?],
            element: PhantomData,
        })
    }

    /// Puts the move on the stream.
    ///
    /// # Safety
    /// Both vectors have every element that `direction` names.
    pub(crate) unsafe fn apply(
        &self,
        direction: Direction,
        from: DeviceView<'_, T>,
        to: DeviceViewMut<'_, T>,
    ) -> Result<()> {
        // SAFETY: the caller's condition.
        unsafe { launch(&self.functions[direction as usize], &self.index, from, to) }
    }
}

/// Puts `to[i] = from[index[i]]` on the stream.
///
/// # Safety
/// `to` is as long as `index`, whose numbers are below the length of `from`.
pub(crate) unsafe fn gather<T: Scalar>(
    executor: &Executor,
    from: &DeviceSlice<T>,
    index: &DeviceSlice<u32>,
    to: &mut DeviceSlice<T>,
) -> Result<()> {
    let function: Function = executor.function(&IMAGE, &format!("gather_{}", T::PRECISION))?;
    // SAFETY: the caller's condition.
    unsafe { launch(&function, index, from.into(), to.into()) }
}

/// # Safety
/// Both vectors have every element that the function names.
unsafe fn launch<T: Scalar>(
    function: &Function,
    index: &DeviceSlice<u32>,
    from: DeviceView<'_, T>,
    to: DeviceViewMut<'_, T>,
) -> Result<()> {
    let job = Moving {
        index: index.pointer(),
        from: from.pointer(),
        to: to.pointer(),
        count: index.len(),
        from_step: from.shape().row_step(),
        to_step: to.shape().row_step(),
    };
    // SAFETY: the caller's condition.
    unsafe { function.launch_for(job.count, THREADS, &job) }
}
