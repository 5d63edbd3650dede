//! Device memory full of NaN, which shows any element that is read too early or never written. Making it there
//! is far quicker than copying it from the host.

use spmv_core::Result;
use spmv_gpu::{DeviceBuffer, DeviceSlice, Executor};

use super::Element;

/// All ones is a NaN in either precision.
const BYTE: u8 = 0xff;

pub(crate) fn nans<T: Element, B: From<DeviceBuffer<T>>>(executor: &Executor, len: usize) -> Result<B> {
    executor.filled(len, BYTE).map(B::from)
}

pub(crate) fn fill_with_nan<T: Element>(executor: &Executor, elements: &mut DeviceSlice<T>) -> Result<()> {
    executor.fill(elements, BYTE)
}
