//! The flags of the particles workload.

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use spmv_core::MAX_SIZE;
use spmv_core::particles::Material;

use super::target::{Scenario, Setup};
use super::task::{Phase, Tracking};

const USUAL_PARTICLES: usize = 100_000;
const USUAL_STEPS: u32 = 10;
/// Enough for every proton to stop or leave in graphite.
const STEPS_TO_FINISH: u32 = 300;
const PHASES: [Phase; 4] = [Phase::Step, Phase::Partition, Phase::Both, Phase::Transfer];

#[derive(Args)]
#[command(next_help_heading = "With --workload particles")]
pub(super) struct Flags {
    /// Particle counts [default: 100000]
    #[arg(long, env = "SPMV_PARTICLES", value_name = "N", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::new().range(0..=MAX_SIZE as u64))]
    particles: Vec<usize>,
    /// The most steps [default: 10, or 300 with a scenario in which particles finish]
    #[arg(long, env = "SPMV_STEPS", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    steps: Option<u32>,
    /// graphite, graphite-r6710, beryllium, aluminium, titanium, copper or molybdenum [default: graphite]
    #[arg(long, env = "SPMV_MATERIAL", value_delimiter = ',', value_parser = Setup::material)]
    material: Vec<Material>,
    /// The slab [default: default]
    #[arg(long, env = "SPMV_SCENARIO", value_delimiter = ',', ignore_case = true)]
    scenario: Vec<Scenario>,
    /// What is timed [default: all]
    #[arg(long, env = "SPMV_PHASE", value_delimiter = ',', ignore_case = true)]
    phase: Vec<Phase>,
}

fn or<'a, T>(given: &'a [T], usual: &'a [T]) -> impl Iterator<Item = &'a T> {
    if given.is_empty() { usual } else { given }.iter()
}

impl Flags {
    pub(super) fn setups(&self) -> impl Iterator<Item = Setup> {
        or(&self.material, &Material::ALL[..1]).flat_map(|&material| {
            or(&self.scenario, &[Scenario::Default]).map(move |&scenario| Setup { material, scenario })
        })
    }

    fn finishes(&self) -> bool {
        self.scenario.iter().any(|&scenario| scenario != Scenario::Default)
    }

    /// A run has one number of steps, and with the others' the default scenario would be `stop`.
    pub(super) fn refuse_ambiguous_steps(&self) -> Result<()> {
        ensure!(
            self.steps.is_some() || !self.finishes() || !self.scenario.contains(&Scenario::Default),
            "the scenario `default` takes {USUAL_STEPS} steps, and the others {STEPS_TO_FINISH}; give --steps, or run them apart"
        );
        Ok(())
    }

    pub(super) fn trackings(&self) -> impl Iterator<Item = Tracking> {
        let steps: u32 = self.steps.unwrap_or(if self.finishes() { STEPS_TO_FINISH } else { USUAL_STEPS });
        or(&self.particles, &[USUAL_PARTICLES]).flat_map(move |&particles| {
            or(&self.phase, &PHASES).map(move |&phase| Tracking { particles, steps, phase })
        })
    }
}
