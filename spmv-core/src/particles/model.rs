//! A slab's parameters, and the constants that a step needs of them.

use super::material::Material;
use super::physics::{ELECTRON_MASS, PROTON_MASS, stopping_power};
use crate::{Error, Result};

/// In m/s.
const LIGHT_SPEED: f64 = 299_792_458.0;
/// Bethe's coefficient, in MeV cm^2/mol.
const K: f64 = 0.307_075;
const AVOGADRO: f64 = 6.022_140_76e23;
const TAIL_CHANCE: f64 = 0.0047;
/// The range of a positive parameter. Within it no product of them overflows.
const POSITIVE: std::ops::RangeInclusive<f64> = 1e-20..=1e9;

/// A uniform slab across z. The default is a metre of graphite from z = 0, in steps of a picosecond.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slab {
    /// What it is made of.
    pub material: Material,
    /// The z of its entry face, in metres. A particle exactly there is outside.
    pub entry: f64,
    /// In metres.
    pub thickness: f64,
    /// In seconds.
    pub time_step: f64,
    /// Whether energies straggle and particles scatter.
    pub has_noise: bool,
    /// Whether scattering has its Rutherford tail.
    pub has_tail: bool,
    /// The key of the random numbers.
    pub seed: u64,
}

impl Default for Slab {
    fn default() -> Self {
        let material: Material = Material::ALL[0];
        Self {
            material,
            entry: 0.0,
            thickness: 1.0,
            time_step: 1e-12,
            has_noise: true,
            has_tail: true,
            seed: 0,
        }
    }
}

/// A slab whose parameters have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Model(Constants);

/// `Constants` in the GPU's `particles_step.cu` mirrors it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Constants {
    /// The z of the entry face.
    pub entry: f64,
    /// The z of the exit face.
    pub exit: f64,
    /// The path of light in a step, in metres.
    pub light_path: f64,
    /// The g/cm^2 in a metre.
    pub mass_per_metre: f64,
    /// K Z / A.
    pub bethe: f64,
    /// 1 / I^2, with I in MeV.
    pub per_excitation_squared: f64,
    /// A2 to A5.
    pub fit: [f64; 4],
    /// Takes the fit's cross-section to MeV cm^2/g.
    pub fit_scale: f64,
    /// Bohr's variance for each g/cm^2, or 0.
    pub straggling: f64,
    /// Radiation lengths in a metre.
    pub per_radiation_length: f64,
    /// 13.6 MeV / M, or 0.
    pub highland: f64,
    /// The generator's key.
    pub key: [u32; 2],
    /// A random word below this gives a kick from the tail.
    pub tail_below: u32,
}

impl Model {
    /// Refuses a parameter that is not finite, or but for `entry` not from 10^-20 to 10^9.
    pub fn new(slab: &Slab) -> Result<Self> {
        let Slab { material, entry, thickness, time_step, .. } = *slab;
        let Material { atomic_number, molar_mass, density, radiation_length, excitation, fit, .. } = material;
        let positives: [(&str, f64); 7] = [
            ("thickness", thickness),
            ("time step", time_step),
            ("atomic number", atomic_number),
            ("molar mass", molar_mass),
            ("density", density),
            ("radiation length", radiation_length),
            ("excitation energy", excitation),
        ];
        let mut positives =
            positives.into_iter().chain(fit.map(|coefficient| ("fit coefficient", coefficient)));
        if let Some((name, value)) = positives.find(|(_, value)| !POSITIVE.contains(value)) {
            let (least, most): (f64, f64) = POSITIVE.into_inner();
            return Err(Error::InvalidArgument(format!(
                "the {name} is {value:e}, and must be from {least:e} to {most:e}"
            )));
        }
        if !entry.is_finite() {
            return Err(Error::InvalidArgument(format!("the entry face is at {entry}, and must be finite")));
        }
        let (bethe, noise): (f64, f64) = (K * atomic_number / molar_mass, u8::from(slab.has_noise).into());
        Ok(Self(Constants {
            entry,
            exit: entry + thickness,
            light_path: LIGHT_SPEED * time_step,
            mass_per_metre: 100.0 * density,
            bethe,
            per_excitation_squared: (1e-6 * excitation).powi(-2),
            fit,
            fit_scale: 1e-21 * AVOGADRO / molar_mass,
            straggling: noise * bethe * ELECTRON_MASS,
            per_radiation_length: 100.0 * density / radiation_length,
            highland: noise * 13.6 / PROTON_MASS,
            key: [slab.seed as u32, (slab.seed >> 32) as u32],
            tail_below: if slab.has_tail { (TAIL_CHANCE * 2f64.powi(32)) as u32 } else { 0 },
        }))
    }

    /// The mass stopping power in MeV cm^2/g, for a kinetic energy in MeV.
    pub fn stopping_power(&self, energy: f64) -> f64 {
        stopping_power(&self.0, energy, energy * (energy + 2.0 * PROTON_MASS) / (PROTON_MASS * PROTON_MASS))
    }

    /// For the backends.
    #[doc(hidden)]
    pub fn constants(&self) -> &Constants {
        &self.0
    }
}
