//! A registry entry, and what its author implements.

use std::any::Any;

use spmv_core::product::{Problem, Refresh};
use spmv_core::{Error, KernelInfo, Result, Unsupported};

use super::{Permutation, Plan, transposed};
use crate::{DeviceCsr, DeviceScalar, DeviceView, DeviceViewMut, Executor};

/// What a kernel prepares from. The executor's context is current, and the problem's k is valid.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Setup<'a, T: DeviceScalar> {
    /// The matrix.
    pub matrix: &'a DeviceCsr<'a, T>,
    /// The product wanted.
    pub problem: &'a Problem,
    /// The kernel's own entry, with the parameters that its id set.
    pub info: &'a KernelInfo,
    /// Where the calls will run.
    pub executor: &'a Executor,
}

/// One product. The executor's context is current, and the operands have been checked against the problem.
#[derive(Debug)]
#[non_exhaustive]
pub struct Call<'a, T: DeviceScalar> {
    /// The matrix of the [`Setup`]; but see [`Refresh::ReadsMatrix`].
    pub matrix: &'a DeviceCsr<'a, T>,
    /// The executor of the [`Setup`].
    pub executor: &'a Executor,
    /// The factor of the product.
    pub alpha: T,
    /// The operand X.
    pub x: DeviceView<'a, T>,
    /// The factor of Y.
    pub beta: T,
    /// The operand Y.
    pub y: DeviceViewMut<'a, T>,
}

/// A kernel prepared for one matrix. The [`Plan`] holds the matrix and checks the operands.
pub trait Algorithm<T: DeviceScalar>: Send {
    /// Puts `Y = alpha op(A) X + beta Y` on the executor's stream, without waiting for it.
    fn apply(&mut self, call: Call<'_, T>) -> Result<()>;

    /// Is offered the matrix of `setup`, whose new values last until the stream has run what this call puts
    /// on it.
    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        let _ = setup;
        Ok(Refresh::PrepareAgain)
    }

    /// The device memory that it holds.
    fn bytes(&self) -> usize;

    /// The slots of its format that hold no entry.
    fn padding(&self) -> usize {
        0
    }

    /// The order of its vectors, unless that is the caller's.
    #[doc(hidden)]
    fn permutation(&self) -> Option<&Permutation<T>> {
        None
    }

    /// The kernel that does the work, if this one only chose it.
    fn choice(&self) -> Option<&KernelInfo> {
        None
    }
}

/// Prepares a kernel, or says with [`Unsupported`] why it does not apply. One that answers
/// [`Unsupported::Transpose`] is prepared for the plain product on a transposed copy instead.
pub type Prepare<T> = fn(Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>>;

/// A way to multiply on the GPU, in either precision.
#[derive(Clone, Debug)]
pub struct Kernel {
    info: KernelInfo,
    single: Prepare<f32>,
    double: Prepare<f64>,
}

impl Kernel {
    /// Makes an entry. One from another crate works wherever ours do.
    pub fn new(info: KernelInfo, single: Prepare<f32>, double: Prepare<f64>) -> Self {
        Self { info, single, double }
    }

    /// The kernel's id and properties.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Prepares to multiply by `matrix`, whose arrays the plan shares. May wait for the stream.
    pub fn prepare<'a, T: DeviceScalar>(
        &self,
        matrix: &DeviceCsr<'a, T>,
        problem: &Problem,
        executor: &Executor,
    ) -> Result<Plan<'a, T>> {
        Plan::new(self, matrix, problem, executor)
    }

    pub(super) fn algorithm<T: DeviceScalar>(
        &self,
        matrix: &DeviceCsr<'_, T>,
        problem: &Problem,
        executor: &Executor,
    ) -> Result<Box<dyn Algorithm<T>>> {
        problem.operand_shapes(matrix.rows(), matrix.cols())?;
        if !executor.shares_context(matrix.executor()) {
            return Err(Error::InvalidArgument(
                "the matrix is in another CUDA context than the executor".into(),
            ));
        }
        let either: [&dyn Any; 2] = [&self.single, &self.double];
        let prepare: &Prepare<T> =
            either.into_iter().find_map(|prepare| prepare.downcast_ref()).expect("`Scalar` is sealed");
        let _current = executor.enter()?;
        let setup = Setup { matrix, problem, info: &self.info, executor };
        match prepare(setup) {
            Err(Error::Unsupported(Unsupported::Transpose)) => transposed::prepare(setup, *prepare),
            outcome => outcome,
        }
    }
}

impl AsMut<KernelInfo> for Kernel {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}
