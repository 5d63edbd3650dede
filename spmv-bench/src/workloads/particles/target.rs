//! The input of the particles workload: a material in a scenario.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Context, anyhow};
use clap::ValueEnum;
use spmv_core::Result;
use spmv_core::particles::{Material, Model, Slab};
use spmv_report::records::{Portrait, Shape};
use xxhash_rust::xxh3::xxh3_64;

use super::course::Course;
use super::operands::OnDevice;
use super::task::Tracking;
use crate::device::with_driver;
use crate::options::name_of;
use crate::workload::{Aim, Case, LoadedInput, Stage, Visit};

/// What becomes of 72 MeV protons that start 2 cm deep in graphite.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Scenario {
    /// 1 m thick, for a few steps: none finishes
    Default,
    /// 3 cm: all leave
    Exit,
    /// 4.17 cm: some stop, and the others leave
    Mixed,
    /// 1 m: all stop
    Stop,
}

/// As text, `MATERIAL:SCENARIO`.
#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub(super) material: Material,
    pub(super) scenario: Scenario,
}

impl Setup {
    pub(super) fn material(name: &str) -> anyhow::Result<Material> {
        let names = || Material::ALL.iter().map(|material| material.name).collect::<Vec<&str>>().join(", ");
        Material::named(name).with_context(|| format!("the materials are {}", names()))
    }
}

impl Display for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.material.name, name_of(&self.scenario))
    }
}

impl FromStr for Setup {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (material, scenario) =
            text.split_once(':').with_context(|| format!("`{text}` is not MATERIAL:SCENARIO"))?;
        let scenario: Scenario = Scenario::from_str(scenario, true).map_err(|error| anyhow!(error))?;
        Ok(Self { material: Self::material(material)?, scenario })
    }
}

/// The particles, and the most steps.
type Request = (usize, u32);

pub(super) struct Target {
    model: Model,
    /// The latest, which the next case as a rule shares.
    course: RefCell<Option<(Request, Course)>>,
}

impl Target {
    pub(super) fn new(Setup { material, scenario }: Setup) -> Result<Self> {
        let mut slab: Slab = Slab::default();
        slab.material = material;
        slab.thickness = match scenario {
            Scenario::Default | Scenario::Stop => 1.0,
            Scenario::Exit => 0.03,
            Scenario::Mixed => 0.0417,
        };
        Ok(Self { model: Model::new(&slab)?, course: RefCell::new(None) })
    }
}

impl LoadedInput for Target {
    fn shape(&self) -> Shape {
        let model = self.model.constants();
        let figures: [f64; 5] = [
            model.exit,
            model.mass_per_metre,
            model.bethe,
            model.per_excitation_squared,
            model.per_radiation_length,
        ];
        // In single precision, so that another build's rounding makes no other input.
        let fingerprint: u64 = xxh3_64(bytemuck::cast_slice(&figures.map(|figure| figure as f32)));
        Shape { fingerprint: format!("{fingerprint:016x}"), size: None }
    }

    fn portrait(&self) -> Option<Portrait> {
        None
    }

    fn with_operands(&self, case: &Case<'_>, _: Aim, visit: Visit<'_>) -> anyhow::Result<()> {
        let Tracking { particles, steps, phase } = case.axes();
        let mut latest = self.course.borrow_mut();
        latest.take_if(|(key, _)| *key != (particles, steps));
        let (_, course) = match &mut *latest {
            Some(known) => known,
            none => none.insert(((particles, steps), Course::new(self.model, particles, steps)?)),
        };
        with_driver!(case.device, |driver| visit(Stage::Final, &OnDevice { driver, course, phase }));
        Ok(())
    }
}
