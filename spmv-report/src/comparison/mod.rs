//! How each benchmark changed between two builds or two stored runs. `comparison.json` is this, as it stands.

mod policy;
mod stored;

pub use policy::{Allowance, Policy};
use serde::Serialize;
pub use stored::compare;

use crate::estimate::Estimate;
use crate::keyed::distinct;
use crate::records::{Input, Machine, Rejection, Setting};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Comparison {
    schema: u32,
    pub method: Method,
    pub outcome: Conclusion,
    /// The slowdown that counts, as a share of the base's time.
    pub threshold: f64,
    /// A shell command that repeats it.
    pub command: String,
    pub base: Machine,
    pub head: Machine,
    /// What a reader should know before trusting it.
    pub notes: Vec<String>,
    /// The gravest first.
    pub benchmarks: Vec<Change>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Alternating processes of two builds.
    Gate,
    StoredRuns,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Passed,
    Failed,
    Inconclusive,
    NothingCompared,
}

/// One kernel on one case.
#[derive(Serialize)]
pub struct Change {
    /// As `GROUP/KERNEL`.
    pub benchmark: String,
    #[serde(flatten)]
    pub input: Input,
    #[serde(flatten)]
    pub setting: Setting,
    pub kernel: String,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Serialize)]
pub struct Finding {
    pub status: Status,
    /// Whether it is shown without counting.
    pub allowed: bool,
    pub reason: Option<String>,
    /// The head's time over the base's.
    pub ratio: Option<Estimate>,
    pub base_ns: Option<f64>,
    pub head_ns: Option<f64>,
    /// The ratio in each pair of processes, or of stored rounds.
    pub ratios: Vec<f64>,
    /// In stored runs: the ratio, divided by that of a library on the same case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ratio_to_rival: Option<f64>,
}

/// From the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Wrong,
    Failed,
    Regressed,
    Inconclusive,
    Removed,
    Improved,
    Added,
    Unchanged,
}

/// What became of a benchmark on one side.
#[derive(Clone)]
pub enum Fate {
    Absent,
    Rejected(Rejection),
    /// With its time in nanoseconds.
    Timed(f64),
}

impl Status {
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Finding {
    pub fn new(status: Status, base: &Fate, head: &Fate) -> Self {
        let time = |fate: &Fate| if let Fate::Timed(time) = *fate { Some(time) } else { None };
        Self {
            status,
            allowed: false,
            reason: None,
            ratio: None,
            base_ns: time(base),
            head_ns: time(head),
            ratios: Vec::new(),
            ratio_to_rival: None,
        }
    }

    /// That of a benchmark which lacks a time on some side. `None` if neither side was to run it.
    pub fn without_ratio(base: &Fate, head: &Fate) -> Option<Self> {
        let (status, reason): (Status, Option<String>) = match (base, head) {
            (_, Fate::Rejected(Rejection::Wrong(why))) => (Status::Wrong, Some(why.clone())),
            (_, Fate::Rejected(Rejection::Failed(why))) => (Status::Failed, Some(why.clone())),
            (Fate::Rejected(why), Fate::Timed(_)) => (Status::Added, Some(format!("in the base, {why}"))),
            (_, Fate::Timed(_)) => (Status::Added, None),
            (Fate::Timed(_), Fate::Rejected(why)) => (Status::Removed, Some(format!("now {why}"))),
            (Fate::Timed(_), _) => (Status::Removed, None),
            _ => return None,
        };
        Some(Self { reason, ..Self::new(status, base, head) })
    }

    /// Those of a benchmark whose matrix is not the same on both sides.
    pub fn on_other_matrices(base: &Fate, head: &Fate) -> impl Iterator<Item = Self> + use<> {
        let both: [Option<Self>; 2] =
            [Self::without_ratio(base, &Fate::Absent), Self::without_ratio(&Fate::Absent, head)];
        both.into_iter().flatten().map(|finding| Self {
            reason: finding
                .reason
                .or_else(|| Some("the two sides have different matrices of this name".into())),
            ..finding
        })
    }
}

impl Comparison {
    pub fn new(
        method: Method,
        policy: &Policy,
        command: String,
        [base, head]: [Machine; 2],
        mut notes: Vec<String>,
        mut benchmarks: Vec<Change>,
    ) -> Self {
        notes.extend(policy.excuse(&mut benchmarks));
        let distance = |change: &Change| change.finding.ratio.map_or(0.0, |ratio| ratio.value.ln().abs());
        let rank = |change: &Change| (change.finding.status, change.finding.allowed);
        benchmarks.sort_by(|a, b| match rank(a).cmp(&rank(b)) {
            order if a.finding.status == Status::Unchanged => order,
            order => order.then(distance(b).total_cmp(&distance(a))),
        });
        let counted = benchmarks.iter().map(|change| &change.finding).filter(|finding| !finding.allowed);
        let outcome: Conclusion = match counted.map(|finding| finding.status).min() {
            Some(Status::Wrong | Status::Failed | Status::Regressed) => Conclusion::Failed,
            Some(Status::Inconclusive) => Conclusion::Inconclusive,
            _ if benchmarks.iter().all(|change| change.finding.ratio.is_none()) => {
                Conclusion::NothingCompared
            }
            _ => Conclusion::Passed,
        };
        Self {
            schema: SCHEMA,
            method,
            outcome,
            threshold: policy.threshold,
            command,
            base,
            head,
            notes,
            benchmarks,
        }
    }
}

/// A sentence for each way in which the hardware, the system or the build differs, apart from the commit.
pub fn differences(base: &Machine, head: &Machine) -> Vec<String> {
    let [base, head]: [Vec<(String, String)>; 2] = [base, head].map(Machine::conditions);
    let value = |facts: &[(String, String)], name: &str| {
        facts.iter().find(|fact| fact.0 == name).map_or("none".into(), |fact| fact.1.clone())
    };
    let names: Vec<&str> = distinct(base.iter().chain(&head).map(|fact| fact.0.as_str()), |&name| name);
    let difference = |name: &str| {
        let (before, after): (String, String) = (value(&base, name), value(&head, name));
        (before != after).then(|| {
            format!("The two sides differ in {name}: {before} in the base, and {after} in the head.")
        })
    };
    names.into_iter().filter_map(difference).collect()
}
