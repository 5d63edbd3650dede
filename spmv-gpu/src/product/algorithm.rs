//! What the author of a GPU kernel implements.

use std::time::Duration;

use spmv_core::product::Problem;
use spmv_core::{KernelInfo, Refresh, Result};

use super::Permutation;
use crate::given::{Call, Setup};

/// A kernel prepared for one matrix. The plan holds the matrix and checks the operands.
pub trait Algorithm<T, P = Problem>: Send {
    /// Puts `Y = alpha op(A) X + beta Y` on the executor's stream, without waiting for it.
    fn apply(&mut self, call: Call<'_, T>) -> Result<()>;

    /// Is offered the matrix of `setup`, whose new values last until the stream has run what this call puts
    /// on it.
    fn refresh(&mut self, setup: Setup<'_, T, P>) -> Result<Refresh> {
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

    /// For a rival, the time that its own work took in its preparation or its last refresh, if that was not all.
    #[doc(hidden)]
    fn charged(&self) -> Option<Duration> {
        None
    }

    /// The kernel that does the work, if this one only chose it.
    fn choice(&self) -> Option<&KernelInfo> {
        None
    }
}
