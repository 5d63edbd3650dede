//! A whole run: which cases it has, and taking them from sources to results, one matrix at a time.
//!
//! A supervisor keeps the results and runs no kernel. Its worker, a second process, runs one case at a time.

mod budget;
mod check;
mod progress;
mod protocol;
mod start;
mod supervisor;
mod tally;
mod worker;
mod workers;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
pub(crate) use check::check;
use spmv_core::Extent;
use spmv_report::records::{Setting, Shard};
use spmv_report::store::criterion_pages;
pub(crate) use supervisor::bench;
pub(crate) use worker::{is_worker, serve};

use crate::device::{CPU, Device, Place};
use crate::kernel::Kernel;
use crate::options::Modes;
use crate::registry::Registry;
use crate::source::Source;
use crate::timing::CriterionDriver;
use crate::workload::{Case, Choice, LoadedInput, Part};
use crate::workloads::Request;

/// A request, resolved against the registry and the machine.
pub(crate) struct Run<'a> {
    request: &'a Request,
    modes: Modes,
    kernels: Vec<Kernel>,
    devices: Vec<Device>,
    /// The same on every input.
    settings: Vec<Setting>,
    part: Part,
}

/// What differs between `spmv bench` and `cargo bench`.
pub(crate) struct Front {
    pub(crate) folder: PathBuf,
    /// The command that repeats the run.
    pub(crate) command: String,
    pub(crate) criterion: Option<CriterionDriver>,
    /// Under `cargo bench`, whose users also expect to see what criterion prints.
    pub(crate) criterion_arguments: Option<Vec<String>>,
}

/// One matrix's cases, each with the name of its criterion group.
pub(crate) struct Job<'a> {
    source: Source,
    most_entries: Option<usize>,
    cases: Vec<(String, Case<'a>)>,
}

impl Job<'_> {
    /// The size of what it takes of its source, and the greatest on the way there.
    fn extents(&self) -> (Extent, Extent) {
        self.part_of(self.source.extents())
    }

    fn part_of(&self, (mut extent, peak): (Extent, Extent)) -> (Extent, Extent) {
        if let Some(most) = self.most_entries {
            extent.entries = extent.entries.min(most as f64);
        }
        (extent, peak)
    }

    /// The benchmark ids, as `GROUP/KERNEL`.
    pub(crate) fn ids(&self) -> impl Iterator<Item = String> {
        self.cases
            .iter()
            .flat_map(|(group, case)| case.kernels.iter().map(move |kernel| benchmark_id(group, kernel)))
    }
}

fn benchmark_id(group: &str, kernel: &Kernel) -> String {
    format!("{group}/{}", kernel.info().id())
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        registry: &Registry,
        request: &'a Request,
        modes: Modes,
        time_limit: Duration,
    ) -> Result<Self> {
        let registry: Registry = registry.with_plugins(&request.plugins()?, time_limit)?;
        let kernels: Vec<Kernel> = registry.select(request.workload, &request.kernels()?)?;
        // Against serial rivals alone, only one thread gives a fair ratio.
        let on_cpu = kernels.iter().filter(|kernel| kernel.device == CPU).map(Kernel::info);
        let mut rivals = on_cpu.filter(|info| info.is_rival()).peekable();
        let also_one: bool = rivals.peek().is_some() && rivals.all(|info| info.is_serial());
        let mut places: Vec<Place> = Place::all(&request.selection, also_one);
        places.retain(|place| kernels.iter().any(|kernel| kernel.device == place.device()));
        let devices: Vec<Device> = places.iter().copied().map(Device::open).collect::<Result<_>>()?;
        let Choice { tasks, part } = request.choice(modes)?;
        Ok(Self { request, modes, kernels, devices, settings: request.settings(&tasks, &places)?, part })
    }

    /// The cases that every input gets.
    fn cases(&self) -> Result<Vec<Case<'_>>> {
        let case = |setting: &Setting| {
            let place: Place = Place::of(setting)?;
            let device: &Device =
                self.devices.iter().find(|device| device.place() == place).expect("it was opened");
            Ok(Case::new(self.request.workload, setting.task.clone(), device, &self.kernels, self.modes))
        };
        self.settings.iter().map(case).collect()
    }

    fn load(&self, source: &Source) -> Result<Box<dyn LoadedInput>> {
        self.request.workload.load(source, &self.part.recipe)
    }

    /// The work on each matrix that has any, keeping the benchmarks whose ids `is_wanted` accepts. No matrix is
    /// loaded yet.
    pub(crate) fn jobs(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Job<'_>>> {
        let (cases, sources): (Vec<Case<'_>>, Vec<Source>) = (self.cases()?, self.request.sources()?);
        let names: Vec<String> = Source::benchmark_names(&sources);
        let mut jobs: Vec<Job<'_>> = Vec::new();
        for (source, name) in Shard::of(self.request.selection.shard, sources.into_iter().zip(names)) {
            let mut job = Job { source, most_entries: self.part.most_entries, cases: Vec::new() };
            for mut case in cases.iter().cloned() {
                let group: String =
                    criterion_pages::group_name(&name, &(case.setting().label() + &self.part.label));
                case.kernels.retain(|kernel| is_wanted(&benchmark_id(&group, kernel)));
                job.cases.extend((!case.kernels.is_empty()).then_some((group, case)));
            }
            jobs.extend((!job.cases.is_empty()).then_some(job));
        }
        Source::require_fetched(jobs.iter().map(|job| &job.source), &self.request.selection.cache)?;
        jobs.iter_mut().try_for_each(|job| job.source.spool())?;
        Ok(jobs)
    }
}
