//! The graph workload: a stream cut into batches, and each kernel's way through them.

mod cpu;
mod edges;
#[cfg(feature = "cuda")]
mod gpu;
mod runner;
mod schedule;

use std::rc::Rc;

pub(crate) use edges::Edges;
use runner::{GraphRunner, Keeper};
use schedule::Schedule;
use spmv_core::Extent;

use crate::device::Device;
use crate::registry::Kernel;
use crate::results::{Batching, Rejection};
use crate::workload::{Case, Entry};

/// Prepares each kernel of `case`, and verifies it after every batch.
pub(crate) fn enter<'a>(case: &Case<'a, Batching>, edges: &'a Edges) -> Result<Entry<'a>, Rejection> {
    let schedule: Rc<Schedule<'a>> = Rc::new(Schedule::new(edges.stream(), edges.reference()?, case.task));
    let device: &'a Device = case.device;
    #[cfg(feature = "cuda")]
    let resident: Option<Rc<gpu::Resident<'a>>> = match device {
        Device::Gpu(gpu) => Some(Rc::new(gpu::Resident::upload(gpu, &schedule)?)),
        Device::Cpu(_) => None,
    };
    Ok(Entry::new(case, schedule.work(), |kernel| {
        let keeper: Box<dyn Keeper + 'a> = match (kernel, device) {
            (Kernel::CpuGraph(kernel), Device::Cpu(cpu)) => {
                Box::new(cpu::CpuKeeper::new(kernel, cpu, &schedule)?)
            }
            #[cfg(feature = "cuda")]
            (Kernel::GpuGraph(kernel), _) if let Some(resident) = &resident => {
                Box::new(gpu::GpuKeeper::new(kernel, resident)?)
            }
            _ => unreachable!("a case has only the kernels of its workload and device"),
        };
        Ok(Box::new(GraphRunner { keeper, schedule: schedule.clone() }))
    }))
}

/// The host memory of a case with `on_host` kernels there: the stream, the reference, the deletions and the graphs.
pub(crate) fn memory(Extent { rows, cols, entries }: Extent, on_host: usize) -> f64 {
    (8.0 + 16.0 + 16.0) * entries + on_host.max(1) as f64 * (24.0 * entries + 8.0 * rows.max(cols))
}

pub(crate) fn serial_seconds(extent: Extent, batching: Batching) -> f64 {
    let rebuilds: f64 =
        if let Batching::Stream { batches, .. } = batching { (batches + 1) as f64 / 2.0 } else { 1.0 };
    15e-9 * extent.entries * rebuilds
}
