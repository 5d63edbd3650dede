//! What the author of a CPU kernel implements.

use std::time::Duration;

use spmv_core::product::Problem;
use spmv_core::{CsrView, DenseView, DenseViewMut, KernelInfo, Refresh, Result, backend};

use crate::Executor;

/// What a kernel prepares from.
pub type Setup<'a, T, P = Problem> = backend::Setup<'a, CsrView<'a, T>, Executor, P>;

/// One call, with operands that have been checked against the problem.
pub type Call<'a, T> = backend::Call<'a, CsrView<'a, T>, Executor, T, DenseView<'a, T>, DenseViewMut<'a, T>>;

/// A kernel prepared for one matrix. The plan holds the matrix and checks the operands.
///
/// Calls from several threads take turns on a lock, so `apply` may use its own scratch memory. For threads, use
/// [`Executor::for_each_chunk`]. Do not wait in rayon in `apply` or `refresh`, nor in a preparation that
/// [`Refresh::PrepareAgain`] repeats: a waiting worker takes other tasks, and one that calls the same plan never ends.
pub trait Algorithm<T, P = Problem>: Send {
    /// Computes `Y = alpha op(A) X + beta Y`.
    fn apply(&mut self, call: Call<'_, T>) -> Result<()>;

    /// Is offered the matrix of `setup`, which has new values and lasts only for this call. On an error it
    /// must be unchanged.
    fn refresh(&mut self, setup: Setup<'_, T, P>) -> Result<Refresh> {
        let _ = setup;
        Ok(Refresh::PrepareAgain)
    }

    /// The heap memory that it holds.
    fn bytes(&self) -> usize;

    /// The slots of its format that hold no entry.
    fn padding(&self) -> usize {
        0
    }

    /// The kernel that does the work, if this one only chose it.
    fn choice(&self) -> Option<&KernelInfo> {
        None
    }

    /// For a rival, the time that its own work took in its preparation or its last refresh.
    #[doc(hidden)]
    fn charged(&self) -> Option<Duration> {
        None
    }
}
