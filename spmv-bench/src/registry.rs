//! The kernels of all workloads and backends, and choosing among them by id or glob.

use std::iter;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use globset::{Glob, GlobMatcher};
use spmv_core::KernelInfo;
use spmv_report::text::split_patterns;

use crate::device::{CPU, GPU};
use crate::kernel::Kernel;
use crate::plugin::PluginFile;
use crate::workload::Workload;
use crate::workloads::{PRODUCT, WORKLOADS};

/// The kernels that a run can choose from. The default has all of this build's.
#[derive(Clone, Debug)]
pub struct Registry {
    /// Each after the name of its workload.
    kernels: Vec<(&'static str, Kernel)>,
}

impl Default for Registry {
    fn default() -> Self {
        let of = |workload: &&dyn Workload| iter::repeat(workload.name()).zip(workload.kernels());
        Self { kernels: WORKLOADS.iter().flat_map(of).collect() }
    }
}

impl Registry {
    /// Adds a CPU kernel for the product, in place of any with the same name.
    pub fn with_cpu_kernel(self, kernel: spmv_cpu::product::Kernel) -> Self {
        self.with(PRODUCT.name(), Kernel::new(CPU, kernel))
    }

    /// Adds a GPU kernel for the product, in place of any with the same name.
    #[cfg(feature = "cuda")]
    pub fn with_gpu_kernel(self, kernel: spmv_gpu::product::Kernel) -> Self {
        self.with(PRODUCT.name(), Kernel::new(GPU, kernel))
    }

    /// With the kernels of `files` too, each of whose steps may take `time_limit`.
    pub(crate) fn with_plugins(&self, files: &[PluginFile], time_limit: Duration) -> Result<Self> {
        let mut registry: Self = self.clone();
        for file in files {
            for entry in file.kernels(time_limit)? {
                let kernel: Kernel = Kernel::new(if entry.is_cuda() { GPU } else { CPU }, entry);
                let id: &str = kernel.info().name();
                ensure!(
                    cfg!(feature = "cuda") || kernel.device == CPU,
                    "{id} runs on a GPU, so it needs an spmv that was built with --features cuda"
                );
                ensure!(
                    registry.kernels(PRODUCT).all(|known| known.info().name() != id),
                    "two kernels would be called {id}; rename a file or a kernel"
                );
                registry.kernels.push((PRODUCT.name(), kernel));
            }
        }
        Ok(registry)
    }

    fn with(mut self, workload: &'static str, kernel: Kernel) -> Self {
        self.kernels
            .retain(|(owner, known)| (*owner, known.info().name()) != (workload, kernel.info().name()));
        self.kernels.push((workload, kernel));
        self
    }

    pub(crate) fn kernels(&self, workload: &'static dyn Workload) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().filter(move |(owner, _)| *owner == workload.name()).map(|(_, kernel)| kernel)
    }

    /// The kernels that a comma-separated list of ids and globs names, each once.
    pub(crate) fn select(&self, workload: &'static dyn Workload, list: &str) -> Result<Vec<Kernel>> {
        let mut selected: Vec<Kernel> = Vec::new();
        for pattern in split_patterns(list) {
            for kernel in self.matching(workload, &pattern)? {
                if selected.iter().all(|known| known.info().id() != kernel.info().id()) {
                    selected.push(kernel);
                }
            }
        }
        Ok(selected)
    }

    pub(crate) fn matching(&self, workload: &'static dyn Workload, pattern: &str) -> Result<Vec<Kernel>> {
        let (glob, settings) = pattern.split_at(pattern.find(':').unwrap_or(pattern.len()));
        let matcher: GlobMatcher = Glob::new(glob)
            .with_context(|| format!("`{glob}` is not a kernel id or a glob"))?
            .compile_matcher();
        let names_in = |workload: &'static dyn Workload| {
            self.kernels(workload).map(|kernel| kernel.info().name()).filter(|name| matcher.is_match(name))
        };
        let mut names: Vec<&str> = names_in(workload).collect();
        if names.is_empty() {
            if let Some((_, reason)) =
                workload.missing_kernels().into_iter().find(|(name, _)| matcher.is_match(name))
            {
                bail!("{glob} is unavailable: {reason}");
            }
            if let Some(other) = WORKLOADS.iter().find(|&&other| names_in(other).next().is_some()) {
                bail!("{glob} belongs to the workload `{}`, and not to `{}`", other.name(), workload.name());
            }
            // `select` words the error, with the names that there are.
            names.push(glob);
        }
        let select =
            |name: &str| KernelInfo::select(self.kernels(workload).cloned(), &format!("{name}{settings}"));
        Ok(names.into_iter().map(select).collect::<Result<_, _>>()?)
    }
}
