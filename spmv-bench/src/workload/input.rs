//! What a workload hands the runner: a loaded input, its operands on a device, and each kernel prepared on those.
//!
//! An error is a [`Rejection`](spmv_report::records::Rejection) as it stands, or else becomes one.

use std::time::Duration;

use anyhow::Result;
use spmv_core::RowStatistics;
use spmv_report::records::{Details, PlanCost, Portrait, Shape, Work};

use super::Case;
use crate::kernel::Kernel;
use crate::timing::Timer;

pub(crate) trait LoadedInput {
    fn shape(&self) -> Shape;

    fn portrait(&self) -> Option<Portrait>;

    /// A tiny input of its kind, on which a sweep has its kernels load their libraries.
    fn tiny(&self) -> Option<Box<dyn LoadedInput>> {
        None
    }

    /// Shows `visit` the operands of each screening that the aim calls for, and then the final ones.
    fn with_operands(&self, case: &Case<'_>, aim: Aim, visit: Visit<'_>) -> Result<()>;
}

pub(crate) type Visit<'a> = &'a mut dyn FnMut(Stage, &dyn Operands);

/// What follows once the kernels have been verified.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    /// Nothing, so no time is spent on waiting for a quiet device.
    Check,
    /// The full timing, with each rival's best parameters.
    Measure,
    /// A brief timing of each of hundreds of kernels.
    Sweep,
    /// A gate's turns. Another process of this build may have verified them in full.
    Gate { were_verified: bool },
}

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    /// Each kernel is verified on these operands, and dropped.
    Screening,
    /// What is verified on these is what is timed.
    Final,
}

/// What all kernels of a case share, on its device.
pub(crate) trait Operands {
    /// With the time of its set-up.
    fn prepare<'a>(&'a self, kernel: &'a Kernel) -> Result<(Box<dyn Prepared + 'a>, Duration)>;

    /// Those of the operator, which the samples of a parameter go by. Without them, none is swept or tuned.
    fn row_lengths(&self) -> Option<&RowStatistics> {
        None
    }

    /// What one call must do.
    fn work(&self) -> Work;
}

/// One kernel, ready to be called. Whatever restores its input before a call is outside that call's time.
pub(crate) trait Prepared: Timer {
    /// Holds its results to the reference.
    fn verify(&mut self) -> Result<()>;

    /// What it holds, with this time of its set-up.
    fn cost(&self, setup_ns: f64) -> PlanCost;

    /// What further calls can tell, after it has been timed.
    fn details(&mut self) -> Result<Details>;
}
