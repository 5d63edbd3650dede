//! A graph on the GPU, whose edges are there before any timing.

use std::borrow::Cow;
use std::rc::Rc;
use std::time::Duration;

use spmv_core::Result;
use spmv_core::graph::Edge;
use spmv_gpu::graph::{Graph, Kernel};
use spmv_gpu::{DeviceBuffer, DeviceSlice, Executor};

use super::runner::{Keeper, Phases};
use super::schedule::{Schedule, Step};
use crate::device::Gpu;

/// What all kernels of a case read.
pub(super) struct Resident<'a> {
    executor: &'a Executor,
    vertices: usize,
    edges: DeviceBuffer<Edge>,
    expired: DeviceBuffer<Edge>,
}

impl<'a> Resident<'a> {
    pub(super) fn upload(gpu: &'a Gpu, schedule: &Schedule<'_>) -> Result<Self> {
        let executor: &Executor = gpu.executor()?;
        let (edges, expired) =
            (executor.upload(&schedule.stream.edges)?, executor.upload(&schedule.expired)?);
        Ok(Self { executor, vertices: schedule.stream.vertices, edges, expired })
    }
}

pub(super) struct GpuKeeper<'a> {
    merges: bool,
    resident: Rc<Resident<'a>>,
    graph: Graph,
}

impl<'a> GpuKeeper<'a> {
    pub(super) fn new(kernel: &Kernel, resident: &Rc<Resident<'a>>) -> Result<Self> {
        let graph: Graph = kernel.prepare(resident.vertices, resident.executor)?;
        Ok(Self { merges: kernel.merges(), resident: resident.clone(), graph })
    }
}

impl Keeper for GpuKeeper<'_> {
    fn merges(&self) -> bool {
        self.merges
    }

    fn take(&mut self, step: &Step, merges: bool, phases: Option<&mut Phases>) -> Result<Duration> {
        let Resident { executor, edges, expired, .. } = &*self.resident;
        let [window, arrived, expired]: [&DeviceSlice<Edge>; 3] =
            [&edges[step.window.clone()], &edges[step.arrived.clone()], &expired[step.expired.clone()]];
        if !merges {
            self.graph.stage(window)?;
        }
        let call =
            |graph: &mut Graph| if merges { graph.merge(arrived, expired) } else { graph.rebuild(window) };
        executor.time(|| match phases {
            None => call(&mut self.graph),
            Some(phases) => self.graph.phases_of(call).map(|own| phases.extend(own)),
        })
    }

    fn pattern(&self) -> Result<[Cow<'_, [u32]>; 2]> {
        let download = |from: &DeviceSlice<u32>| {
            let mut to: Vec<u32> = vec![0; from.len()];
            self.resident.executor.download(from, &mut to).map(|()| Cow::Owned(to))
        };
        Ok([download(self.graph.offsets())?, download(self.graph.columns())?])
    }

    fn bytes(&self) -> usize {
        self.graph.bytes()
    }
}
