//! What a gate and the two builds that it compares tell each other. Either build can be another release, so
//! fields may be added with a default, and nothing may change its meaning.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use spmv_report::records::{Machine, Rejection, Setting, Shape};

/// The hidden subcommand that takes orders.
pub(crate) const SUBCOMMAND: &str = "gate-side";
/// The variable that gives a side its plugins, as JSON.
pub(super) const PLUGINS: &str = "SPMV_GATE_PLUGINS";

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Asks which kernels these ids and globs name.
    Greet { workload: String, patterns: Vec<String> },
    /// In place of the case that is open.
    Open(Box<Opening>),
    /// Asks for one turn of the open case's kernel at this position.
    Turn { kernel: usize, microseconds: u64 },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    /// As on the command line.
    pub(super) matrix: String,
    /// The workload's [recipe](crate::workload::Part::recipe).
    pub(super) loading: Value,
    pub(super) setting: Setting,
    pub(super) kernels: Vec<String>,
    /// Whether an earlier process of this build has put them through the full trials.
    pub(super) were_verified: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Greeting {
    pub(super) machine: Machine,
    /// Each one's id, and its device as a setting names it.
    pub(super) kernels: Vec<(String, String)>,
    /// Why a pattern names none, for each of them.
    pub(super) misses: Vec<Option<String>>,
    /// Whether it heeds a setting's `calls` and `values`.
    #[serde(default)]
    pub(super) knows_calls_and_values: bool,
}

/// The reply to an [`Opening`], unless the matrix cannot be loaded.
#[derive(Serialize, Deserialize)]
pub(super) struct Opened {
    pub(super) shape: Shape,
    /// For each kernel.
    pub(super) rejections: Vec<Option<Rejection>>,
    /// How the matrix's file was read.
    pub(super) reading: Option<String>,
}
