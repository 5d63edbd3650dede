//! The slots in which the pieces of long rows meet. `joints.cuh` has the device's side.

use spmv_core::{Result, Scalar};

use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, bytes_of, mirror};

/// `Joints` of `joints.cuh`.
#[repr(C)]
pub(crate) struct JointArrays<T: Scalar> {
    pub(crate) cuts: DevicePointer<[u32; 3]>,
    arrivals: DevicePointer<u32>,
    sums: DevicePointer<T>,
}

mirror!(JointArrays<T> { cuts, arrivals, sums });

pub(crate) struct Joints<T> {
    cuts: DeviceBuffer<[u32; 3]>,
    arrivals: DeviceBuffer<u32>,
    sums: DeviceBuffer<T>,
}

impl<T: Scalar> Joints<T> {
    /// Each slot has `sums` sums over at most `panels` panels. Their cuts are yet to be written.
    pub(crate) fn new(executor: &Executor, slots: usize, sums: usize, panels: usize) -> Result<Self> {
        Ok(Self {
            cuts: executor.allocate(slots)?,
            arrivals: executor.filled(slots * panels, 0)?,
            sums: executor.allocate(slots * sums)?,
        })
    }

    pub(crate) fn arrays(&self) -> JointArrays<T> {
        JointArrays {
            cuts: self.cuts.pointer(),
            arrivals: self.arrivals.pointer(),
            sums: self.sums.pointer(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.cuts) + bytes_of(&self.arrivals) + bytes_of(&self.sums)
    }
}
