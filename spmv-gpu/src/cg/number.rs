//! A factor that the device works out when a pass runs.

use spmv_core::{Error, Result};

use crate::device::{DevicePointer, mirror};
use crate::{DeviceSlice, Executor};

/// A factor of a pass over [`Vectors`](super::Vectors): a number of the host's, or a sum on the device, or the quotient
/// of two. The device reads a sum when the pass runs, so the host need not wait for it. A sum is a slice of one `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    times: f64,
    numerator: Option<&'a DeviceSlice<f64>>,
    denominator: Option<&'a DeviceSlice<f64>>,
}

impl From<f64> for Number<'_> {
    fn from(times: f64) -> Self {
        Self { times, numerator: None, denominator: None }
    }
}

impl<'a> Number<'a> {
    /// That sum.
    pub fn of(sum: &'a DeviceSlice<f64>) -> Self {
        Self { numerator: Some(sum), ..1.0.into() }
    }

    /// One sum over another.
    pub fn quotient(numerator: &'a DeviceSlice<f64>, denominator: &'a DeviceSlice<f64>) -> Self {
        Self { denominator: Some(denominator), ..Self::of(numerator) }
    }

    /// This, times a number of the host's.
    pub fn times(self, factor: f64) -> Self {
        Self { times: self.times * factor, ..self }
    }

    pub(super) fn raw(self, executor: &Executor) -> Result<RawNumber> {
        let pointer = |sum: Option<_>| sum.map_or(Ok(DevicePointer::null()), |sum| sums_at(sum, 1, executor));
        Ok(RawNumber {
            times: self.times,
            numerator: pointer(self.numerator)?,
            denominator: pointer(self.denominator)?,
        })
    }
}

/// The address of sums that must be `count`, and the executor's.
pub(super) fn sums_at(
    sums: &DeviceSlice<f64>,
    count: usize,
    executor: &Executor,
) -> Result<DevicePointer<f64>> {
    if sums.len() != count {
        return Err(Error::Shape(format!(
            "a slice of sums has {} elements, and must have {count}",
            sums.len()
        )));
    }
    executor.admit(sums).map(|()| sums.pointer())
}

/// `Number` of `vectors.cu`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct RawNumber {
    times: f64,
    numerator: DevicePointer<f64>,
    denominator: DevicePointer<f64>,
}

mirror!(RawNumber { times, numerator, denominator });

impl RawNumber {
    pub(super) fn fixed(times: f64) -> Self {
        Self { times, numerator: DevicePointer::null(), denominator: DevicePointer::null() }
    }

    pub(super) fn at(numerator: DevicePointer<f64>) -> Self {
        Self { numerator, ..Self::fixed(1.0) }
    }
}
