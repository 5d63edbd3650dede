//! What is stored of a run as a whole.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Machine, Shard};

/// One command's work on one machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRecord {
    pub id: String,
    /// In UTC, as RFC 3339.
    pub started: String,
    /// A shell command that repeats it.
    pub command: String,
    pub shard: Option<Shard>,
    /// If fewer cases are stored, it did not finish.
    pub planned_cases: usize,
    pub identity: Identity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
}

/// What must not change between a run and its resumption.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// A hash of the executable.
    pub build: String,
    /// What the flags came to.
    pub flags: BTreeMap<String, String>,
    /// Each matrix, with its file's size and time of change.
    pub inputs: BTreeMap<String, String>,
}

impl Identity {
    /// The first thing that is different `now`.
    pub fn change(&self, now: &Self) -> Option<String> {
        if self.build != now.build {
            return Some("it was made by another build of spmv".into());
        }
        let flag: Option<String> = first_difference(&self.flags, &now.flags).map(|(flag, before, after)| {
            format!(
                "its flags differ in {flag}: `{}` then, and `{}` now",
                before.unwrap_or(""),
                after.unwrap_or("")
            )
        });
        flag.or_else(|| {
            first_difference(&self.inputs, &now.inputs).map(|difference| match difference {
                (input, None, _) => format!("the input {input} was not in it"),
                (input, _, None) => format!("its input {input} is now left out"),
                (input, ..) => format!("its input {input} has changed"),
            })
        })
    }
}

fn first_difference<'a>(
    before: &'a BTreeMap<String, String>,
    after: &'a BTreeMap<String, String>,
) -> Option<(&'a str, Option<&'a str>, Option<&'a str>)> {
    let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let key: &String = keys.into_iter().find(|&key| before.get(key) != after.get(key))?;
    Some((key, before.get(key).map(String::as_str), after.get(key).map(String::as_str)))
}
