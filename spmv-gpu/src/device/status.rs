//! Turns the driver's statuses into our errors.

use std::ffi::{CStr, c_char};
use std::ptr::null;

use spmv_core::{Error, Result};

use super::driver::{self, Status};

/// The release of the toolkit that compiled the kernels, as `13.0`.
pub(super) const TOOLKIT: &str = env!("SPMV_CUDA_RELEASE");

impl Status {
    /// `action` completes "cannot ...".
    pub(super) fn check(self, action: &str) -> Result<()> {
        let cause: String = match self.0 {
            0 => return Ok(()),
            2 => return Err(Error::OutOfMemory(format!("the GPU cannot {action}"))),
            46 => "the GPU is busy or unavailable, as when another process holds it in exclusive mode".into(),
            36 | 222 => format!("the NVIDIA driver is too old for this build; install one for CUDA {TOOLKIT} or later"),
            803 => "the NVIDIA driver's library and kernel module differ in version, as after an update without a reboot".into(),
            _ => return Err(Error::Backend(format!("CUDA cannot {action}: {}", self.name()))),
        };
        Err(Error::Unavailable(format!("CUDA cannot {action}: {cause} ({})", self.name())))
    }

    fn name(&self) -> String {
        let mut name: *const c_char = null();
        if driver::cuGetErrorName(self.0, &mut name).0 != 0 || name.is_null() {
            return format!("status {}", self.0);
        }
        // SAFETY: the driver gave one of its static strings.
        unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned()
    }
}
