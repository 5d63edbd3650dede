//! The kernels of all workloads and backends, and choosing among them by id or glob.

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use globset::{Glob, GlobMatcher};
use spmv_core::KernelInfo;

use crate::particles::{self, Backend};
use crate::results::{Workload, name_of};

/// The kernels that a run can choose from. The default has all of this build's.
#[derive(Clone, Debug)]
pub struct Registry {
    kernels: Vec<Kernel>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kernel {
    Cpu(spmv_cpu::product::Kernel),
    #[cfg(feature = "cuda")]
    Gpu(spmv_gpu::product::Kernel),
    CpuGraph(spmv_cpu::graph::Kernel),
    #[cfg(feature = "cuda")]
    GpuGraph(spmv_gpu::graph::Kernel),
    Particles(Backend),
}

impl Kernel {
    pub(crate) fn info(&self) -> &KernelInfo {
        match self {
            Self::Cpu(kernel) => kernel.info(),
            #[cfg(feature = "cuda")]
            Self::Gpu(kernel) => kernel.info(),
            Self::CpuGraph(kernel) => kernel.info(),
            #[cfg(feature = "cuda")]
            Self::GpuGraph(kernel) => kernel.info(),
            Self::Particles(backend) => &backend.info,
        }
    }

    pub(crate) fn workload(&self) -> Workload {
        match self {
            Self::CpuGraph(_) => Workload::Graph,
            #[cfg(feature = "cuda")]
            Self::GpuGraph(_) => Workload::Graph,
            Self::Particles(_) => Workload::Particles,
            _ => Workload::Product,
        }
    }

    pub(crate) fn is_on_cpu(&self) -> bool {
        match self {
            Self::Particles(backend) => backend.is_on_cpu(),
            _ => matches!(self, Self::Cpu(_) | Self::CpuGraph(_)),
        }
    }
}

impl AsMut<KernelInfo> for Kernel {
    fn as_mut(&mut self) -> &mut KernelInfo {
        match self {
            Self::Cpu(kernel) => kernel.as_mut(),
            #[cfg(feature = "cuda")]
            Self::Gpu(kernel) => kernel.as_mut(),
            Self::CpuGraph(kernel) => kernel.as_mut(),
            #[cfg(feature = "cuda")]
            Self::GpuGraph(kernel) => kernel.as_mut(),
            Self::Particles(backend) => &mut backend.info,
        }
    }
}

impl Default for Registry {
    fn default() -> Self {
        let mut kernels: Vec<Kernel> = spmv_cpu::product::kernels().into_iter().map(Kernel::Cpu).collect();
        #[cfg(feature = "cuda")]
        kernels.extend(spmv_gpu::product::kernels().into_iter().map(Kernel::Gpu));
        kernels.extend(spmv_cpu::graph::kernels().into_iter().map(Kernel::CpuGraph));
        #[cfg(feature = "cuda")]
        kernels.extend(spmv_gpu::graph::kernels().into_iter().map(Kernel::GpuGraph));
        kernels.extend(particles::backends().into_iter().map(Kernel::Particles));
        Self { kernels }
    }
}

impl Registry {
    /// Adds a CPU kernel for the product, in place of any with the same name.
    pub fn with_cpu_kernel(self, kernel: spmv_cpu::product::Kernel) -> Self {
        self.with(Kernel::Cpu(kernel))
    }

    /// Adds a GPU kernel for the product, in place of any with the same name.
    #[cfg(feature = "cuda")]
    pub fn with_gpu_kernel(self, kernel: spmv_gpu::product::Kernel) -> Self {
        self.with(Kernel::Gpu(kernel))
    }

    fn with(mut self, kernel: Kernel) -> Self {
        self.kernels.retain(|known| {
            (known.workload(), known.info().name()) != (kernel.workload(), kernel.info().name())
        });
        self.kernels.push(kernel);
        self
    }

    pub(crate) fn kernels(&self, workload: Workload) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().filter(move |kernel| kernel.workload() == workload)
    }

    /// The kernels that this build leaves out, each with the reason.
    pub(crate) fn missing(workload: Workload) -> Vec<(&'static str, &'static str)> {
        match workload {
            Workload::Product => {
                [spmv_cpu::product::missing_kernels(), spmv_gpu::product::missing_kernels()].concat()
            }
            Workload::Graph => spmv_gpu::graph::missing_kernels(),
            Workload::Particles => particles::missing_backends(),
        }
    }

    /// The kernels that a comma-separated list of ids and globs names, each once.
    pub(crate) fn select(&self, workload: Workload, list: &str) -> Result<Vec<Kernel>> {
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

    pub(crate) fn matching(&self, workload: Workload, pattern: &str) -> Result<Vec<Kernel>> {
        let (glob, settings) = pattern.split_at(pattern.find(':').unwrap_or(pattern.len()));
        let matcher: GlobMatcher = Glob::new(glob)
            .with_context(|| format!("`{glob}` is not a kernel id or a glob"))?
            .compile_matcher();
        let names_in = |workload: Workload| {
            self.kernels(workload).map(|kernel| kernel.info().name()).filter(|name| matcher.is_match(name))
        };
        let mut names: Vec<&str> = names_in(workload).collect();
        if names.is_empty() {
            if let Some((_, reason)) =
                Self::missing(workload).into_iter().find(|(name, _)| matcher.is_match(name))
            {
                bail!("{glob} is unavailable: {reason}");
            }
            if let Some(other) =
                Workload::value_variants().iter().find(|&&other| names_in(other).next().is_some())
            {
                bail!(
                    "{glob} belongs to the workload `{}`, and not to `{}`",
                    name_of(other),
                    name_of(&workload)
                );
            }
            // `select` words the error, with the names that there are.
            names.push(glob);
        }
        let select =
            |name: &str| KernelInfo::select(self.kernels(workload).cloned(), &format!("{name}{settings}"));
        Ok(names.into_iter().map(select).collect::<Result<_, _>>()?)
    }
}

/// Splits at commas, except those between one id's parameters.
pub(crate) fn split_patterns(list: &str) -> Vec<String> {
    let mut patterns: Vec<String> = Vec::new();
    for piece in list.split(',').map(str::trim).filter(|piece| !piece.is_empty()) {
        match patterns.last_mut() {
            Some(id) if piece.contains('=') && !piece.contains(':') => *id = format!("{id},{piece}"),
            _ => patterns.push(piece.to_owned()),
        }
    }
    patterns
}
