//! A build's part in a gate: it prepares a case, and takes a turn whenever it is told to.

use std::env;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use spmv_report::keyed::distinct;
use spmv_report::records::{Rejection, Shape};

use super::placement::scatter_heap;
use super::protocol::{Greeting, Opened, Opening, Order, PLUGINS};
use crate::device::{Device, Place};
use crate::exit::Exit;
use crate::kernel::Kernel;
use crate::options::Modes;
use crate::plugin::PluginFile;
use crate::process::inside::{Orders, StepReporter, reply};
use crate::registry::Registry;
use crate::runner::{self, Each, Watched};
use crate::source::{Cache, Source};
use crate::timing::Turn;
use crate::workload::{Case, LoadedInput, Workload};
use crate::{machine, workloads};

/// Their time goes into code that is not ours, or is only a yardstick, so `*` leaves them out.
const LIBRARIES: [&str; 5] = ["mkl", "cusparse", "sprs", "faer", "reference"];

struct Side<'a> {
    registry: &'a Registry,
    cache: &'a Cache,
    orders: Orders,
    devices: Vec<Device>,
    matrix: Option<(Source, Shape, Box<dyn LoadedInput>)>,
}

/// Carries out the orders on standard input until it ends.
pub(crate) fn serve(registry: &Registry, cache: &Cache) -> Result<Exit> {
    scatter_heap();
    let plugins: Vec<PluginFile> =
        env::var(PLUGINS).map_or(Ok(Vec::new()), |list| serde_json::from_str(&list))?;
    // The gate keeps the time.
    let registry: &Registry = &registry.with_plugins(&plugins, Duration::from_secs(u32::MAX.into()))?;
    let mut side: Side<'_> =
        Side { registry, cache, orders: Orders::await_them(), devices: Vec::new(), matrix: None };
    let mut next: Option<Order> = side.orders.next()?;
    while let Some(order) = next {
        next = match order {
            Order::Greet { workload, patterns } => {
                reply(greet(registry, workloads::named(&workload)?, &patterns)?);
                side.orders.next()?
            }
            Order::Open(opening) => side.open(*opening)?,
            Order::Turn { .. } => bail!("no case is open"),
        };
    }
    Ok(Exit::Fine)
}

fn greet(registry: &Registry, workload: &'static dyn Workload, patterns: &[String]) -> Result<Greeting> {
    let (mut kernels, mut misses): (Vec<Kernel>, Vec<Option<String>>) = (Vec::new(), Vec::new());
    for pattern in patterns {
        let found: Result<Vec<Kernel>> = registry.matching(workload, pattern);
        misses.push(found.as_ref().err().map(|error| format!("{error:#}")));
        let is_wanted = |kernel: &Kernel| pattern != "*" || !LIBRARIES.contains(&kernel.info().backend());
        kernels.extend(found.into_iter().flatten().filter(is_wanted));
    }
    let places = [Place::Cpu { threads: 1, isa: spmv_cpu::Isa::best() }, Place::Gpu];
    let is_needed = |place: &Place| kernels.iter().any(|kernel| kernel.device == place.device());
    let devices: Vec<Device> =
        places.into_iter().filter(is_needed).map(Device::open).collect::<Result<_>>()?;
    let offer = |kernel: &Kernel| (kernel.info().id(), kernel.device.to_owned());
    Ok(Greeting {
        machine: machine::detect(&devices, &kernels),
        kernels: distinct(kernels.iter().map(offer), Clone::clone),
        misses,
        knows_calls_and_values: true,
    })
}

impl Side<'_> {
    /// Serves one case, and returns the order that ends it.
    fn open(
        &mut self,
        Opening { matrix, loading, setting, kernels, were_verified }: Opening,
    ) -> Result<Option<Order>> {
        let workload: &dyn Workload = workloads::named(&setting.task.workload)?;
        self.matrix.take_if(|(known, ..)| known.text() != matrix);
        if self.matrix.is_none() {
            let source: Result<Source> = workload.source(&matrix, self.cache);
            match source.and_then(|source| Ok((workload.load(&source, &loading)?, source))) {
                Ok((loaded, source)) => self.matrix = Some((source, loaded.shape(), loaded)),
                Err(error) => {
                    reply(Err::<Opened, String>(format!("{error:#}")));
                    return self.orders.next();
                }
            }
        }
        let place: Place = Place::of(&setting)?;
        if self.devices.iter().all(|device| device.place() != place) {
            let device: Device = Device::open(place)?;
            // Plans are made on the pool's first thread, which has a heap of its own.
            device.as_cpu().inspect(|cpu| cpu.pool().run(scatter_heap));
            self.devices.push(device);
        }
        let device: &Device = self.devices.iter().find(|device| device.place() == place).expect("it is open");
        let (source, shape, matrix) = self.matrix.as_ref().expect("it is loaded");
        let kernels: Vec<Kernel> = self.registry.select(workload, &kernels.join(","))?;
        let reporter: StepReporter = StepReporter::new(Default::default());
        let case: Case<'_> =
            Case::new(workload, workload.interpret(&setting.task)?, device, &kernels, Modes::default());
        runner::lend(&Case { reporter: Some(&reporter), ..case }, &**matrix, were_verified, |mut plans| {
            let rejections: Vec<Option<Rejection>> =
                plans.iter().map(|plan| plan.as_ref().err().cloned()).collect();
            reply(Ok::<Opened, String>(Opened {
                shape: shape.clone(),
                rejections,
                reading: source.reading().map(str::to_owned),
            }));
            take_turns(&self.orders, &mut plans)
        })
    }
}

/// Returns the first order that asks for something else.
fn take_turns(orders: &Orders, plans: &mut Each<Watched<'_>>) -> Result<Option<Order>> {
    let mut turns: Vec<Option<Turn>> = vec![None; plans.len()];
    loop {
        let (kernel, length): (usize, Duration) = match orders.next()? {
            Some(Order::Turn { kernel, microseconds }) => (kernel, Duration::from_micros(microseconds)),
            other => return Ok(other),
        };
        let plan: &mut Watched<'_> =
            plans.get_mut(kernel).and_then(|plan| plan.as_mut().ok()).context("no such plan")?;
        let turn = turns[kernel].map_or_else(|| Turn::lasting(length, plan), Ok);
        let time = turn.and_then(|turn| turns[kernel].insert(turn).take(plan));
        reply(time.map_err(|error| error.to_string()));
    }
}
