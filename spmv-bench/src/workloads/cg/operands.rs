//! A system on any device, and the solvers that take it.

use std::time::Duration;

use anyhow::{Result, ensure};
use spmv_core::backend::Memory;
use spmv_core::cg::{self, Cause, Outcome, Settings, Solver, random_right_side, relative_residual};
use spmv_core::{Backend, CsrView, Dense, DenseShape, Error, RowStatistics, Scalar};
use spmv_report::records::{Amount, Details, PlanCost, Rejection, Work};

use super::Cg;
use super::task::{Axes, ITERATIONS, RESIDUAL};
use crate::device::{CsrOn, Driver, Output, Slice, with_driver};
use crate::kernel::Kernel;
use crate::timing::{Timer, timed};
use crate::workload::{Aim, Case, Operands, Prepared, Stage, Visit};
use crate::workloads::linear::{OnMatrix, unsolvable};

/// The iterations from which a rival's trial tells the time of a whole solve.
const SAMPLE: usize = 6;
/// It takes the quickest of at least two such samples, and of as many as fit this time.
const SAMPLING: Duration = Duration::from_millis(300);

/// What all kernels of a case solve.
struct System<'a, T> {
    matrix: CsrView<'a, T>,
    b: Vec<T>,
    settings: Settings,
    has_factor: bool,
    /// Those of our solver on the host.
    iterations: usize,
    rows: RowStatistics,
}

impl OnMatrix for Cg {
    const SOLVES: bool = true;

    fn with_operands<T: Scalar>(
        case: &Case<'_>,
        matrix: CsrView<'_, T>,
        aim: Aim,
        visit: Visit<'_>,
    ) -> Result<()> {
        let Axes { preconditioner, tolerance, .. } = case.axes();
        let (settings, b): (Settings, Vec<T>) =
            (preconditioner.settings(tolerance), random_right_side(matrix.rows())?);
        let solved = spmv_cpu::cg::solve(matrix, &b, &mut vec![T::ZERO; b.len()], &settings);
        let iterations: usize = solved
            .map_err(|error| unsolvable(error, "--values spd makes a symmetric pattern solvable"))?
            .iterations;
        // A wrong kernel must end.
        let settings: Settings = settings.with_max_iterations(2 * iterations + 100);
        let (has_factor, rows) = (preconditioner.has_factor(), RowStatistics::of(matrix));
        let system: System<'_, T> = System { matrix, b, settings, has_factor, iterations, rows };
        for stage in (aim == Aim::Measure).then_some(Stage::Screening).into_iter().chain([Stage::Final]) {
            with_driver!(case.device, |driver| {
                let (matrix, b) = (driver.share_matrix(matrix)?, driver.share(&system.b)?);
                let (is_timed, is_sample): (bool, bool) =
                    (aim != Aim::Check, matches!(stage, Stage::Screening));
                visit(stage, &OnDevice { driver, system: &system, matrix, b, is_timed, is_sample });
            });
        }
        Ok(())
    }
}

struct OnDevice<'a, D: Driver, T: Scalar> {
    driver: &'a D,
    system: &'a System<'a, T>,
    matrix: CsrOn<'a, D, T>,
    b: D::Shared<'a, T>,
    is_timed: bool,
    /// Whether a solve stops early, and its time stands for the set-up and a whole one.
    is_sample: bool,
}

impl<D: Driver, T: Scalar> Operands for OnDevice<'_, D, T> {
    fn prepare<'a>(&'a self, kernel: &'a Kernel) -> Result<(Box<dyn Prepared + 'a>, Duration)> {
        let (entry, executor): (cg::Kernel<D::Backend>, _) = (kernel.entry(), self.driver.executor()?);
        let (whole, matrix) = (self.system.settings, D::Backend::held::<T>(&self.matrix));
        let settings: Settings = if self.is_sample { whole.with_max_iterations(SAMPLE) } else { whole };
        // A rival's factor is computed on our threads, which must have the cores as they do for us.
        if self.is_timed {
            self.driver.wait_for_rivals();
        }
        let (solver, setup) = self.driver.run(kernel.info(), self.is_timed, || {
            timed(|| {
                entry
                    .prepare(matrix, &settings, executor)
                    .and_then(|solver| executor.synchronize().map(|()| solver))
            })
        })?;
        let setup: Duration = setup.saturating_sub(solver.uncharged());
        let x = self.driver.output(Dense::filled(DenseShape::vector(self.system.b.len()), T::ZERO)?)?;
        Ok((Box::new(Solving { operands: self, kernel, solver, x, setup, verified: None }), setup))
    }

    fn row_lengths(&self) -> Option<&RowStatistics> {
        Some(&self.system.rows)
    }

    fn work(&self) -> Work {
        let System { matrix, has_factor, iterations, .. } = *self.system;
        let [entries, rows, iterations, value]: [u64; 4] =
            [matrix.nnz() << usize::from(has_factor), matrix.rows(), iterations, size_of::<T>()]
                .map(|count| count as u64);
        let bytes: u64 = entries * (value + 4) + rows * (4 + 10 * value);
        let amount: Amount = Amount::Flop(iterations * (2 * entries + 10 * rows));
        Work { amount, compulsory_bytes: iterations * bytes, touched_bytes: bytes }
    }
}

