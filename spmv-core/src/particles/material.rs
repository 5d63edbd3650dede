//! What a slab is made of. The figures are those of the OPAL accelerator code (PSI).

/// An element's properties. For another one, change a copy's fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Its name, in lower case.
    pub name: &'static str,
    /// Z.
    pub atomic_number: f64,
    /// In g/mol.
    pub molar_mass: f64,
    /// In g/cm^3.
    pub density: f64,
    /// In g/cm^2.
    pub radiation_length: f64,
    /// The mean excitation energy, in eV.
    pub excitation: f64,
    /// A2 to A5 of Andersen and Ziegler's fit, for energies below 0.6 MeV.
    pub fit: [f64; 4],
}

const fn material(name: &'static str, figures: [f64; 5], fit: [f64; 4]) -> Material {
    let [atomic_number, molar_mass, density, radiation_length, excitation] = figures;
    Material { name, atomic_number, molar_mass, density, radiation_length, excitation, fit }
}

impl Material {
    /// The built-in materials, graphite first.
    pub const ALL: &[Self] = &[
        material("graphite", [6.0, 12.0107, 2.21, 42.70, 79.0], [2.601, 1701.0, 1279.0, 0.01638]),
        material("graphite-r6710", [6.0, 12.0107, 1.88, 42.70, 79.0], [2.601, 1701.0, 1279.0, 0.01638]),
        material("beryllium", [4.0, 9.012, 1.848, 65.19, 63.7], [2.590, 966.0, 153.8, 0.03475]),
        material("aluminium", [13.0, 26.98, 2.70, 24.01, 166.0], [4.739, 2766.0, 164.5, 0.02023]),
        material("titanium", [22.0, 47.8, 4.54, 16.16, 233.0], [5.489, 5260.0, 651.1, 0.00893]),
        material("copper", [29.0, 63.54, 8.96, 12.86, 322.0], [4.194, 4649.0, 81.13, 0.02242]),
        material("molybdenum", [42.0, 95.94, 10.22, 9.80, 424.0], [7.248, 9545.0, 480.2, 0.005376]),
    ];

    /// The built-in material of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name: String = name.trim().to_lowercase().replace("aluminum", "aluminium");
        Self::ALL.iter().copied().find(|material| material.name == name)
    }
}
