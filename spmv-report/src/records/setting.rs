//! What makes a case, apart from its input.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{Machine, Vocabulary, Wording};

/// Values by name.
pub type Fields = Map<String, Value>;

/// Hands a task that was deserialised to its workload, which gives it back with its axes and its words.
pub type Interpret = fn(&Task) -> Result<Task>;

/// Only results that agree on this and on their input are compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    #[serde(flatten)]
    pub task: Task,
    pub device: String,
    /// `None` on a GPU, as is `isa`.
    pub threads: Option<usize>,
    pub isa: Option<String>,
}

/// What one call does. Its axes are stored among a record's other fields, so one that has been deserialised must
/// be [interpreted](Interpret).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub workload: String,
    #[serde(flatten, deserialize_with = "scalars")]
    pub axes: Fields,
    #[serde(skip)]
    pub wording: Wording,
}

/// The fields that a struct is stored as.
pub(crate) fn fields_of(value: &impl Serialize) -> Fields {
    let Ok(Value::Object(fields)) = serde_json::to_value(value) else { panic!("it is a struct") };
    fields
}

/// All fields that are left, but for lists and objects.
pub(super) fn scalars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Fields, D::Error> {
    let mut fields: Fields = Fields::deserialize(deserializer)?;
    fields.retain(|_, value| !value.is_array() && !value.is_object());
    Ok(fields)
}

impl Task {
    /// The axis of any workload whose results have a total: how many calls that is for.
    pub(crate) const CALLS: &str = "calls";
    /// The number of calls that goes without saying.
    pub const USUAL_CALLS: usize = 1000;
    /// The axis of any workload that can be timed with empty caches, and its value if it is.
    pub(crate) const COLD: (&str, &str) = ("cache", "cold");

    /// The fields of `axes` are the task's.
    pub fn new(axes: &impl Serialize, wording: Wording) -> Self {
        Self { workload: wording.vocabulary.workload.to_owned(), axes: fields_of(axes), wording }
    }

    /// The axes, as the workload's own type.
    pub fn parse<A: DeserializeOwned>(&self) -> Result<A> {
        A::deserialize(&self.axes)
            .with_context(|| format!("this is no case of the workload {}", self.workload))
    }

    pub fn vocabulary(&self) -> &'static Vocabulary {
        self.wording.vocabulary
    }

    pub fn number(&self, axis: &str) -> Option<f64> {
        self.axes.get(axis)?.as_f64()
    }

    pub fn text(&self, axis: &str) -> Option<&str> {
        self.axes.get(axis)?.as_str()
    }

    pub fn calls(&self) -> Option<f64> {
        self.number(Self::CALLS)
    }

    pub fn is_cold(&self) -> bool {
        self.text(Self::COLD.0) == Some(Self::COLD.1)
    }

    /// Where it lies along its workload's [own axis](Vocabulary::scaling), if it lies on that.
    pub fn size(&self) -> Option<f64> {
        self.number(self.vocabulary().scaling.axis)
    }

    /// Whether it does nothing but [copy](Vocabulary::copying) its input to a GPU and back.
    pub fn is_copying(&self) -> bool {
        self.vocabulary().copying.is_some_and(|(axis, value)| self.text(axis) == Some(value))
    }
}

impl Setting {
    /// As `k=8,f64,t=2,avx2,col-row,cold`. No two workloads have a label in common.
    pub fn label(&self) -> String {
        let mut parts: Vec<String> = vec![self.task.wording.label.clone()];
        parts.push(self.threads.map_or(self.device.clone(), |threads| format!("t={threads}")));
        parts.extend(self.isa.clone());
        parts.extend_from_slice(&self.task.wording.departures);
        parts.join(",")
    }

    /// The label without the instruction set that is usual on `machine`, so that it holds on other machines.
    pub(crate) fn label_on(&self, machine: &Machine) -> String {
        Self { isa: self.isa.clone().filter(|isa| *isa != machine.isa), ..self.clone() }.label()
    }

    /// Only kernels with the same workload and device meet in a table.
    pub(crate) fn arena(&self) -> (&str, &str) {
        (&self.task.workload, &self.device)
    }
}
