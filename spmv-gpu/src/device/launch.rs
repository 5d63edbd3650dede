//! The launching of kernel functions.

use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::PoisonError;

use cust::sys;
use spmv_core::{Error, Result, Scalar};

use super::module::Module;
use super::{Argument, Executor, Image, driver};

/// The threads in a warp.
pub(crate) const WARP: usize = 32;

/// A kernel function. Its executor keeps its module loaded.
pub(crate) struct Function {
    raw: sys::CUfunction,
    file: &'static str,
    name: Box<str>,
    shared_bytes: u32,
    overlaps: bool,
    executor: Executor,
}

// SAFETY: the driver lets any thread launch a function.
unsafe impl Send for Function {}
// SAFETY: as above, and the pointer itself is never changed.
unsafe impl Sync for Function {}

impl Executor {
    /// The function whose name is `stem` and then the precision.
    pub(crate) fn function_for<T: Scalar>(&self, image: &Image, stem: &str) -> Result<Function> {
        self.function(image, &format!("{stem}_{}", T::PRECISION))
    }

    /// Finds a function, and loads its module the first time.
    pub(crate) fn function(&self, image: &Image, name: &str) -> Result<Function> {
        let _current = self.enter()?;
        let mut modules = self.0.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let module = match modules.entry(image.name) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(slot) => slot.insert(Module::load(image, self.capability()?)?),
        };
        let raw: sys::CUfunction = module.function(name)?;
        Ok(Function {
            raw,
            file: image.name,
            name: name.into(),
            shared_bytes: 0,
            overlaps: false,
            executor: self.clone(),
        })
    }
}

impl Function {
    /// Lets its blocks start while the launch before them winds down. It must begin with `await_earlier_launch`, which
    /// only code for Hopper and later has; other code is launched as ever.
    pub(crate) fn overlapping(self) -> Result<Self> {
        let (_current, mut generation) = (self.executor.enter()?, 0);
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_PTX_VERSION;
        // SAFETY: the executor keeps the function loaded.
        unsafe { driver::cuFuncGetAttribute(&mut generation, attribute, self.raw) }
            .check("describe a kernel")?;
        Ok(Self { overlaps: generation >= 90, ..self })
    }

    /// Gives each block `bytes` of dynamic shared memory, which is at most [`Executor::most_shared_bytes`].
    pub(crate) fn with_shared_memory(self, bytes: usize) -> Result<Self> {
        let _current = self.executor.enter()?;
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // Other plans share the function, so its limit is always the same.
        let most: i32 = self.executor.most_shared_bytes()? as i32;
        // SAFETY: the executor keeps the function loaded.
        unsafe { driver::cuFuncSetAttribute(self.raw, limit, most) }.check("allow shared memory")?;
        Ok(Self { shared_bytes: bytes as u32, ..self })
    }

    /// Puts a launch of enough blocks of `threads` to give at least `total` threads on the stream.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub(crate) unsafe fn launch_for<A: Argument>(
        &self,
        total: usize,
        threads: usize,
        argument: &A,
    ) -> Result<()> {
        // SAFETY: the conditions are the same.
        unsafe { self.launch((total.div_ceil(threads), 1), threads, argument) }
    }

    /// Puts a launch of `blocks` (x, y) blocks on the stream. An empty grid launches nothing.
    ///
    /// # Safety
    /// The memory that the function reaches through its argument, with this grid, is valid until the launch has run.
    pub(crate) unsafe fn launch<A: Argument>(
        &self,
        blocks: (usize, usize),
        threads: usize,
        argument: &A,
    ) -> Result<()> {
        assert!(A::is_taken_by(self.file, &self.name), "no `mirror!` gives this argument to {}", self.name);
        if blocks.0 == 0 || blocks.1 == 0 {
            return Ok(());
        }
        let narrow = |count: usize| {
            u32::try_from(count).map_err(|_| Error::TooLarge(format!("a launch of {count} blocks")))
        };
        let (x, y, threads) = (narrow(blocks.0)?, narrow(blocks.1)?, narrow(threads)?);
        let mut arguments: [*mut c_void; 1] = [std::ptr::from_ref(argument).cast_mut().cast()];
        let launch: driver::Launch<'_> = driver::Launch {
            blocks: [x, y, 1],
            threads: [threads, 1, 1],
            shared_bytes: self.shared_bytes,
            stream: self.executor.current_stream(),
            attribute: &driver::MAY_OVERLAP,
            attributes: self.overlaps.into(),
        };
        let _current = self.executor.enter()?;
        // SAFETY: the argument has the parameter's layout, and the driver copies it during the call. The rest is the caller's promise.
        unsafe { driver::cuLaunchKernelEx(&launch, self.raw, arguments.as_mut_ptr(), null_mut()) }
            .check("launch a kernel")
    }
}
