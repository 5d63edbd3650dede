//! The loop of conjugate gradients, over any library's steps.

use std::mem;
use std::time::Duration;

use spmv_core::backend::{Facts, Memory};
use spmv_core::cg::{
    Hooks, Iterate, PATIENCE, Round, differ_by_more_than_rounding, restart_until_settled, scale_for,
};
use spmv_core::format::Buffer;
use spmv_core::{Result, Scalar};

use super::{Cause, Outcome, Settings};
use crate::Executor;

/// What an iteration is made of. All vectors have the matrix's size.
pub(super) trait Steps<T>: Send {
    /// Sets `q = A p`, and returns `p' q`.
    fn mul_dot(&mut self, p: &[T], q: &mut [T]) -> Result<f64>;

    /// Returns `x' y`.
    fn dot(&mut self, x: &[T], y: &[T]) -> Result<f64>;

    /// Sets `y = factor x`.
    fn scale(&mut self, factor: T, x: &[T], y: &mut [T]) -> Result<()>;

    /// Sets `r -= step q`, and returns `r' r`.
    fn descend(&mut self, step: T, q: &[T], r: &mut [T]) -> Result<f64>;

    /// Returns `r' inv(M) r` for the r of the last descent, and where `inv(M) r` is to be had.
    fn precondition(&mut self, r: &[T], z: &mut [T]) -> Result<(f64, Direction)>;

    /// Sets `x += step p`, and then `p = z + turn p`, or the same with z times the weights.
    fn advance(&mut self, x: (T, &mut [T]), p: (T, &mut [T]), z: &[T], is_weighted: bool) -> Result<()>;

    fn bytes(&self) -> usize;

    fn charged(&self) -> Option<Duration> {
        None
    }
}

/// What the preconditioned residual is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Residual,
    WeightedResidual,
    /// In z.
    Stored,
}

pub(super) struct Iteration<T, S> {
    steps: S,
    settings: Settings,
    /// The residual, times the scale.
    r: Buffer<T>,
    p: Buffer<T>,
    /// `A p`, and later in each iteration z.
    q: Buffer<T>,
}

/// The state of one solve.
struct Run<'r, 'f, T> {
    b: &'r [T],
    x: &'r mut [T],
    hooks: Hooks<'f, [T]>,
    scale: f64,
    /// `b' b`, at that scale.
    whole: f64,
    iterations: usize,
}

impl<T: Scalar, S: Steps<T>> Iteration<T, S> {
    pub(super) fn new(steps: S, rows: usize, settings: &Settings, executor: &Executor) -> Result<Self> {
        let [r, p, q] = [(); 3].map(|()| executor.filled(rows, 0));
        Ok(Self { steps, settings: *settings, r: r?, p: p?, q: q? })
    }

    /// Sets r to the true residual, and returns `r' r`.
    fn start(&mut self, run: &Run<'_, '_, T>) -> Result<f64> {
        let scale: T = T::from_f64(run.scale);
        self.steps.scale(scale, run.b, &mut self.r)?;
        self.steps.scale(scale, run.x, &mut self.p)?;
        self.steps.mul_dot(&self.p, &mut self.q)?;
        self.steps.descend(T::ONE, &self.q, &mut self.r)
    }

    /// Iterates from the r that [`start`](Self::start) left, until the recurrence's `r' r` is within `goal` or it fails.
    fn converge(&mut self, run: &mut Run<'_, '_, T>, goal: f64) -> Result<Option<Cause>> {
        let mut pending: f64 = 0.0;
        let ending: Result<Option<Cause>> = self.iterate(run, goal, &mut pending);
        if pending != 0.0 {
            self.advance(run, pending, 0.0, Direction::Residual)?;
        }
        ending
    }