struct Solving<'a, 'o, D: Driver, T: Scalar> {
    operands: &'a OnDevice<'o, D, T>,
    kernel: &'a Kernel,
    solver: Solver<'a, D::Backend, T>,
    x: D::Output<T>,
    setup: Duration,
    /// With the check's own residual.
    verified: Option<Outcome>,
}

impl<D: Driver, T: Scalar> Solving<'_, '_, D, T> {
    /// The set-up and a whole solve, from solves that stop early.
    fn predict_total(&mut self) -> spmv_core::Result<Duration> {
        let (Outcome { iterations, .. }, first): (Outcome, Duration) = self.solve()?;
        let repeats: u32 = (SAMPLING.div_duration_f64(first) as u32).clamp(1, 30);
        let least: Duration =
            (0..repeats).try_fold(first, |least, _| self.solve().map(|(_, time)| least.min(time)))?;
        // The residuals at either end take a product each.
        Ok(self.setup + least.mul_f64((self.operands.system.iterations + 2) as f64 / (iterations + 2) as f64))
    }

    /// One solve from zero, and its time.
    fn solve(&mut self) -> spmv_core::Result<(Outcome, Duration)> {
        let &OnDevice { driver, is_timed, is_sample, .. } = self.operands;
        self.x.reset(true, |x| x.as_mut_slice().fill(T::ZERO))?;
        let (b, x, solver): (&Slice<D, T>, _, _) = (&self.operands.b, &mut self.x, &mut self.solver);
        driver.run(self.kernel.info(), is_timed, || {
            timed(|| match solver.solve(b, x.on_device()) {
                Err(Error::NotSolved { cause: Cause::Limit, outcome }) if is_sample => Ok(outcome),
                other => other,
            })
        })
    }
}

impl<D: Driver, T: Scalar> Timer for Solving<'_, '_, D, T> {
    fn time(&mut self, calls: u64) -> spmv_core::Result<Duration> {
        let &OnDevice { driver, is_timed, is_sample, .. } = self.operands;
        driver.run(self.kernel.info(), is_timed, || ());
        let call = |_: u64| if is_sample { self.predict_total() } else { Ok(self.solve()?.1) };
        (0..calls).map(call).sum()
    }
}

impl<D: Driver, T: Scalar> Prepared for Solving<'_, '_, D, T> {
    fn verify(&mut self) -> Result<()> {
        let (&OnDevice { system, is_sample, .. }, solved) = (self.operands, self.solve());
        let (Outcome { iterations, residual: claimed }, _) = solved.map_err(|error| match error {
            Error::NotSolved { .. } => Rejection::Wrong(error.to_string()).into(),
            other => anyhow::Error::from(other),
        })?;
        let (residual, rounding): (f64, f64) =
            relative_residual(system.matrix, &system.b, self.x.on_host()?.as_slice());
        let is_honest: bool = (residual - claimed).abs() <= rounding + 1e-3 * residual;
        let is_solved: bool = is_sample || residual <= system.settings.tolerance::<T>() + rounding;
        ensure!(
            is_honest && is_solved || system.b.is_empty(),
            Rejection::Wrong(format!(
                "the relative residual is {residual:.2e}, and the solver says {claimed:.2e}"
            ))
        );
        self.verified = Some(Outcome { iterations, residual });
        Ok(())
    }

    fn cost(&self, setup_ns: f64) -> PlanCost {
        PlanCost { setup_ns, plan_bytes: self.solver.bytes(), padding: 0, choice: None }
    }

    fn details(&mut self) -> Result<Details> {
        let mut details: Details = Details::default();
        if let Some(Outcome { iterations, residual }) = self.verified {
            details.figures.insert(ITERATIONS.into(), iterations.into());
            details.figures.insert(RESIDUAL.into(), residual.into());
        }
        Ok(details)
    }
}
