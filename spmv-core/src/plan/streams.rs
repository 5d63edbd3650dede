//! What only the plans of a GPU have.

use std::ffi::c_void;

use super::{Plan, Turn};
use crate::backend::Accelerator;
use crate::{Error, Operation, Result, Scalar};

impl<B: Accelerator, T: Scalar, P: Operation> Plan<'_, B, T, P> {
    /// [`apply`](Self::apply) on another library's `CUstream` or `cudaStream_t`. The call comes after the work that is
    /// on that stream, and after the plan's earlier calls on any stream. It does not wait on the host.
    ///
    /// # Safety
    /// The stream is live, and in the executor's context. Until the device has run the call, X, Y and a borrowed matrix
    /// stay allocated, and any other work that writes them, or reads Y, is ordered with this stream.
    ///
    /// While the stream is being captured in a CUDA graph, the plan orders nothing. It must then outlive the graph and
    /// keep its values, and no launch of the graph may overlap the plan's set-up or its other calls.
    pub unsafe fn apply_on<'x, 'y>(
        &self,
        stream: *mut c_void,
        alpha: T,
        x: impl TryInto<B::View<'x, T>, Error: Into<Error>>,
        beta: T,
        y: impl TryInto<B::ViewMut<'y, T>, Error: Into<Error>>,
    ) -> Result<()> {
        let (x, y) = (x.try_into().map_err(Into::into)?, y.try_into().map_err(Into::into)?);
        let matrix: B::Csr<'_, T> = self.matrix_for(&x, &y)?;
        self.executor.enter(|| {
            let Turn { queue, prepared } = &mut *self.parts.get().0.turn();
            let work = || prepared.apply(matrix, &self.executor, (alpha, x), (beta, y));
            // SAFETY: the caller vouches for the stream, and the context has been entered.
            unsafe { B::on_stream(queue, stream, work) }
        })
    }

    /// The order in which the plan takes its vectors, if its [`order`](crate::KernelInfo::order) is not the plain one.
    pub fn permutation(&self) -> Option<B::Permutation<T>> {
        B::permutation(&*self.parts.get().0.turn().prepared.algorithm)
    }
}
