//! The product workload: its cases, and verifying and timing them.

mod case;
mod cpu_rig;
#[cfg(feature = "cuda")]
mod gpu_rig;
mod measure;
mod rig;

pub(crate) use case::{Case, cases, devices};
pub(crate) use measure::{Matrix, check, measure};
