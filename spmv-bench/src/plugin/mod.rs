//! Kernels from users' shared libraries.
//!
//! A library is only ever loaded in a process of its own, its host. So its threading runtime meets no other, and its
//! crash, hang or stray write reaches nothing else.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has hosts"))]

mod abilities;
#[cfg(not(target_os = "linux"))]
mod absent;
#[cfg(target_os = "linux")]
mod host;
mod protocol;
#[cfg(target_os = "linux")]
mod remote;
mod session;

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use abilities::Abilities;
use anyhow::{Context, Result, ensure};
use protocol::{Declared, Description, Order};
use serde::{Deserialize, Serialize};
pub(crate) use session::Session;
use spmv_core::{KernelInfo, Parameter};
use xxhash_rust::xxh3::xxh3_64;
#[cfg(not(target_os = "linux"))]
pub(crate) use {absent::Remote, absent::serve_if_host};
#[cfg(target_os = "linux")]
pub(crate) use {host::serve_if_host, remote::Remote};

/// A shared library, and the word for it in its kernels' ids.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PluginFile {
    name: String,
    path: PathBuf,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Plugin {
    file: PluginFile,
    hash: u64,
    /// What it says that it is built on.
    library: Option<String>,
    /// For each exchange with its host.
    time_limit: Duration,
}

/// A registry's entry for one of a plugin's kernels.
#[derive(Clone, Debug)]
pub(crate) struct PluginKernel {
    info: KernelInfo,
    pub(crate) plugin: Arc<Plugin>,
    /// Its place among the plugin's.
    index: usize,
    abilities: Abilities,
}

impl PluginFile {
    /// `libmine.so.1` and `mine.so` are both `mine`.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let stem: String = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        let name: &str = stem.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(&stem);
        // A bare name would be looked up among the system's libraries.
        let path: PathBuf = path::absolute(path).context("a plugin needs a file's name")?;
        Ok(Self { name: word(name), path })
    }

    /// Another build of it.
    pub(crate) fn at(&self, path: &Path) -> Result<Self> {
        Ok(Self { name: self.name.clone(), ..Self::new(path)? })
    }

    fn hash(&self) -> Result<u64> {
        Ok(xxh3_64(&fs::read(&self.path)?))
    }

    /// Asks the library what it has.
    pub(crate) fn kernels(&self, time_limit: Duration) -> Result<Vec<PluginKernel>> {
        let load = || {
            let hash: u64 = self.hash()?;
            let Description { library, kernels } =
                Remote::start(time_limit, &[])?.ask(&Order::Load(self.path.clone()), &[])?;
            ensure!(!kernels.is_empty(), "it declares no kernel");
            let plugin: Arc<Plugin> = Arc::new(Plugin { file: self.clone(), hash, library, time_limit });
            kernels
                .into_iter()
                .enumerate()
                .map(|(index, own)| PluginKernel::new(&plugin, index, own))
                .collect()
        };
        load().with_context(|| format!("cannot load the plugin {}", self.path.display()))
    }
}

impl Plugin {
    /// Its name and build, for a run's record.
    pub(crate) fn version(&self) -> (String, String) {
        let library: String = self.library.as_ref().map_or(String::new(), |library| format!("{library}, "));
        (format!("plugin-{}", self.file.name), format!("{library}build {:08x}", self.hash as u32))
    }
}

impl PluginKernel {
    fn new(plugin: &Arc<Plugin>, index: usize, declared: Declared) -> Result<Self> {
        let Declared { name, summary, abilities, parameters } = declared;
        let own: String = name.map_or(String::new(), |name| format!("-{}", word(&name)));
        let id: &'static str = format!("plugin-{}{own}", plugin.file.name).leak();
        ensure!(abilities.has_a_precision(), "{id} declares neither SPMV_F64 nor SPMV_F32");
        let mut info: KernelInfo =
            KernelInfo::new(id, summary.map_or("A plugin's kernel", |summary| summary.leak()));
        for (name, values) in parameters {
            let name: &'static str = word(&name).leak();
            let values: Option<Vec<usize>> = values.into_iter().map(|value| value.try_into().ok()).collect();
            let values: Vec<usize> = values
                .filter(|values| !values.is_empty() && !name.is_empty())
                .with_context(|| format!("{id} needs a name and values from 0 for its parameter `{name}`"))?;
            ensure!(info.parameters().all(|other| other.name() != name), "{id} has two parameters `{name}`");
            info = info.with_parameter(Parameter::choice(name, values.leak()));
        }
        let info: KernelInfo = if abilities.is_serial() { info.serial() } else { info };
        Ok(Self { info, plugin: plugin.clone(), index, abilities })
    }

    pub(crate) fn is_cuda(&self) -> bool {
        self.abilities.is_cuda()
    }

    /// The value of each parameter: that of the id, or else the first.
    fn settings(&self) -> Vec<i64> {
        let value = |parameter: &Parameter| self.info.setting(parameter).or(parameter.values().next());
        self.info.parameters().filter_map(value).map(|value| value as i64).collect()
    }
}

impl AsMut<KernelInfo> for PluginKernel {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}

/// Without the characters that mean something in an id, a glob or a path.
fn word(text: &str) -> String {
    text.replace(|character: char| !character.is_alphanumeric() && character != '_', "-")
}
