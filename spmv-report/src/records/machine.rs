//! The record of where a run was made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::units::counted;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// A hash of the host's name, which tells alike machines apart.
    pub host: String,
    pub cpu: String,
    pub cpu_vendor: String,
    /// The cores that the process could use.
    pub cores: usize,
    /// The widest instruction set that our kernels have for this processor.
    pub isa: String,
    pub memory_bytes: u64,
    pub os: Option<String>,
    pub gpu: Option<String>,
    /// The newest CUDA version that the driver supports.
    pub cuda_driver: Option<String>,
    pub rustc: String,
    pub version: String,
    pub commit: Option<String>,
    pub features: Vec<String>,
    pub debug_build: bool,
    /// The version of each rival library, by backend, and the build of each plugin.
    pub rivals: BTreeMap<String, String>,
    /// The environment's variables that steer them.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    /// Whether the system does not tell how long threads wait for their cores.
    #[serde(default)]
    pub hides_waits: bool,
}

impl Machine {
    /// Whether the hardware and the build are the same, as on a cluster's nodes.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        *self == Self { host: self.host.clone(), memory_bytes: self.memory_bytes, ..other.clone() }
    }

    /// The kind of hardware that times on `device` (`cpu` or `gpu`) come from.
    pub fn hardware(&self, device: &str) -> String {
        match &self.gpu {
            Some(gpu) if device == "gpu" => gpu.clone(),
            _ => format!("{}, {}, {}", self.cpu, counted(self.cores, "core", "cores"), self.isa),
        }
    }

    /// What times depend on, by name, apart from our own code.
    pub(crate) fn conditions(&self) -> Vec<(String, String)> {
        let own: [(&str, Option<String>); 10] = [
            ("Processor", Some(format!("{} ({})", self.cpu, self.cpu_vendor))),
            ("Cores", Some(self.cores.to_string())),
            ("Instruction set", Some(self.isa.clone())),
            ("GPU", self.gpu.clone()),
            ("CUDA driver", self.cuda_driver.clone()),
            ("System", self.os.clone()),
            ("Compiler", Some(self.rustc.clone())),
            ("Profile", Some(if self.debug_build { "debug" } else { "release" }.into())),
            ("Features", Some(self.features.join(", ")).filter(|features| !features.is_empty())),
            ("spmv", Some(self.version.clone())),
        ];
        let rivals = self.rivals.iter().chain(&self.variables);
        let rivals = rivals.map(|(name, value)| (name.as_str(), Some(value.clone())));
        own.into_iter().chain(rivals).filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }
}
