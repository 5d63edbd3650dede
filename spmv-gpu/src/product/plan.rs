//! A kernel bound to a matrix and a stream.

use std::fmt;

use cust::memory::DeviceSlice;
use spmv_core::product::{Problem, Refresh};
use spmv_core::{KernelInfo, Operation, Result};

use super::{Algorithm, Call, Kernel, Permutation, Setup};
use crate::{DeviceCsr, DeviceScalar, DeviceView, DeviceViewMut, Executor};

/// A product that is ready to run, made by [`Kernel::prepare`]. Dropping it waits for the stream.
pub struct Plan<'a, T: DeviceScalar> {
    /// `None` only while the plan is dropped.
    algorithm: Option<Box<dyn Algorithm<T>>>,
    matrix: DeviceCsr<'a, T>,
    owns_values: bool,
    kernel: Kernel,
    problem: Problem,
    executor: Executor,
}

// A promise to callers, which a new field could silently break.
const _: fn(Plan<'static, f64>) -> Box<dyn Send> = |plan| Box::new(plan);

impl<'a, T: DeviceScalar> Plan<'a, T> {
    pub(super) fn new(
        kernel: &Kernel,
        matrix: &DeviceCsr<'a, T>,
        problem: &Problem,
        executor: &Executor,
    ) -> Result<Self> {
        Ok(Self {
            algorithm: Some(kernel.algorithm(matrix, problem, executor)?),
            matrix: matrix.clone(),
            owns_values: false,
            kernel: kernel.clone(),
            problem: *problem,
            executor: executor.clone(),
        })
    }

    /// Puts `Y = alpha op(A) X + beta Y` on the executor's stream, and returns without waiting. An operand
    /// is a device buffer or slice (one column) or a view; keep it until the stream has run the product.
    pub fn apply<'x, 'y>(
        &mut self,
        alpha: T,
        x: impl Into<DeviceView<'x, T>>,
        beta: T,
        y: impl Into<DeviceViewMut<'y, T>>,
    ) -> Result<()> {
        let (x, y) = (x.into(), y.into());
        self.problem.check_operands(self.matrix.rows(), self.matrix.cols(), x.shape(), y.shape())?;
        let _current = self.executor.enter()?;
        let call = Call { matrix: &self.matrix, executor: &self.executor, alpha, x, beta, y };
        self.algorithm.as_mut().expect("the plan is not being dropped").apply(call)
    }

    /// Takes a copy of new values for the same pattern, in storage order, and waits for the stream. The
    /// built-in kernels do not analyse the matrix again. On a wrong length the plan is unchanged.
    pub fn set_values(&mut self, values: &DeviceSlice<T>) -> Result<()> {
        let executor: Executor = self.executor.clone();
        let _current = executor.enter()?;
        let offered: DeviceCsr<'_, T> = self.matrix.with_values(values)?;
        let setup =
            Setup { matrix: &offered, problem: &self.problem, info: self.kernel.info(), executor: &executor };
        match self.algorithm.as_mut().expect("the plan is not being dropped").refresh(setup)? {
            Refresh::Copied => {}
            Refresh::ReadsMatrix if self.owns_values => {
                executor.copy_on_device(values, self.matrix.values())?
            }
            Refresh::ReadsMatrix => {
                self.matrix = self.matrix.with_copy_of(&executor, values)?;
                self.owns_values = true;
            }
            _ => {
                *self = Self::new(
                    &self.kernel,
                    &self.matrix.with_copy_of(&executor, values)?,
                    &self.problem,
                    &executor,
                )?;
                self.owns_values = true;
            }
        }
        executor.synchronize()
    }

    /// The order in which the plan takes its vectors, if its [`KernelInfo::order`] is not the plain one.
    pub fn permutation(&self) -> Option<&Permutation<T>> {
        self.algorithm.as_ref()?.permutation()
    }

    /// The kernel that does the work. For `gpu-auto` it is the one that was chosen, so its id pins the choice.
    pub fn info(&self) -> &KernelInfo {
        self.algorithm.as_ref().and_then(|algorithm| algorithm.choice()).unwrap_or(self.kernel.info())
    }

    /// The device memory that the plan holds beyond the caller's matrix.
    pub fn bytes(&self) -> usize {
        let values = if self.owns_values { self.matrix.nnz() * size_of::<T>() } else { 0 };
        values + self.algorithm.as_ref().map_or(0, |algorithm| algorithm.bytes())
    }

    /// The slots of the plan's format that hold no entry.
    pub fn padding(&self) -> usize {
        self.algorithm.as_ref().map_or(0, |algorithm| algorithm.padding())
    }
}

impl<T: DeviceScalar> Drop for Plan<'_, T> {
    fn drop(&mut self) {
        // Queued products still use the plan's memory. A failure among them stays on the stream for its
        // next user to find.
        let _current = self.executor.enter();
        let _ = self.executor.synchronize();
        self.algorithm = None;
    }
}

impl<T: DeviceScalar> fmt::Debug for Plan<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = formatter.debug_struct("Plan");
        plan.field("kernel", &self.kernel.info().id()).field("problem", &self.problem).finish_non_exhaustive()
    }
}
