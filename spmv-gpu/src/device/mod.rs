//! The device, its memory and its launches, apart from any workload.

mod csr;
mod dense;
mod executor;
mod launch;
mod memory;
mod probe;
mod status;

pub use csr::DeviceCsr;
use cust::memory::DeviceCopy;
pub use dense::{DeviceView, DeviceViewMut};
pub use executor::Executor;
pub(crate) use executor::Mark;
pub(crate) use launch::{Function, Image, WARP, image};
pub(crate) use memory::{bytes_of, pointer_or_null};
pub use probe::Probe;
use spmv_core::Scalar;

/// An element type on the device: `f32` or `f64`.
pub trait DeviceScalar: Scalar + DeviceCopy {}

impl<T: Scalar + DeviceCopy> DeviceScalar for T {}
