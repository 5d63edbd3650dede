//! What is stored of one kernel on one case.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{BriefMeasurement, Measurement, Setting};

/// One kernel on one case.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<M = Measurement> {
    /// The id of the run that made it.
    pub run: String,
    /// The case's name in benchmark ids and among criterion's pages.
    pub group: String,
    #[serde(flatten)]
    pub input: Input,
    #[serde(flatten)]
    pub setting: Setting,
    #[serde(flatten)]
    pub kernel: KernelRecord,
    #[serde(flatten)]
    pub outcome: Outcome<M>,
}

/// What the records of one case have in common. Only those are ever paired.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CaseKey {
    run: String,
    input: Input,
    setting: String,
}

/// One combination of a kernel's parameters on one case.
#[derive(Debug, Serialize, Deserialize)]
pub struct Point {
    #[serde(flatten)]
    pub record: Record<BriefMeasurement>,
    /// The id that was selected, and whose open parameters this point sets.
    pub swept: String,
    /// Whether it is the fastest point of that id.
    pub best: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelRecord {
    #[serde(rename = "kernel")]
    pub id: String,
    /// The parameters that the id sets.
    pub parameters: BTreeMap<String, usize>,
    pub family: String,
    pub rival: bool,
    /// Whether the kernel uses one thread, whatever `threads` says.
    pub serial: bool,
    /// False if it takes its vectors permuted, and so does less than the others.
    pub ranked: bool,
}

impl KernelRecord {
    /// The id without parameters.
    pub fn name(&self) -> &str {
        self.id.split_once(':').map_or(&self.id, |(name, _)| name)
    }

    /// Whether it came from a user's shared library. It is then neither ours nor a rival.
    pub fn is_plugin(&self) -> bool {
        self.backend() == "plugin"
    }

    pub(crate) fn is_ours(&self) -> bool {
        !self.rival && !self.is_plugin()
    }

    /// Whose it is, in a word.
    pub(crate) fn role(&self) -> &'static str {
        match (self.rival, self.is_plugin()) {
            (true, _) => "rival",
            (_, true) => "plugin",
            _ => "ours",
        }
    }

    pub(crate) fn is_auto(&self) -> bool {
        self.is_ours() && self.name().ends_with("-auto")
    }

    /// The id up to its first hyphen.
    pub fn backend(&self) -> &str {
        self.id.split_once('-').map_or(&self.id, |(backend, _)| backend)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    #[serde(rename = "input")]
    pub name: String,
    /// The name without a file's folder and extension.
    pub short_name: String,
    /// The suite that it was run as part of.
    pub suite: Option<String>,
    pub tiled: bool,
    /// `None` if the matrix was unreadable or too large.
    #[serde(flatten)]
    pub shape: Option<Shape>,
}

/// What was loaded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub fingerprint: String,
    /// `None` for a slab.
    #[serde(flatten)]
    pub size: Option<Size>,
}

/// The rows that are multiplied; or a graph's vertices, and its edges with any repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    pub first_row: usize,
    pub rows: usize,
    pub cols: usize,
    pub nnz: usize,
}

impl Input {
    pub fn size(&self) -> Option<Size> {
        self.shape.as_ref()?.size
    }

    pub fn fingerprint(&self) -> Option<&str> {
        self.shape.as_ref().map(|shape| shape.fingerprint.as_str())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Outcome<M> {
    Ok(M),
    #[serde(untagged)]
    Not(Rejection),
}

impl<M> From<Result<M, Rejection>> for Outcome<M> {
    fn from(result: Result<M, Rejection>) -> Self {
        result.map_or_else(Self::Not, Self::Ok)
    }
}

/// Why a kernel has no time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", content = "reason", rename_all = "lowercase")]
pub enum Rejection {
    Skipped(String),
    Wrong(String),
    Failed(String),
}

impl Rejection {
    pub fn status(&self) -> &'static str {
        match self {
            Self::Skipped(_) => "skipped",
            Self::Wrong(_) => "wrong",
            Self::Failed(_) => "failed",
        }
    }

    pub fn reason(&self) -> &str {
        let (Self::Skipped(reason) | Self::Wrong(reason) | Self::Failed(reason)) = self;
        reason
    }

    pub fn is_fault(&self) -> bool {
        !matches!(self, Self::Skipped(_))
    }
}

impl std::fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Skipped(reason) => write!(formatter, "skipped: {reason}"),
            Self::Wrong(reason) => write!(formatter, "WRONG: {reason}"),
            Self::Failed(reason) => write!(formatter, "FAILED: {reason}"),
        }
    }
}

impl std::error::Error for Rejection {}

impl Record {
    /// Why its times must not be compared with any others, if so.
    pub fn disturbance(&self) -> Option<&str> {
        self.measurement()?.disturbed.as_deref()
    }
}

impl<M> Record<M> {
    pub fn rejection(&self) -> Option<&Rejection> {
        match &self.outcome {
            Outcome::Ok(_) => None,
            Outcome::Not(rejection) => Some(rejection),
        }
    }

    pub fn measurement(&self) -> Option<&M> {
        match &self.outcome {
            Outcome::Ok(measurement) => Some(measurement),
            Outcome::Not(_) => None,
        }
    }

    pub(crate) fn case_key(&self) -> CaseKey {
        CaseKey { run: self.run.clone(), input: self.input.clone(), setting: self.setting.label() }
    }
}
