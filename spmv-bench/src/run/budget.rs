//! Whether a matrix or a case would fit in memory, judged before it is tried.

use bytesize::ByteSize;
use spmv_core::Extent;
use spmv_report::records::{Rejection, Shape, Size};
use spmv_report::units;

use super::{Job, Run};
use crate::device::{Cpu, Device};
use crate::memory::{bytes_to_load, free_memory};
use crate::workload::Case;

/// The executable, its libraries, and criterion's analysis.
const PROCESS_BYTES: f64 = 100e6;

pub(super) struct Budget {
    bytes: f64,
    /// What the worker holds whatever the matrix.
    fixed: f64,
    is_given: bool,
}

impl Budget {
    pub(super) fn new(run: &Run<'_>, given: Option<ByteSize>) -> Self {
        let to_flush: usize = run.devices.iter().filter_map(Device::as_cpu).map(Cpu::flush_bytes).sum();
        let bytes: f64 = given.map_or_else(|| free_memory() as f64, |given| given.as_u64() as f64);
        Self { bytes, fixed: PROCESS_BYTES + to_flush as f64, is_given: given.is_some() }
    }

    /// Refuses a matrix that cannot be loaded, or on which no case fits. `peak` is its greatest size on the way.
    pub(super) fn admit_matrix(&self, job: &Job<'_>, extent: Extent, peak: Extent) -> Result<(), Rejection> {
        let least: f64 = job.cases.iter().map(|(_, case)| case.memory(extent)).fold(f64::INFINITY, f64::min);
        self.admit("the matrix", least.max(bytes_to_load(peak)))
    }

    pub(super) fn admit_case(&self, case: &Case<'_>, extent: Extent) -> Result<(), Rejection> {
        self.admit("the case", case.memory(extent))
    }

    fn admit(&self, what: &str, bytes: f64) -> Result<(), Rejection> {
        if self.fixed + bytes <= self.bytes {
            return Ok(());
        }
        let [needed, there]: [String; 2] =
            [self.fixed + bytes, self.bytes].map(|bytes| units::bytes(bytes as usize));
        let limit: String = if self.is_given {
            format!("the limit given by --memory is {there}")
        } else {
            format!("{there} is free; --memory sets another limit")
        };
        Err(Rejection::Skipped(format!("{what} would need about {needed} of memory, and {limit}")))
    }
}

pub(super) fn extent_of(shape: &Shape) -> Extent {
    let extent =
        |size: Size| Extent { rows: size.rows as f64, cols: size.cols as f64, entries: size.nnz as f64 };
    shape.size.map(extent).unwrap_or_default()
}
