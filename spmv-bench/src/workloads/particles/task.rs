//! The axes of the particles workload, and the words for them.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use spmv_report::records::{Figure, Scaling, Task, Vocabulary, Wording};
use spmv_report::units::{count, counted, ratio};

use crate::options::name_of;
use crate::rivals;

/// The particles that had stopped or left at the last partition.
pub(super) const ADD_BACK: &str = "add_back";
/// The time of a plain copy of the beam, on the same device.
pub(super) const COPY_NS: &str = "copy_ns";

pub(super) static VOCABULARY: Vocabulary = Vocabulary {
    workload: "particles",
    nouns: ("slab", "slabs"),
    size: |_| "72 MeV protons".into(),
    scaling: Scaling { axis: "particles", titles: ("Beam size", "particles") },
    copying: Some(("phase", "transfer")),
    figures: &[
        Figure { field: ADD_BACK, title: "Add-back", text: |particles, _| count(particles as usize) },
        Figure { field: COPY_NS, title: "In copies", text: |copy, own| ratio(own.median_ns / copy) },
    ],
    metrics: &[
        (
            "M particle-steps/s",
            "Millions of steps of particles in flight over the time. The beam is restored before each call, \
             outside its time.",
        ),
        (
            "Bandwidth",
            "The bytes that must be read and written over the time, as a share of the read bandwidth measured \
             in the same run.",
        ),
        ("Add-back", "The particles that had stopped or left at the last partition."),
        (
            "In copies",
            "The partition's time over that of a plain copy of the eight arrays, with the same threads or on \
             the same GPU.",
        ),
        ("Memory", "What the backend holds: the beam, and room to partition it."),
    ],
    ..rivals::VOCABULARY
};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Tracking {
    pub(super) particles: usize,
    /// Fewer are taken if all particles finish sooner.
    pub(super) steps: u32,
    pub(super) phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(super) enum Phase {
    /// All steps, with no partition
    Step,
    /// One partition, after all steps
    Partition,
    /// All steps, each followed by a partition
    Both,
    /// One upload and one download, on the GPU
    Transfer,
}

impl Tracking {
    pub(super) fn task(self) -> Task {
        let Self { particles, steps, phase } = self;
        let label: String = format!("{},n={particles},s={steps}", name_of(&phase));
        let steps: String = format!("up to {}", counted(steps as usize, "step", "steps"));
        let phase: String = match phase {
            Phase::Step => steps,
            Phase::Partition => format!("a partition after {steps}"),
            Phase::Both => format!("{steps} with partitions"),
            Phase::Transfer => "upload and download".into(),
        };
        let phrases: Vec<String> = vec![counted(particles, "particle", "particles"), phase];
        Task::new(&self, Wording { vocabulary: &VOCABULARY, label, phrases, departures: Vec::new() })
    }
}
