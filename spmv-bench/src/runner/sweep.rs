//! Tries every combination of each kernel's parameters, verified and cheaply timed.

use spmv_core::KernelInfo;
use spmv_report::records::{BriefMeasurement, Rejection};

use super::{Each, Runner, all_lack, rejection, run};
use crate::kernel::Kernel;
use crate::timing::time_briefly;
use crate::workload::{Aim, Case, LoadedInput, Operands};

/// A kernel is swept no further if, as it comes, a call takes this long and this many times the fastest one's.
const HOPELESS_NS: f64 = 20e6;
const HOPELESS_FACTOR: f64 = 100.0;

/// One kernel's sweep. The first point is the kernel as it was selected.
pub(super) struct Sweep {
    pub(super) points: Vec<(Kernel, Result<BriefMeasurement, Rejection>)>,
    is_hopeless: bool,
}

impl Sweep {
    /// The index of the fastest point, if any has a time.
    pub(super) fn best(&self) -> Option<usize> {
        let times = self
            .points
            .iter()
            .enumerate()
            .filter_map(|(index, (_, brief))| Some((index, brief.as_ref().ok()?.median_ns)));
        times.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    /// The point that stands for the kernel, and whether it is worth timing in full.
    pub(super) fn finalist(&self) -> (&Kernel, Result<(), Rejection>) {
        let (kernel, brief) = &self.points[self.best().unwrap_or(0)];
        if self.is_hopeless {
            let reason = format!("over {HOPELESS_FACTOR} times slower than the fastest kernel, so not swept");
            return (kernel, Err(Rejection::Skipped(reason)));
        }
        (kernel, brief.clone().map(drop))
    }
}

/// A sweep for each kernel of `case`.
pub(super) fn sweep(case: &Case<'_>, input: &dyn LoadedInput) -> Vec<Sweep> {
    // Loads the kernels' libraries and modules, which is no part of a point's set-up.
    if let Some(tiny) = input.tiny() {
        let _ = run(case, &*tiny, Aim::Check, |runner| Ok(runner.one_by_one(|_| Ok(()))));
    }
    let mut grids: Vec<Vec<Kernel>> = vec![Vec::new(); case.kernels.len()];
    let firsts = run(case, input, Aim::Sweep, |runner| {
        grids = runner.kernels.iter().map(|kernel| combinations(kernel, runner.operands)).collect();
        Ok(time_each(runner))
    });
    let firsts: Each<BriefMeasurement> = firsts.unwrap_or_else(all_lack);
    let fastest: f64 = firsts.iter().flatten().map(|brief| brief.median_ns).fold(f64::INFINITY, f64::min);
    let start = |(&kernel, first): (&&Kernel, Result<BriefMeasurement, Rejection>)| Sweep {
        is_hopeless: first
            .as_ref()
            .is_ok_and(|first| first.median_ns > HOPELESS_NS.max(HOPELESS_FACTOR * fastest)),
        points: vec![(kernel.clone(), first)],
    };
    let mut sweeps: Vec<Sweep> = case.kernels.iter().zip(firsts).map(start).collect();

    grids.iter_mut().zip(&sweeps).filter(|(_, sweep)| sweep.is_hopeless).for_each(|(grid, _)| grid.clear());
    let all = Case { kernels: grids.iter().flatten().collect(), ..case.clone() };
    let mut others =
        run(&all, input, Aim::Sweep, |runner| Ok(time_each(runner))).unwrap_or_else(all_lack).into_iter();
    for (sweep, grid) in sweeps.iter_mut().zip(grids) {
        sweep.points.extend(grid.into_iter().zip(&mut others));
        // A kernel that does not apply to the case says so once.
        let first: Option<&Rejection> = sweep.points[0].1.as_ref().err();
        if matches!(first, Some(Rejection::Skipped(_)))
            && sweep.points.iter().all(|(_, brief)| brief.as_ref().err() == first)
        {
            sweep.points.truncate(1);
        }
    }
    sweeps
}

fn time_each(runner: &mut Runner<'_>) -> Each<BriefMeasurement> {
    let has_work: Result<(), Rejection> = runner.require_work();
    runner.one_by_one(|mut kernel| {
        has_work.clone()?;
        Ok(BriefMeasurement { median_ns: time_briefly(&mut kernel).map_err(rejection)?, cost: kernel.cost() })
    })
}

/// The kernel with every combination of values for the parameters that its id left open, if it left any.
pub(super) fn combinations(kernel: &Kernel, operands: &dyn Operands) -> Vec<Kernel> {
    let info: &KernelInfo = kernel.info();
    let mut points: Vec<Kernel> = vec![kernel.clone()];
    for parameter in info.parameters().filter(|parameter| info.setting(parameter).is_none()) {
        let Some(rows) = operands.row_lengths() else { break };
        let set = |point: &Kernel, value: usize| {
            let id: String = format!("{}:{}={value}", info.name(), parameter.name());
            KernelInfo::select([point.clone()], &id).expect("a parameter's samples are valid values")
        };
        points = points
            .iter()
            .flat_map(|point| parameter.samples(rows).into_iter().map(|value| set(point, value)))
            .collect();
    }
    points.retain(|point| point.info().id() != info.id());
    points
}
