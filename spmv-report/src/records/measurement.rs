//! What is measured of a kernel that was right.

use serde::{Deserialize, Serialize};

use super::setting::{Fields, scalars};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// The median of `samples_ns`, or of `rounds_ns` if there are none.
    pub median_ns: f64,
    #[serde(flatten)]
    pub cost: PlanCost,
    /// The share of the processors' time that a hypervisor took during the case's rounds, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stolen: Option<f64>,
    /// Why the case's rounds cannot be compared, if they cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disturbed: Option<String>,
    /// The time of one call in each of criterion's samples.
    pub samples_ns: Vec<f64>,
    /// The time of one call in each interleaved round. A case's kernels pair up by position.
    pub rounds_ns: Vec<f64>,
    #[serde(flatten)]
    pub work: Work,
    #[serde(flatten)]
    pub limits: Limits,
    #[serde(flatten)]
    pub details: Details,
}

/// What only some workloads, devices or flags give.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// Each time that the set-up took. `setup_ns` is their median.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setup_samples_ns: Vec<f64>,
    /// The time to take new values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_ns: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfers: Option<Transfers>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub batch_times: Vec<BatchTime>,
    /// Each summed over the batches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub phase_times: Vec<PhaseTime>,
    /// Those that its workload's [vocabulary](super::Vocabulary::figures) names.
    #[serde(flatten, deserialize_with = "scalars")]
    pub figures: Fields,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BatchTime {
    /// How many have arrived, with this batch.
    pub edges: usize,
    pub ns: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhaseTime {
    pub name: String,
    pub ns: f64,
}

impl Measurement {
    pub(crate) fn fits_in_cache(&self) -> bool {
        self.limits.cache_bytes.is_some_and(|cache| self.work.touched_bytes <= cache as u64)
    }
}

/// A sweep's cheap measurement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BriefMeasurement {
    pub median_ns: f64,
    #[serde(flatten)]
    pub cost: PlanCost,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanCost {
    pub setup_ns: f64,
    pub plan_bytes: usize,
    /// The slots of its format that hold no entry.
    pub padding: usize,
    /// The id of the kernel that did the work, if the one that was selected only chose it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
}

/// What one call must do, by the one model that all kernels are rated on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Work {
    #[serde(flatten)]
    pub amount: Amount,
    pub compulsory_bytes: u64,
    /// The same, without the rows and columns that a kernel need not visit.
    pub touched_bytes: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Amount {
    Flop(u64),
    /// Those that arrive.
    Edges(u64),
    /// The steps of particles in flight.
    ParticleSteps(u64),
    /// Those that are partitioned, or copied both ways.
    ParticlesHandled(u64),
}

impl Amount {
    pub fn count(self) -> u64 {
        let (Self::Flop(count)
        | Self::Edges(count)
        | Self::ParticleSteps(count)
        | Self::ParticlesHandled(count)) = self;
        count
    }

    /// The name of its rate, and how many a second make one of that.
    pub fn unit(self) -> (&'static str, f64) {
        match self {
            Self::Flop(_) => ("GFLOP/s", 1e9),
            Self::Edges(_) => ("M edges/s", 1e6),
            Self::ParticleSteps(_) => ("M particle-steps/s", 1e6),
            Self::ParticlesHandled(_) => ("M particles/s", 1e6),
        }
    }
}

/// The device's own limits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// Bytes a second, with the case's threads.
    pub read_bandwidth: f64,
    /// The size of the last-level cache.
    pub cache_bytes: Option<usize>,
    /// The time of an empty kernel among many, on a GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch_ns: Option<f64>,
}

/// One copy each between pageable host memory and a GPU. None is part of a call's time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Transfers {
    pub matrix_ns: f64,
    pub x_ns: f64,
    pub y_ns: f64,
}
