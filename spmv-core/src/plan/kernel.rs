//! A registry entry.

use std::fmt;

use super::{Choose, Plan};
use crate::backend::SetupOn;
use crate::scalar::of_precision;
use crate::{Backend, Error, KernelInfo, Operation, Result, Scalar};

/// Prepares a kernel, or says with [`Unsupported`](crate::Unsupported) why it does not apply. One that answers
/// [`Transpose`](crate::Unsupported::Transpose) is prepared on a transposed copy instead.
pub type Prepare<B, T, P> = for<'a> fn(SetupOn<'a, B, T, P>) -> Result<Box<<B as Backend>::Algorithm<T, P>>>;

/// A way to compute the operation `P` on the backend `B`, in any precision.
#[derive(Clone)]
pub struct Kernel<B: Backend, P: Operation> {
    info: KernelInfo,
    methods: (Method<B, f32, P>, Method<B, f64, P>),
    pub(super) is_only_on_copy: bool,
}

#[derive(Clone)]
pub(super) enum Method<B: Backend, T: Scalar, P: Operation> {
    Prepare(Prepare<B, T, P>),
    Choose(Choose<B, T, P>),
}

impl<B: Backend, P: Operation> Kernel<B, P> {
    /// Makes an entry. One from another crate works wherever ours do.
    pub fn new(info: KernelInfo, single: Prepare<B, f32, P>, double: Prepare<B, f64, P>) -> Self {
        Self { info, methods: (Method::Prepare(single), Method::Prepare(double)), is_only_on_copy: false }
    }

    /// Makes an entry that picks one of other kernels.
    #[doc(hidden)]
    pub fn chooser(info: KernelInfo, single: Choose<B, f32, P>, double: Choose<B, f64, P>) -> Self {
        Self { info, methods: (Method::Choose(single), Method::Choose(double)), is_only_on_copy: false }
    }

    /// Makes this an entry that takes only transposed problems, and always stores the transpose.
    #[doc(hidden)]
    pub fn only_on_transposed_copy(self) -> Self {
        Self { is_only_on_copy: true, ..self }
    }

    /// The kernel's id and properties.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Prepares to compute with `matrix`, which the plan borrows or shares.
    pub fn prepare<'a, T: Scalar>(
        &self,
        matrix: impl TryInto<B::CsrHandle<'a, T>, Error: Into<Error>>,
        problem: &P,
        executor: &B,
    ) -> Result<Plan<'a, B, T, P>> {
        Plan::new(self, matrix.try_into().map_err(Into::into)?, problem, executor)
    }

    pub(super) fn method<T: Scalar>(&self) -> &Method<B, T, P> {
        of_precision(&self.methods)
    }
}

impl<B: Backend, P: Operation> AsMut<KernelInfo> for Kernel<B, P> {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}

impl<B: Backend, P: Operation> fmt::Debug for Kernel<B, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Kernel").field("info", &self.info).finish_non_exhaustive()
    }
}
