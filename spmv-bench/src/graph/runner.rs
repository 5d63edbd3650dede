//! Takes one kernel through a schedule, on either device.

use std::borrow::Cow;
use std::rc::Rc;
use std::time::Duration;

use spmv_core::Result;

use super::schedule::{Schedule, Step};
use crate::keyed::grouped;
use crate::results::{BatchTime, Details, PhaseTime, Rejection};
use crate::statistics::median;
use crate::workload::Runner;

/// Each batch's and each phase's time is the median of this many passes.
const PASSES: usize = 3;

pub(super) type Phases = Vec<(&'static str, Duration)>;

/// A graph on its device, with the edges beside it.
pub(super) trait Keeper {
    fn merges(&self) -> bool;

    /// Merges the step's changes, or else rebuilds from its window. Returns the time, and those of the phases if
    /// they are asked for.
    fn take(&mut self, step: &Step, merges: bool, phases: Option<&mut Phases>) -> Result<Duration>;

    /// The offsets and the columns.
    fn pattern(&self) -> Result<[Cow<'_, [u32]>; 2]>;

    fn bytes(&self) -> usize;
}

pub(super) struct GraphRunner<'a> {
    pub(super) keeper: Box<dyn Keeper + 'a>,
    pub(super) schedule: Rc<Schedule<'a>>,
}

impl GraphRunner<'_> {
    /// Restores the graph, and has `visit` take it through each timed step.
    fn pass<V, E: From<spmv_core::Error>>(
        &mut self,
        mut visit: impl FnMut(&mut dyn Keeper, &Step) -> Result<V, E>,
    ) -> Result<Vec<V>, E> {
        if self.keeper.merges() {
            self.keeper.take(&Step::NOTHING, false, None)?;
            self.schedule.lead_in.iter().try_for_each(|step| self.keeper.take(step, true, None).map(drop))?;
        }
        self.schedule.steps.iter().map(|step| visit(&mut *self.keeper, step)).collect()
    }

    fn times(&mut self) -> Result<Vec<Duration>> {
        self.pass(|keeper, step| keeper.take(step, keeper.merges(), None))
    }
}

impl Runner for GraphRunner<'_> {
    fn verify(&mut self) -> Result<(), Rejection> {
        let (schedule, mut batch): (Rc<Schedule<'_>>, usize) = (self.schedule.clone(), 0);
        let verdicts = self.pass(|keeper, step| {
            batch += 1;
            keeper.take(step, keeper.merges(), None)?;
            let [offsets, columns] = keeper.pattern()?;
            let verdict: Result<(), String> =
                schedule.reference.check(step.window.clone(), &offsets, &columns);
            verdict.map_err(|fault| Rejection::Wrong(format!("after batch {batch}, {fault}")))
        });
        verdicts.map(drop)
    }

    fn call(&mut self) -> Result<Duration> {
        Ok(self.times()?.into_iter().sum())
    }

    fn details(&mut self) -> Result<Details> {
        let (mut batches, mut phases): (Vec<Vec<Duration>>, Vec<Phases>) =
            (Vec::new(), vec![Vec::new(); PASSES]);
        for phases in &mut phases {
            batches.push(self.pass(|keeper, step| keeper.take(step, keeper.merges(), Some(phases)))?);
        }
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
            batch_times: self.schedule.steps.iter().enumerate().map(batch).collect(),
            phase_times: grouped(&phases[0], |&&(name, _)| name).into_iter().map(phase).collect(),
            ..Details::default()
        })
    }

    fn bytes(&self) -> usize {
        self.keeper.bytes()
    }
}
