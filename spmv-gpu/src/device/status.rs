//! Turns the driver's statuses into our errors.

use cust::error::{CudaError, CudaResult};
use cust::sys::CUresult;
use spmv_core::{Error, Result};

/// A status that must be checked. `action` completes "cannot ...".
pub(super) trait Check<T> {
    fn check(self, action: &str) -> Result<T>;
}

// Both print the status by `Debug`: cust's `Display` asks the driver, and panics if that fails too.
impl<T> Check<T> for CudaResult<T> {
    fn check(self, action: &str) -> Result<T> {
        self.map_err(|error| match error {
            CudaError::OutOfMemory => Error::OutOfMemory(format!("the GPU cannot {action}")),
            _ => Error::Backend(format!("CUDA cannot {action}: {error:?}")),
        })
    }
}

impl Check<()> for CUresult {
    fn check(self, action: &str) -> Result<()> {
        match self {
            Self::CUDA_SUCCESS => Ok(()),
            Self::CUDA_ERROR_OUT_OF_MEMORY => Err(CudaError::OutOfMemory).check(action),
            _ => Err(Error::Backend(format!("CUDA cannot {action}: {self:?}"))),
        }
    }
}
