//! The words that a workload lends to a report.

use super::{Input, KernelRecord, Machine, Measurement, Record};
use crate::units::{count, counted};

/// How a report speaks of one workload.
#[derive(Debug)]
pub struct Vocabulary {
    /// Its name in records.
    pub workload: &'static str,
    /// What its input is called, as one and as several.
    pub nouns: (&'static str, &'static str),
    /// The size of an input that was loaded.
    pub size: fn(&Input) -> String,
    pub scaling: Scaling,
    /// The terms of its tables, each with a sentence or two.
    pub metrics: &'static [(&'static str, &'static str)],
    /// What only its results have.
    pub figures: &'static [Figure],
    /// The axis and the value of the cases that only copy the input to a GPU and back. A report then tells from
    /// what size on the GPU is ahead.
    pub copying: Option<(&'static str, &'static str)>,
    /// Two ways to do its job, which a table sets against each other along its own axis.
    pub alternatives: Option<Alternatives>,
    /// Whether a kernel has next to no set-up. A case without a rival breaks even against the fastest such.
    pub is_plain: fn(&KernelRecord) -> bool,
    /// The line of Rust that prepares a record's kernel for its case.
    pub code: fn(&Record, &Machine) -> Option<String>,
    /// The vendors' libraries that may be among its rivals.
    pub vendors: &'static [Vendor],
    /// What qualifies a time from this machine, in sentences.
    pub caveats: fn(&Record, &Machine) -> Vec<&'static str>,
}

/// The numeric axis that a workload's rates are charted along.
#[derive(Debug)]
pub struct Scaling {
    pub axis: &'static str,
    /// The chart's heading, and the title of its horizontal axis.
    pub titles: (&'static str, &'static str),
}

/// A number in a measurement's [details](super::Details::figures).
#[derive(Debug)]
pub struct Figure {
    pub field: &'static str,
    pub title: &'static str,
    pub text: fn(f64, &Measurement) -> String,
}

/// A table of one family of kernels against the fastest of another.
#[derive(Debug)]
pub struct Alternatives {
    pub title: &'static str,
    pub sentence: &'static str,
    /// For each: the title of its column, and how its kernels' names end.
    pub ways: [(&'static str, &'static str); 2],
}

/// A library whose version decides how strong a rival it is.
#[derive(Debug)]
pub struct Vendor {
    /// How the ids of its kernels start.
    pub backend: &'static str,
    pub name: &'static str,
    /// The version that `ci/setup` installs.
    pub pinned: &'static str,
}

/// How a report speaks of one task.
#[derive(Clone, Debug)]
pub struct Wording {
    pub vocabulary: &'static Vocabulary,
    /// Its part of a benchmark's id, as `k=8,f64`.
    pub label: String,
    /// The same for a title, as `k = 8` and `f64`. That of the workload's own axis comes first.
    pub phrases: Vec<String>,
    /// A word for each way in which it is not the usual task. They end an id and a title.
    pub departures: Vec<String>,
}

impl Default for Wording {
    fn default() -> Self {
        let (phrases, departures) = (Vec::new(), Vec::new());
        Self { vocabulary: &Vocabulary::PLAIN, label: String::new(), phrases, departures }
    }
}

impl Vocabulary {
    /// That of a workload on matrices which has nothing of its own.
    pub const PLAIN: Self = Self {
        workload: "",
        nouns: ("matrix", "matrices"),
        size: matrix_size,
        scaling: Scaling { axis: "", titles: ("", "") },
        metrics: &[],
        figures: &[],
        copying: None,
        alternatives: None,
        is_plain: |_| false,
        code: |_, _| None,
        vendors: &[],
        caveats: |_, _| Vec::new(),
    };
}

/// As `400 x 400, 1,920 entries`.
fn matrix_size(input: &Input) -> String {
    let size = input.size().unwrap_or_default();
    let from: String =
        if size.first_row > 0 { format!(" from row {}", count(size.first_row)) } else { String::new() };
    let (entries, tiled) = (counted(size.nnz, "entry", "entries"), if input.tiled { ", tiled" } else { "" });
    format!("{} x {}{from}, {entries}{tiled}", count(size.rows), count(size.cols))
}

impl Vendor {
    /// The version that `machine` had: the first number with a dot in the library's description of itself.
    pub(crate) fn version_on<'a>(&self, machine: &'a Machine) -> Option<&'a str> {
        machine.rivals.get(self.backend).map(|description| version(description))
    }

    pub(crate) fn is_newer_than(&self, version: &str) -> bool {
        let parts =
            |version: &str| version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
        parts(version) < parts(self.pinned)
    }
}

fn version(description: &str) -> &str {
    let mut numbers = description.split(|character: char| !character.is_ascii_digit() && character != '.');
    numbers.find(|number| number.contains('.')).unwrap_or(description)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        let mkl = "Intel(R) oneAPI Math Kernel Library Version 2025.3-Product Build 20251007 for Intel(R) 64";
        assert_eq!([version(mkl), version("12.6.3")], ["2025.3", "12.6.3"]);
        let vendor = Vendor { backend: "", name: "", pinned: "12.9.8" };
        assert_eq!(
            ["12.6.3", "12.9.8", "12.10.1"].map(|found| vendor.is_newer_than(found)),
            [true, false, false]
        );
    }
}
