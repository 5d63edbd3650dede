//! A trial's operands on any device, and the plans that share them.

use std::cell::{OnceCell, RefCell};
use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use spmv_core::backend::Memory;
use spmv_core::{Backend, CsrView, Dense, DenseShape, DenseView, Operation, Plan, RowStatistics, Scalar};
use spmv_report::estimate::median;
use spmv_report::records::{Details, PlanCost, Rejection, Transfers, Work};

use crate::device::{CsrOn, Driver, Flush, Operand, Output, Slice};
use crate::kernel::Kernel;
use crate::timing::{Timer, timed};
use crate::workload::{Aim, Case, Operands, Prepared};

const REFRESHES: usize = 5;

/// An operation's trial: what its plans are called with, and the judge of their results.
pub(crate) trait Exercise<T: Scalar>: Sync {
    type Problem: Operation;

    /// Every byte of the values with which a refresh is tested.
    const OTHER_VALUES: u8;

    fn statement(&self) -> (CsrView<'_, T>, &Self::Problem);

    /// Alpha, X and beta.
    fn operands(&self) -> (T, DenseView<'_, T>, T);

    /// Y as it is before a call.
    fn new_y(&self) -> spmv_core::Result<Dense<T>>;

    fn restore_y(&self, y: &mut Dense<T>);

    /// Says what is wrong with `y`.
    fn judge(&self, y: &Dense<T>) -> Result<(), String>;

    /// Whether `y` is right for [those values](Self::OTHER_VALUES).
    fn fits_other_values(&self, y: &Dense<T>) -> Result<bool>;

    /// See [`Operands::row_lengths`].
    fn row_lengths(&self) -> Option<RowStatistics>;

    fn work(&self) -> Work;

    /// The call that is judged.
    fn apply_once<D: Driver>(
        _executor: &D::Backend,
        plan: &Plan<'_, D::Backend, T, Self::Problem>,
        (alpha, x, x_shape): Operand<T, &Slice<D, T>>,
        (beta, y, y_shape): Operand<T, &mut Slice<D, T>>,
    ) -> spmv_core::Result<()> {
        plan.apply(alpha, D::Backend::view(x, x_shape)?, beta, D::Backend::view_mut(y, y_shape)?)
    }
}

pub(crate) struct OnDevice<'a, D: Driver, T: Scalar, E> {
    driver: &'a D,
    executor: &'a D::Backend,
    case: &'a Case<'a>,
    trial: &'a E,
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
}

impl<'a, D: Driver, T: Scalar, E: Exercise<T>> OnDevice<'a, D, T, E> {
    pub(crate) fn new(driver: &'a D, case: &'a Case<'a>, trial: &'a E, aim: Aim) -> Result<Self> {
        let (executor, y, is_timed) = (driver.executor()?, trial.new_y()?, aim != Aim::Check);
        let (matrix, matrix_time) = timed(|| driver.share_matrix(trial.statement().0))?;
        let (x, x_time) = timed(|| driver.share(trial.operands().1.as_slice()))?;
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
        })
    }
}

impl<D: Driver, T: Scalar, E: Exercise<T>> Operands for OnDevice<'_, D, T, E> {
    fn prepare<'a>(&'a self, kernel: &'a Kernel) -> Result<(Box<dyn Prepared + 'a>, Duration)> {
        let entry: spmv_core::Kernel<D::Backend, E::Problem> = kernel.entry();
        let (matrix, problem, executor) = (D::lend(&self.matrix), self.trial.statement().1, self.executor);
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

    fn row_lengths(&self) -> Option<&RowStatistics> {
        self.row_lengths.get_or_init(|| self.trial.row_lengths()).as_ref()
    }

    fn work(&self) -> Work {
        self.trial.work()
    }
}

struct Planned<'a, 'o, D: Driver, T: Scalar, E: Exercise<T>> {
    operands: &'a OnDevice<'o, D, T, E>,
    kernel: &'a Kernel,
    plan: Plan<'a, D::Backend, T, E::Problem>,
}

impl<D: Driver, T: Scalar, E: Exercise<T>> Planned<'_, '_, D, T, E> {
    /// Makes one call from the trial's own Y, and has `check` judge the result.
    fn call_and(&self, check: impl FnOnce(&Dense<T>) -> Result<()>) -> Result<()> {
        let (&OnDevice { driver, executor, trial, is_timed, y_shape, .. }, plan) =
            (self.operands, &self.plan);
        let (x, y): (&Slice<D, T>, &mut D::Output<T>) = (&self.operands.x, &mut self.operands.y.borrow_mut());
        let (alpha, given, beta): (T, DenseView<'_, T>, T) = trial.operands();
        y.reset(beta != T::ZERO, |y| trial.restore_y(y))?;
        driver.run(plan.info(), is_timed, || {
            E::apply_once::<D>(executor, plan, (alpha, x, given.shape()), (beta, y.on_device(), y_shape))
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
        // This one may allocate.
        self.set_values(&*executor.filled::<T>(trial.statement().0.nnz(), E::OTHER_VALUES)?)?;
        self.call_and(|y| {
            ensure!(
                trial.fits_other_values(y)?,
                Rejection::Wrong("old values remain after a refresh".into())
            );
            Ok(())
        })?;
        let values: &Slice<D, T> = D::Backend::values(D::Backend::held::<T>(matrix));
        let times: Vec<f64> = (0..REFRESHES).map(|_| self.set_values(values)).collect::<Result<_>>()?;
        self.verify().map(|()| median(times))
    }
}

// A permuted kernel is timed on the same random vectors, read as if they were in its order.
impl<D: Driver, T: Scalar, E: Exercise<T>> Timer for Planned<'_, '_, D, T, E> {
    fn time(&mut self, calls: u64) -> spmv_core::Result<Duration> {
        let (&OnDevice { driver, executor, trial, is_timed, y_shape, ref flush, .. }, plan) =
            (self.operands, &self.plan);
        let (x, y): (&Slice<D, T>, &mut D::Output<T>) = (&self.operands.x, &mut self.operands.y.borrow_mut());
        let (alpha, beta, x_shape): (T, T, DenseShape) =
            (trial.operands().0, trial.operands().2, trial.operands().1.shape());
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

impl<D: Driver, T: Scalar, E: Exercise<T>> Prepared for Planned<'_, '_, D, T, E> {
    fn verify(&mut self) -> Result<()> {
        self.call_and(|y| Ok(self.operands.trial.judge(y).map_err(Rejection::Wrong)?))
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
