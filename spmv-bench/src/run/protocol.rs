//! What a supervisor and its worker tell each other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spmv_report::records::{Cases, Machine, Portrait, Shape};

use crate::runner::Heading;
use crate::source::{Oversize, Source};

/// Set in the worker's environment.
pub(super) const AS_WORKER: &str = "SPMV_AS_WORKER";

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Describe,
    /// In place of the matrix that it has.
    Load(Source),
    Measure(Box<Assignment>),
}

/// One case on the loaded matrix.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Assignment {
    pub(super) heading: Heading,
    /// The label of its setting.
    pub(super) setting: String,
    pub(super) kernels: Vec<String>,
    /// The kernels that ended earlier attempts, and how.
    pub(super) barred: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Described(Box<Machine>),
    /// With the line on how its file was read.
    Loaded(Shape, Option<Portrait>, Option<String>),
    Oversize(Oversize),
    Unloadable(String),
    Measured(Cases),
}
