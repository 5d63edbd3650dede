//! A schedule's edges on any device, where they are before any timing, and the graphs that take them.

use std::time::Duration;

use anyhow::Result;
use spmv_core::Backend;
use spmv_core::graph::{self, Edge, Graph};
use spmv_report::estimate::median;
use spmv_report::keyed::grouped;
use spmv_report::records::{BatchTime, Details, PhaseTime, PlanCost, Rejection, Work};

use super::schedule::{Schedule, Step};
use crate::device::{Driver, Slice};
use crate::kernel::Kernel;
use crate::timing::{Timer, timed};
use crate::workload::{Operands, Prepared};

/// Each batch's and each phase's time is the median of this many passes.
const PASSES: usize = 3;

type Phases = Vec<(&'static str, Duration)>;

pub(super) struct OnDevice<'a, D: Driver> {
    driver: &'a D,
    schedule: &'a Schedule<'a>,
    edges: D::Shared<'a, Edge>,
    expired: D::Shared<'a, Edge>,
}

impl<'a, D: Driver> OnDevice<'a, D> {
    pub(super) fn new(driver: &'a D, schedule: &'a Schedule<'a>) -> Result<Self> {
        Ok(Self {
            driver,
            schedule,
            edges: driver.share(&schedule.stream.edges)?,
            expired: driver.share(&schedule.expired)?,
        })
    }
}

impl<D: Driver> Operands for OnDevice<'_, D> {
    fn prepare<'a>(&'a self, kernel: &'a Kernel) -> Result<(Box<dyn Prepared + 'a>, Duration)> {
        let (kernel, executor): (graph::Kernel<D::Backend>, _) = (kernel.entry(), self.driver.executor()?);
        let (graph, setup) = timed(|| kernel.prepare(self.schedule.stream.vertices, executor))?;
        Ok((Box::new(KeptGraph { operands: self, kernel, graph }), setup))
    }

    fn work(&self) -> Work {
        self.schedule.work()
    }
}

struct KeptGraph<'a, 'o, D: Driver> {
    operands: &'a OnDevice<'o, D>,
    kernel: graph::Kernel<D::Backend>,
    graph: Graph<D::Backend>,
}

impl<D: Driver> KeptGraph<'_, '_, D> {
    /// Merges the step's changes, or else rebuilds from its window. Returns the time, and adds those of the phases if
    /// they are asked for.
    fn take(
        &mut self,
        step: &Step,
        merges: bool,
        phases: Option<&mut Phases>,
    ) -> spmv_core::Result<Duration> {
        let (OnDevice { driver, edges, expired, .. }, graph) = (self.operands, &mut self.graph);
        let [window, arrived, expired]: [&Slice<D, Edge>; 3] = [
            D::part::<Edge>(edges, step.window.clone()),
            D::part::<Edge>(edges, step.arrived.clone()),
            D::part::<Edge>(expired, step.expired.clone()),
        ];
        let call = |graph: &mut Graph<D::Backend>| {
            if merges { graph.merge(arrived, expired) } else { graph.rebuild(window) }
        };
        let executor: &D::Backend = driver.executor()?;
        driver.run(self.kernel.info(), true, || {
            if !merges {
                graph.stage(window)?;
            }
            executor.time(|| match phases {
                None => call(graph),
                Some(phases) => graph.phases_of(call).map(|own| phases.extend(own)),
            })
        })
    }

    /// Restores the graph to where the timed steps start.
    fn restart(&mut self) -> spmv_core::Result<()> {
        if !self.kernel.merges() {
            return Ok(());
        }
        self.take(&Step::NOTHING, false, None)?;
        self.operands.schedule.lead_in.iter().try_for_each(|step| self.take(step, true, None).map(drop))
    }

    /// The time of each step of one call.
    fn pass(&mut self, mut phases: Option<&mut Phases>) -> spmv_core::Result<Vec<Duration>> {
        self.restart()?;
        let steps = self.operands.schedule.steps.iter();
        steps.map(|step| self.take(step, self.kernel.merges(), phases.as_deref_mut())).collect()
    }
}

impl<D: Driver> Timer for KeptGraph<'_, '_, D> {
    fn time(&mut self, calls: u64) -> spmv_core::Result<Duration> {
        (0..calls).map(|_| Ok(self.pass(None)?.into_iter().sum::<Duration>())).sum()
    }
}

impl<D: Driver> Prepared for KeptGraph<'_, '_, D> {
    fn verify(&mut self) -> Result<()> {
        let OnDevice { driver, schedule, .. } = self.operands;
        self.restart()?;
        for (batch, step) in (1..).zip(&schedule.steps) {
            self.take(step, self.kernel.merges(), None)?;
            let (offsets, columns) =
                (driver.to_host::<u32>(self.graph.offsets())?, driver.to_host::<u32>(self.graph.columns())?);
            let verdict: Result<(), String> =
                schedule.reference.check(step.window.clone(), &offsets, &columns);
            verdict.map_err(|fault| Rejection::Wrong(format!("after batch {batch}, {fault}")))?;
        }
        Ok(())
    }

    fn cost(&self, setup_ns: f64) -> PlanCost {
        PlanCost { setup_ns, plan_bytes: self.graph.bytes(), padding: 0, choice: None }
    }

    fn details(&mut self) -> Result<Details> {
        let mut phases: Vec<Phases> = vec![Vec::new(); PASSES];
        let batches: Vec<Vec<Duration>> =
            phases.iter_mut().map(|phases| self.pass(Some(phases))).collect::<Result<_, _>>()?;
        let nanoseconds = |time: Duration| time.as_nanos() as f64;
        let batch = |(number, step): (usize, &Step)| BatchTime {
            edges: step.arrived.end,
            ns: median(batches.iter().map(|times| nanoseconds(times[number]))),
        };
        let phase = |alike: Vec<&(&str, Duration)>| {
            let name: &str = alike[0].0;
            let total =
                |pass: &Phases| pass.iter().filter(|phase| phase.0 == name).map(|phase| phase.1).sum();
            PhaseTime { name: name.to_owned(), ns: median(phases.iter().map(total).map(nanoseconds)) }
        };
        Ok(Details {
            batch_times: self.operands.schedule.steps.iter().enumerate().map(batch).collect(),
            phase_times: grouped(&phases[0], |&&(name, _)| name).into_iter().map(phase).collect(),
            ..Details::default()
        })
    }
}
