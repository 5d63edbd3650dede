//! A trial's operands on any device, and the plans that share them.

use std::cell::{OnceCell, RefCell};
use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use spmv_core::backend::Memory;
use spmv_core::product::{Problem, Trial};
use spmv_core::{Backend, CsrView, Dense, DenseShape, Plan, RowStatistics, Scalar};
use spmv_report::estimate::median;
use spmv_report::records::{Details, PlanCost, Rejection, Transfers, Work};

use super::plugged::{IdleHosts, Plugged};
use super::task::Axes;
use crate::device::{CsrOn, Driver, Flush, Output, Slice, with_driver};
use crate::kernel::Kernel;
use crate::memory::free_memory;
use crate::timing::{Timer, timed};
use crate::workload::{Aim, Case, Operands, Prepared, Stage, Visit};

const REFRESHES: usize = 5;

/// Shows `visit` the exact trial if `aim` needs it, and then the rounded one. In that order, loading libraries and
/// modules is not in the set-up times that are kept.
pub(super) fn with_trials<T: Scalar>(
    case: &Case<'_>,
    matrix: CsrView<'_, T>,
    aim: Aim,
    visit: Visit<'_>,
) -> Result<()> {
    let axes: Axes = case.axes();
    let (problem, alpha, beta): (Problem, T, T) =
        (axes.problem(), T::from_f64(axes.alpha), T::from_f64(axes.beta));
    let needs_exact: bool = match aim {
        Aim::Check | Aim::Measure => true,
        Aim::Sweep => could_hide_a_term(matrix, axes.transpose),
        Aim::Gate { were_verified } => !were_verified,
    };
    for stage in needs_exact.then_some(Stage::Screening).into_iter().chain([Stage::Final]) {
        let mut trial: Trial<'_, T> = match stage {
            Stage::Screening => Trial::exact(matrix, &problem, alpha, beta)?,
            Stage::Final => Trial::rounded(matrix, &problem, alpha, beta)?,
        };
        // With several kernels to check, the reference is worth keeping, if memory is plentiful.
        trial.keep_reference(if case.kernels.len() > 1 { free_memory() / 4 } else { 0 })?;
        with_driver!(case.device, |driver| visit(stage, &OnDevice::new(driver, case, &trial, aim)?));
    }
    Ok(())
}

/// The rounded bound on a sum of n like terms is about n^2 epsilon of one of them.
fn could_hide_a_term<T: Scalar>(matrix: CsrView<'_, T>, is_transposed: bool) -> bool {
    let longest: usize = if is_transposed { matrix.rows() } else { RowStatistics::of(matrix).max };
    (longest as f64).powi(2) * T::EPSILON > 0.01
}

struct OnDevice<'a, D: Driver, T: Scalar> {
    driver: &'a D,
    executor: &'a D::Backend,
    case: &'a Case<'a>,
    trial: &'a Trial<'a, T>,
    is_timed: bool,
    /// Runs before each call, if calls are cold.
    flush: Option<Flush<'a>>,
    matrix: CsrOn<'a, D, T>,
    x: D::Shared<'a, T>,
    y: RefCell<D::Output<T>>,
    y_shape: DenseShape,
    /// Those of the matrix and of X.
    upload_times: [Duration; 2],
    row_lengths: OnceCell<Option<RowStatistics>>,
    idle_hosts: IdleHosts,
}

impl<'a, D: Driver, T: Scalar> OnDevice<'a, D, T> {
    fn new(driver: &'a D, case: &'a Case<'a>, trial: &'a Trial<'a, T>, aim: Aim) -> Result<Self> {
        let (executor, y, is_timed) = (driver.executor()?, trial.initial_y()?, aim != Aim::Check);
        let (matrix, matrix_time) = timed(|| driver.share_matrix(trial.matrix()))?;
        let (x, x_time) = timed(|| driver.share(trial.x().as_slice()))?;
        Ok(Self {
            driver,
            executor,
            case,
            trial,
            is_timed,
            matrix,
            x,
            y_shape: y.shape(),
            y: driver.output(y)?.into(),
            flush: (is_timed && case.task.is_cold()).then(|| driver.cache_flush()).transpose()?,
            upload_times: [matrix_time, x_time],
            row_lengths: OnceCell::new(),
            idle_hosts: IdleHosts::default(),
        })
    }
}

impl<D: Driver, T: Scalar> Operands for OnDevice<'_, D, T> {
    fn prepare<'a>(&'a self, kernel: &'a Kernel) -> Result<(Box<dyn Prepared + 'a>, Duration)> {
        if let Some(entry) = kernel.entry_if() {
            return Plugged::prepare(
                (self.case, self.trial, &self.idle_hosts),
                (kernel, &entry),
                self.is_timed,
            );
        }
        let entry: spmv_core::Kernel<D::Backend, Problem> = kernel.entry();
        let (matrix, problem, executor) = (D::lend(&self.matrix), self.trial.problem(), self.executor);
        let (plan, setup) = self.driver.run(kernel.info(), self.is_timed, || {
            timed(|| {
                entry
                    .prepare(matrix, problem, executor)
                    .and_then(|plan| executor.synchronize().map(|()| plan))
            })
        })?;
        let setup: Duration = setup.saturating_sub(plan.uncharged());
        Ok((Box::new(Planned { operands: self, kernel, plan }), setup))
    }

    /// If the transpose does not fit, the trials say so.
    fn row_lengths(&self) -> Option<&RowStatistics> {
        let of_operator = || match (self.trial.matrix(), self.trial.problem().is_transposed()) {
            (matrix, false) => Some(RowStatistics::of(matrix)),
            (matrix, true) => Some(RowStatistics::of(matrix.transpose().ok()?.view())),
        };
        self.row_lengths.get_or_init(of_operator).as_ref()
    }

    fn work(&self) -> Work {
        self.case.axes::<Axes>().work(self.trial.matrix())
    }
}