    /// x takes each step in the pass that turns p, so it still lacks the `pending` one when this ends.
    fn iterate(&mut self, run: &mut Run<'_, '_, T>, goal: f64, pending: &mut f64) -> Result<Option<Cause>> {
        let (mut before, mut least, mut least_at): (f64, f64, usize) =
            (f64::INFINITY, f64::INFINITY, run.iterations);
        while run.iterations < self.settings.max_iterations(run.b.len()) {
            let (fit, direction): (f64, Direction) = match &mut run.hooks.precondition {
                Some(own) => (
                    own(&self.r, &mut self.q).and_then(|()| self.steps.dot(&self.r, &self.q))?,
                    Direction::Stored,
                ),
                None => self.steps.precondition(&self.r, &mut self.q)?,
            };
            if let cause @ Some(_) = fault(fit, Cause::IndefinitePreconditioner) {
                return Ok(cause);
            }
            self.advance(run, mem::take(pending), fit / mem::replace(&mut before, fit), direction)?;
            let curvature: f64 = self.steps.mul_dot(&self.p, &mut self.q)?;
            if let cause @ Some(_) = fault(curvature, Cause::Indefinite) {
                return Ok(cause);
            }
            let step: T = T::from_f64(fit / curvature);
            let squared: f64 = self.steps.descend(step, &self.q, &mut self.r)?;
            if !squared.is_finite() {
                return Ok(Some(Cause::Breakdown));
            }
            (*pending, run.iterations) = (step.to_f64(), run.iterations + 1);
            if let Some(watch) = &mut run.hooks.watch {
                watch(Outcome { iterations: run.iterations, residual: (squared / run.whole).sqrt() })?;
            }
            if squared <= goal {
                return Ok(None);
            }
            if squared < least {
                (least, least_at) = (squared, run.iterations);
            } else if (run.iterations - least_at).is_multiple_of(PATIENCE) && self.is_unsymmetric()? {
                return Ok(Some(Cause::NotSymmetric));
            }
        }
        Ok(Some(Cause::Limit))
    }

    fn advance(
        &mut self,
        run: &mut Run<'_, '_, T>,
        step: f64,
        turn: f64,
        direction: Direction,
    ) -> Result<()> {
        let z: &[T] = if direction == Direction::Stored { &self.q } else { &self.r };
        let (x, p) = ((T::from_f64(step / run.scale), &mut *run.x), (T::from_f64(turn), &mut *self.p));
        self.steps.advance(x, p, z, direction == Direction::WeightedResidual)
    }

    /// It overwrites q.
    fn is_unsymmetric(&mut self) -> Result<bool> {
        let Self { steps, r, p, q, .. } = self;
        differ_by_more_than_rounding::<T, _>([&**r, &**p], |left, right| {
            steps.mul_dot(right, q)?;
            Ok([steps.dot(left, q)?, steps.dot(left, left)?, steps.dot(q, q)?])
        })
    }
}

/// Why a number that must be positive is not.
fn fault(number: f64, if_not_positive: Cause) -> Option<Cause> {
    if !number.is_finite() { Some(Cause::Breakdown) } else { (number <= 0.0).then_some(if_not_positive) }
}

/// The largest magnitude in a vector, or NaN.
fn largest<T: Scalar>(vector: &[T]) -> f64 {
    // The bits of magnitudes are in their order, with NaN last.
    f64::from_bits(vector.iter().map(|element| element.to_f64().abs().to_bits()).fold(0, u64::max))
}

impl<T: Scalar, S: Steps<T>> Iterate<Executor, T> for Iteration<T, S> {
    fn solve(&mut self, b: &[T], x: &mut [T], hooks: Hooks<'_, [T]>) -> Result<Outcome> {
        let Some(scale) = scale_for::<T>([largest(x), largest(b)])? else {
            x.fill(T::ZERO);
            return Ok(Outcome { iterations: 0, residual: 0.0 });
        };
        self.steps.scale(T::from_f64(scale), b, &mut self.r)?;
        let whole: f64 = self.steps.dot(&self.r, &self.r)?;
        let mut run: Run<'_, '_, T> = Run { b, x, hooks, scale, whole, iterations: 0 };
        restart_until_settled(whole, self.settings.tolerance::<T>(), |goal| {
            let cause: Option<Cause> = goal.map_or(Ok(None), |goal| self.converge(&mut run, goal))?;
            Ok(Round { squared: self.start(&run)?, iterations: run.iterations, cause })
        })
    }

    fn facts(&self) -> Facts<'_> {
        let bytes: usize = self.steps.bytes() + 3 * size_of_val(&*self.r);
        Facts { bytes, padding: 0, choice: None, charged: self.steps.charged() }
    }
}
