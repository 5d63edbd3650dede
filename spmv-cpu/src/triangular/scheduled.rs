//! The kernels that analyse a triangle, and keep it in the order of their schedule.

use spmv_core::format::Buffer;
use spmv_core::triangular::TriangleView;
use spmv_core::{DenseViewMut, KernelInfo, Refresh, Result, Scalar, Unsupported};

use super::format::{Columns, Format};
use super::relay::Relay;
use super::substitute::{Substitute, boxed};
use super::{Kernel, Problem, Schedule, Setup, Sweep, Waiting};
use crate::Executor;
use crate::algorithm::{Algorithm, Call};

pub(super) fn levels() -> Kernel {
    let info =
        KernelInfo::new("cpu-triangular-levels", "level sets of chains of rows, with thin levels joined");
    Kernel::new(info, |setup| prepare(setup, Waiting::ForLevels), |setup| prepare(setup, Waiting::ForLevels))
}

pub(super) fn sync_free() -> Kernel {
    let info =
        KernelInfo::new("cpu-triangular-sync-free", "the same tasks, each waiting only for its own inputs");
    Kernel::new(info, |setup| prepare(setup, Waiting::ForInputs), |setup| prepare(setup, Waiting::ForInputs))
}

fn prepare<T: Scalar>(setup: Setup<'_, T>, waiting: Waiting) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let Setup { matrix, problem, executor, .. } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let triangle: TriangleView<'_, T> = TriangleView::new(matrix, problem);
    let lengths: Buffer<u32> = Sweep::measure(triangle, executor)?;
    let sweep: Sweep<'_, T> = Sweep::new(triangle, &lengths);
    let solver: Scheduled<T> = Scheduled::new(&sweep, Schedule::new(&sweep, waiting, executor)?, executor)?;
    boxed(Refreshable { solver, lengths })
}

/// It needs the matrix no longer.
pub(crate) struct Scheduled<T> {
    format: Format<T>,
    relay: Relay,
    rows: usize,
}

impl<T: Scalar> Scheduled<T> {
    /// `schedule` was made for this pattern.
    pub(crate) fn new(sweep: &Sweep<'_, T>, schedule: Schedule, executor: &Executor) -> Result<Self> {
        sweep.check_diagonal(executor)?;
        Ok(Self {
            format: Format::new(sweep, &schedule, executor)?,
            relay: schedule.relay,
            rows: sweep.steps(),
        })
    }

    /// Sets `y = inv(T) x`, or without an `x`, `y = inv(T) y`.
    pub(crate) fn solve_vector(&mut self, x: Option<&[T]>, y: &mut [T], executor: &Executor) {
        assert!(x.is_none_or(|x| x.len() == y.len()));
        let y: &mut DenseViewMut<'_, T> = &mut y.into();
        match x {
            Some(x) => self.run(&Columns::new(T::ONE, x.into(), y), executor),
            None => self.run(&Columns::in_place(T::ONE, y), executor),
        }
    }

    fn run(&mut self, operands: &Columns<T>, executor: &Executor) {
        assert_eq!(operands.rows(), self.rows);
        // SAFETY: an executor's instruction set is the processor's. The callers borrow the operands, each row is in one
        // task, and the relay runs a task after those that it needs.
        self.relay.run(executor, &|task| unsafe { self.format.solve(task, operands, executor.isa()) });
    }

    pub(crate) fn bytes(&self) -> usize {
        self.format.bytes() + self.relay.bytes()
    }
}

struct Refreshable<T> {
    solver: Scheduled<T>,
    lengths: Buffer<u32>,
}

impl<T: Scalar> Substitute<T> for Refreshable<T> {
    fn solve(&mut self, mut call: Call<'_, T>) -> Result<()> {
        self.solver.run(&Columns::new(call.alpha, call.x, &mut call.y), call.executor);
        Ok(())
    }

    fn refresh(&mut self, Setup { matrix, problem, executor, .. }: Setup<'_, T>) -> Result<Refresh> {
        let sweep: Sweep<'_, T> = Sweep::new(TriangleView::new(matrix, problem), &self.lengths);
        sweep.check_diagonal(executor)?;
        self.solver.format.fill(&sweep, executor).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.solver.bytes() + size_of_val(&*self.lengths)
    }
}