struct Planned<'a, 'o, D: Driver, T: Scalar> {
    operands: &'a OnDevice<'o, D, T>,
    kernel: &'a Kernel,
    plan: Plan<'a, D::Backend, T, Problem>,
}

impl<D: Driver, T: Scalar> Planned<'_, '_, D, T> {
    /// Makes one call from the trial's own Y, and has `check` judge the result.
    fn call_and(&self, check: impl FnOnce(&Dense<T>) -> Result<()>) -> Result<()> {
        let (&OnDevice { driver, executor, trial, is_timed, y_shape, .. }, plan) =
            (self.operands, &self.plan);
        let (x, y): (&Slice<D, T>, &mut D::Output<T>) = (&self.operands.x, &mut self.operands.y.borrow_mut());
        y.reset(trial.beta() != T::ZERO, |y| trial.reset_y(y))?;
        driver.run(plan.info(), is_timed, || {
            let x = (trial.alpha(), x, trial.x().shape());
            D::apply_in_caller_order(executor, plan, x, (trial.beta(), y.on_device(), y_shape))
        })?;
        check(y.on_host()?)
    }

    /// Gives the plan values that are already on its device, and returns the nanoseconds that took.
    fn set_values(&mut self, values: &Slice<D, T>) -> Result<f64> {
        let (OnDevice { driver, is_timed, .. }, plan) = (self.operands, &mut self.plan);
        let ((), time) = driver.run(&plan.info().clone(), *is_timed, || timed(|| plan.set_values(values)))?;
        Ok(time.saturating_sub(plan.uncharged()).as_nanos() as f64)
    }

    /// The median time of a refresh in nanoseconds, if the plan is right afterwards.
    fn time_refresh(&mut self) -> Result<f64> {
        let OnDevice { executor, trial, matrix, .. } = self.operands;
        // This one may allocate. With the two checks, it shows any value that a refresh leaves out.
        self.set_values(&*executor.filled::<T>(trial.matrix().nnz(), 0)?)?;
        self.call_and(|y| {
            let kept = |&before: &T| if trial.beta() == T::ZERO { T::ZERO } else { trial.beta() * before };
            let is_right: bool =
                trial.initial_y()?.as_slice().iter().map(kept).eq(y.as_slice().iter().copied());
            ensure!(is_right, Rejection::Wrong("old values remain after a refresh".into()));
            Ok(())
        })?;
        let values: &Slice<D, T> = D::Backend::values(D::Backend::held::<T>(matrix));
        let times: Vec<f64> = (0..REFRESHES).map(|_| self.set_values(values)).collect::<Result<_>>()?;
        self.verify().map(|()| median(times))
    }
}

// A permuted kernel is timed on the same random vectors, read as if they were in its order.
impl<D: Driver, T: Scalar> Timer for Planned<'_, '_, D, T> {
    fn time(&mut self, calls: u64) -> spmv_core::Result<Duration> {
        let (&OnDevice { driver, executor, trial, is_timed, y_shape, ref flush, .. }, plan) =
            (self.operands, &self.plan);
        let (x, y): (&Slice<D, T>, &mut D::Output<T>) = (&self.operands.x, &mut self.operands.y.borrow_mut());
        let (alpha, beta, x_shape): (T, T, DenseShape) = (trial.alpha(), trial.beta(), trial.x().shape());
        let mut time = |calls: u64| {
            executor.time(|| {
                let (x, y) = (D::Backend::view(x, x_shape)?, y.on_device());
                (0..calls).try_for_each(|_| {
                    plan.apply(alpha, black_box(x), beta, black_box(D::Backend::view_mut(y, y_shape)?))
                })
            })
        };
        driver.run(plan.info(), is_timed, || match flush {
            None => time(calls),
            Some(flush) => (0..calls).map(|_| flush().and_then(|()| time(1))).sum(),
        })
    }
}

impl<D: Driver, T: Scalar> Prepared for Planned<'_, '_, D, T> {
    fn verify(&mut self) -> Result<()> {
        let trial: &Trial<'_, T> = self.operands.trial;
        self.call_and(|y| {
            Ok(trial.check(y.view()).map_err(|mismatch| Rejection::Wrong(mismatch.to_string()))?)
        })
    }

    fn cost(&self, setup_ns: f64) -> PlanCost {
        let choice: Option<String> = Some(self.plan.info().id()).filter(|id| *id != self.kernel.info().id());
        PlanCost { setup_ns, plan_bytes: self.plan.bytes(), padding: self.plan.padding(), choice }
    }

    fn details(&mut self) -> Result<Details> {
        let [matrix_ns, x_ns]: [f64; 2] = self.operands.upload_times.map(|time| time.as_nanos() as f64);
        let download: Option<Duration> = self.operands.y.borrow().download_time();
        let transfers: Option<Transfers> =
            download.map(|time| Transfers { matrix_ns, x_ns, y_ns: time.as_nanos() as f64 });
        let refresh_ns: Option<f64> =
            self.operands.case.modes.refresh.then(|| self.time_refresh()).transpose()?;
        Ok(Details { refresh_ns, transfers, ..Details::default() })
    }
}
