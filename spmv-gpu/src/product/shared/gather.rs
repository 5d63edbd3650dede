//! An index on the device, and moving a vector's elements by it.

use std::marker::PhantomData;

use spmv_core::{Result, Scalar};

use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, Function, Image, bytes_of, image, mirror};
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
        let function = |name: &str| executor.function_for::<T>(&IMAGE, name);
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

/// Room for some elements of x, which each call copies side by side.
pub(crate) struct GatheredX<T> {
    copy: DeviceBuffer<T>,
    function: Function,
}

impl<T: Scalar> GatheredX<T> {
    pub(crate) fn new(executor: &Executor, len: usize) -> Result<Self> {
        let function: Function = executor.function_for::<T>(&IMAGE, "gather")?.overlapping()?;
        Ok(Self { copy: executor.allocate(len)?, function })
    }

    /// Puts the copying on the stream.
    ///
    /// # Safety
    /// `index` is as long as the room, and `x` has every element that it names.
    pub(crate) unsafe fn of(
        &mut self,
        x: DeviceView<'_, T>,
        index: &DeviceSlice<u32>,
    ) -> Result<DeviceView<'_, T>> {
        // SAFETY: the caller's conditions.
        unsafe { launch(&self.function, index, x, (&mut self.copy).into()) }.map(|()| (&self.copy).into())
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.copy)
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
    let function: Function = executor.function_for::<T>(&IMAGE, "gather")?;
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
