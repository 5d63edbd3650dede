//! A graph in a pinned pool.

use std::borrow::Cow;
use std::rc::Rc;
use std::time::Duration;

use spmv_core::Result;
use spmv_core::graph::Edge;
use spmv_cpu::graph::{Graph, Kernel};

use super::runner::{Keeper, Phases};
use super::schedule::{Schedule, Step};
use crate::device::Cpu;
use crate::timing::timed;

pub(super) struct CpuKeeper<'a> {
    kernel: &'a Kernel,
    cpu: &'a Cpu,
    schedule: Rc<Schedule<'a>>,
    graph: Graph,
}

impl<'a> CpuKeeper<'a> {
    pub(super) fn new(kernel: &'a Kernel, cpu: &'a Cpu, schedule: &Rc<Schedule<'a>>) -> Result<Self> {
        let graph: Graph = kernel.prepare(schedule.stream.vertices, cpu.executor())?;
        Ok(Self { kernel, cpu, schedule: schedule.clone(), graph })
    }
}

impl Keeper for CpuKeeper<'_> {
    fn merges(&self) -> bool {
        self.kernel.merges()
    }

    fn take(&mut self, step: &Step, merges: bool, phases: Option<&mut Phases>) -> Result<Duration> {
        let (graph, edges): (&mut Graph, &[Edge]) = (&mut self.graph, &self.schedule.stream.edges);
        let (window, arrived): (&[Edge], &[Edge]) =
            (&edges[step.window.clone()], &edges[step.arrived.clone()]);
        let expired: &[Edge] = &self.schedule.expired[step.expired.clone()];
        let call =
            |graph: &mut Graph| if merges { graph.merge(arrived, expired) } else { graph.rebuild(window) };
        let ((), time) = self.cpu.run(self.kernel.info(), true, || {
            if !merges {
                graph.stage(window)?;
            }
            timed(|| match phases {
                None => call(graph),
                Some(phases) => graph.phases_of(call).map(|own| phases.extend(own)),
            })
        })?;
        Ok(time)
    }

    fn pattern(&self) -> Result<[Cow<'_, [u32]>; 2]> {
        Ok([self.graph.offsets().into(), self.graph.columns().into()])
    }

    fn bytes(&self) -> usize {
        self.graph.bytes()
    }
}
