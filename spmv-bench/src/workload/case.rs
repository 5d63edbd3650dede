//! The cases that a selection asks for on each input.

use anyhow::{Result, ensure};
use spmv_core::Extent;

use super::watch::{Watch, Witness};
use crate::device::{Device, Place};
use crate::keyed::distinct;
use crate::options::{Modes, Selection};
use crate::registry::Kernel;
use crate::results::{Phase, Setting, Task, Workload};
use crate::{graph, particles, product};

/// One task that several kernels do on one device.
#[derive(Clone)]
pub(crate) struct Case<'a, T = Task> {
    pub(crate) device: &'a Device,
    pub(crate) kernels: Vec<&'a Kernel>,
    pub(crate) task: T,
    pub(crate) modes: Modes,
    pub(crate) witness: Option<&'a dyn Witness>,
}

/// The devices that `kernels` need: a pool for each thread count, and the GPU.
pub(crate) fn devices(selection: &Selection, kernels: &[Kernel]) -> Result<Vec<Device>> {
    let on_cpu = || kernels.iter().filter(|kernel| kernel.is_on_cpu()).map(Kernel::info);
    // Against serial rivals alone, only one thread gives a fair ratio.
    let mut rivals = on_cpu().filter(|info| info.is_rival()).peekable();
    let also_one: bool = rivals.peek().is_some() && rivals.all(|info| info.is_serial());
    let pools: Vec<Place> = Place::pools(selection, also_one);
    let is_needed = |place: &Place| kernels.iter().any(|kernel| kernel.is_on_cpu() == (*place != Place::Gpu));
    pools.into_iter().chain([Place::Gpu]).filter(is_needed).map(Device::open).collect()
}

/// Every combination of the selection's axes at each of `places`, each once. They need no device, so a gate can hand
/// them to other builds.
pub(crate) fn settings(selection: &Selection, modes: Modes, places: &[Place]) -> Result<Vec<Setting>> {
    selection.refuse_idle_flags(modes)?;
    let tasks: Vec<Task> = match selection.workload {
        Workload::Product => product::tasks(selection, modes)?.into_iter().map(Task::Product).collect(),
        Workload::Graph => selection.graph.batchings().into_iter().map(Task::Graph).collect(),
        Workload::Particles => selection.particles.trackings().map(Task::Particles).collect(),
    };
    let settings = tasks.iter().flat_map(|task| {
        let needs_gpu: bool = task.tracking().is_some_and(|tracking| tracking.phase == Phase::Transfer);
        places
            .iter()
            .filter(move |&&place| !needs_gpu || place == Place::Gpu)
            .map(|place| place.setting(task.clone()))
    });
    let settings: Vec<Setting> = distinct(settings, Setting::label);
    ensure!(!settings.is_empty() || places.is_empty(), "--phase transfer needs the kernel gpu-transport");
    Ok(settings)
}

/// A case for each of the selection's settings on `devices`.
pub(crate) fn cases<'a>(
    selection: &Selection,
    modes: Modes,
    kernels: &'a [Kernel],
    devices: &'a [Device],
) -> Result<Vec<Case<'a>>> {
    let places: Vec<Place> = devices.iter().map(Device::place).collect();
    let case = |setting: Setting| {
        let place: Place = Place::of(&setting)?;
        let device: &Device =
            devices.iter().find(|device| device.place() == place).expect("it gave the place");
        Ok(Case::new(setting.task, device, kernels, modes))
    };
    settings(selection, modes, &places)?.into_iter().map(case).collect()
}

impl<'a, T> Case<'a, T> {
    pub(crate) fn with_task<U>(&self, task: U) -> Case<'a, U> {
        Case {
            device: self.device,
            kernels: self.kernels.clone(),
            task,
            modes: self.modes,
            witness: self.witness,
        }
    }

    pub(crate) fn watch(&self) -> Watch<'a> {
        Watch { device: self.device, witness: self.witness }
    }
}

impl<'a> Case<'a> {
    /// With those of `kernels` that run on `device`.
    pub(crate) fn new(task: Task, device: &'a Device, kernels: &'a [Kernel], modes: Modes) -> Self {
        let is_on_device = |kernel: &&Kernel| kernel.is_on_cpu() == device.as_cpu().is_some();
        let modes: Modes = Modes { cold: task.is_cold(), ..modes };
        Self { device, kernels: kernels.iter().filter(is_on_device).collect(), task, modes, witness: None }
    }

    pub(crate) fn setting(&self) -> Setting {
        self.device.place().setting(self.task.clone())
    }

    /// The host memory that it needs at most, on an input of this size.
    pub(crate) fn memory(&self, extent: Extent) -> f64 {
        let on_host: usize = if self.device.as_cpu().is_some() { self.kernels.len() } else { 0 };
        match &self.task {
            Task::Product(task) => product::memory(&self.with_task(task.clone()), extent),
            Task::Graph(_) => graph::memory(extent, on_host),
            Task::Particles(tracking) => particles::memory(tracking.particles, on_host),
        }
    }

    /// Roughly how many seconds it takes, for telling the time left.
    pub(crate) fn effort(&self, extent: Extent, with_criterion: bool) -> f64 {
        let serial_call: f64 = match &self.task {
            Task::Product(task) => (extent.entries + extent.rows) * (1.0 + task.k as f64 / 4.0) * 1e-9,
            Task::Graph(batching) => graph::serial_seconds(extent, *batching),
            Task::Particles(tracking) => particles::serial_seconds(*tracking),
        };
        let call: f64 = serial_call / self.device.as_cpu().map_or(100, |cpu| cpu.executor().threads()) as f64;
        let criterion: f64 = if with_criterion { 0.8 + 11.0 * call } else { 0.0 };
        self.kernels.len() as f64
            * (2.0 * serial_call + self.modes.rounds as f64 * (0.01 + 2.0 * call) + criterion)
    }
}
