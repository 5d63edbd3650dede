//! The product's trials, and its plugins beside its plans.

use std::time::Duration;

use anyhow::Result;
use spmv_core::product::{Problem, Trial};
use spmv_core::{CsrView, Dense, DenseView, Plan, RowStatistics, Scalar};
use spmv_report::records::Work;

use super::Product;
use super::model::work;
use super::plugged::{IdleHosts, Plugged};
use super::task::problem;
use crate::device::{Driver, Operand, Slice, with_driver};
use crate::kernel::Kernel;
use crate::memory::free_memory;
use crate::workload::{Aim, Case, Operands, Prepared, Stage, Visit};
use crate::workloads::linear::{Axes, Exercise, OnDevice, OnMatrix};

impl OnMatrix for Product {
    /// Shows `visit` the exact trial if `aim` needs it, and then the rounded one. In that order, loading libraries and
    /// modules is not in the set-up times that are kept.
    fn with_operands<T: Scalar>(
        case: &Case<'_>,
        matrix: CsrView<'_, T>,
        aim: Aim,
        visit: Visit<'_>,
    ) -> Result<()> {
        let axes: Axes = case.axes();
        let (problem, alpha, beta): (Problem, T, T) =
            (problem(&axes), T::from_f64(axes.alpha), T::from_f64(axes.beta));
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
            with_driver!(case.device, |driver| {
                let plans = OnDevice::new(driver, case, &trial, aim)?;
                visit(
                    stage,
                    &WithPlugins {
                        plans: &plans,
                        case,
                        trial: &trial,
                        aim,
                        idle_hosts: IdleHosts::default(),
                    },
                );
            });
        }
        Ok(())
    }
}

/// The rounded bound on a sum of n like terms is about n^2 epsilon of one of them.
fn could_hide_a_term<T: Scalar>(matrix: CsrView<'_, T>, is_transposed: bool) -> bool {
    let longest: usize = if is_transposed { matrix.rows() } else { RowStatistics::of(matrix).max };
    (longest as f64).powi(2) * T::EPSILON > 0.01
}

impl<T: Scalar> Exercise<T> for Trial<'_, T> {
    type Problem = Problem;

    /// With the two checks, zeros show any value that a refresh leaves out.
    const OTHER_VALUES: u8 = 0;

    fn statement(&self) -> (CsrView<'_, T>, &Problem) {
        (self.matrix(), self.problem())
    }

    fn operands(&self) -> (T, DenseView<'_, T>, T) {
        (self.alpha(), self.x(), self.beta())
    }

    fn new_y(&self) -> spmv_core::Result<Dense<T>> {
        self.initial_y()
    }

    fn restore_y(&self, y: &mut Dense<T>) {
        self.reset_y(y);
    }

    fn judge(&self, y: &Dense<T>) -> Result<(), String> {
        self.check(y.view()).map_err(|mismatch| mismatch.to_string())
    }

    fn fits_other_values(&self, y: &Dense<T>) -> Result<bool> {
        let kept = |&before: &T| if self.beta() == T::ZERO { T::ZERO } else { self.beta() * before };
        Ok(self.initial_y()?.as_slice().iter().map(kept).eq(y.as_slice().iter().copied()))
    }

    /// If the transpose does not fit, the trials say so.
    fn row_lengths(&self) -> Option<RowStatistics> {
        match self.problem().is_transposed() {
            false => Some(RowStatistics::of(self.matrix())),
            true => Some(RowStatistics::of(self.matrix().transpose().ok()?.view())),
        }
    }

    fn work(&self) -> Work {
        work(self.matrix(), self.problem(), self.beta())
    }

    fn apply_once<D: Driver>(
        executor: &D::Backend,
        plan: &Plan<'_, D::Backend, T, Problem>,
        x: Operand<T, &Slice<D, T>>,
        y: Operand<T, &mut Slice<D, T>>,
    ) -> spmv_core::Result<()> {
        D::apply_in_caller_order(executor, plan, x, y)
    }
}

struct WithPlugins<'a, T: Scalar> {
    plans: &'a dyn Operands,
    case: &'a Case<'a>,
    trial: &'a Trial<'a, T>,
    aim: Aim,
    idle_hosts: IdleHosts,
}

impl<T: Scalar> Operands for WithPlugins<'_, T> {
    fn prepare<'a>(&'a self, kernel: &'a Kernel) -> Result<(Box<dyn Prepared + 'a>, Duration)> {
        match kernel.entry_if() {
            Some(entry) => Plugged::prepare(
                (self.case, self.trial, &self.idle_hosts),
                (kernel, &entry),
                self.aim != Aim::Check,
            ),
            None => self.plans.prepare(kernel),
        }
    }

    fn row_lengths(&self) -> Option<&RowStatistics> {
        self.plans.row_lengths()
    }

    fn work(&self) -> Work {
        self.plans.work()
    }
}
