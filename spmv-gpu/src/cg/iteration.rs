//! The loop of conjugate gradients, over any library's steps. The host puts iterations on the stream in batches, and
//! looks at their [`Course`] only between two of those.

use std::time::Duration;

use spmv_core::backend::Facts;
use spmv_core::cg::{
    Hooks, Iterate, PATIENCE, Round, differ_by_more_than_rounding, restart_until_settled, scale_for,
};
use spmv_core::{Result, Scalar};

use super::course::{Course, HISTORY, State};
use super::number::RawNumber;
use super::passes::Pass;
use super::{Cause, Outcome, Settings, Setup, Vectors};
use crate::device::bytes_of;
use crate::{DeviceBuffer, DeviceSlice, Executor};

const FIRST_BATCH: usize = 4;
/// A batch is this share of the iterations that seem to be left, since convergence often speeds up.
const CAUTION: f64 = 0.7;

/// What an iteration is made of.
pub(super) trait Steps<T: Scalar>: Send {
    /// Sets `q = A p`.
    fn mul(&mut self, p: &DeviceSlice<T>, q: &mut DeviceSlice<T>) -> Result<()>;

    /// Puts one iteration on the stream: it preconditions r, advances x and p, multiplies, and descends.
    fn iterate(&mut self, work: &mut Work<T>, x: &mut DeviceSlice<T>, from: Start) -> Result<()>;

    fn bytes(&self) -> usize;

    /// What a rival's set-up took, without our own checks.
    fn charged(&self) -> Option<Duration> {
        None
    }
}

/// What comes before an iteration.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// The true residual.
    Residual,
    /// Another iteration.
    Iteration,
    /// The caller's own preconditioner, which has left z in q.
    Preconditioned,
}

pub(super) struct Work<T: Scalar> {
    /// The residual, times the scale.
    pub(super) r: DeviceBuffer<T>,
    pub(super) p: DeviceBuffer<T>,
    /// `A p`, and early in each iteration z.
    pub(super) q: DeviceBuffer<T>,
    pub(super) course: Course,
    pub(super) vectors: Vectors<T>,
}

pub(super) struct Iteration<T: Scalar, S> {
    steps: S,
    work: Work<T>,
    /// For the sums that the host reads.
    sums: DeviceBuffer<f64>,
    settings: Settings,
    executor: Executor,
}

/// The state of one solve.
struct Run<'r, 'f, T> {
    b: &'r DeviceSlice<T>,
    x: &'r mut DeviceSlice<T>,
    hooks: Hooks<'f, DeviceSlice<T>>,
    scale: f64,
    /// `b' b` and the latest `r' r`, at that scale.
    whole: f64,
    squared: f64,
    iterations: usize,
}

impl<T: Scalar, S: Steps<T>> Iteration<T, S> {
    pub(super) fn new(steps: S, Setup { matrix, problem, executor, .. }: Setup<'_, '_, T>) -> Result<Self> {
        let [r, p, q] = [(); 3].map(|()| executor.allocate(matrix.rows()));
        let work = Work {
            r: r?,
            p: p?,
            q: q?,
            course: Course::new::<T>(executor)?,
            vectors: Vectors::new(executor)?,
        };
        Ok(Self { steps, work, sums: executor.allocate(3)?, settings: *problem, executor: executor.clone() })
    }

    /// The largest magnitudes of the two.
    fn largest(&mut self, vectors: [&DeviceSlice<T>; 2]) -> Result<[f64; 2]> {
        self.executor.fill(&mut self.sums, 0)?;
        for (place, vector) in vectors.into_iter().enumerate() {
            // SAFETY: there is such a sum.
            unsafe { self.work.vectors.passes().run(Pass::Largest(vector, self.sums[place..].pointer())) }?;
        }
        self.executor.to_vec(&self.sums).map(|sums| [sums[0], sums[1]])
    }

    /// Sets r to the true residual, and returns `r' r`.
    fn start(&mut self, run: &Run<'_, '_, T>) -> Result<f64> {
        let Work { r, p, q, vectors, .. } = &mut self.work;
        vectors.scale(run.scale.into(), run.b, r)?;
        vectors.scale(run.scale.into(), run.x, p)?;
        self.steps.mul(p, q)?;
        vectors.descend((1.0.into(), q), r, None, &mut self.sums[..2])?;
        Ok(self.executor.to_vec(&self.sums)?[0])
    }

    /// Iterates from the r that [`start`](Self::start) left, until the recurrence's `r' r` is within `goal` or it fails.
    fn converge(&mut self, run: &mut Run<'_, '_, T>, goal: f64) -> Result<Option<Cause>> {
        let limit: usize = self.settings.max_iterations(run.b.len());
        self.work.course.begin(State::new(run.iterations, limit, run.scale, goal))?;
        let ending: Result<Option<Cause>> = self.run_batches(run, goal, limit);
        let Work { r, p, course, vectors, .. } = &mut self.work;
        let (x, p) = ((course.factors()[1], &mut *run.x), (RawNumber::fixed(0.0), &mut **p));
        // SAFETY: the course is the executor's.
        unsafe { vectors.passes().run(Pass::Advance { x, p, z: r, weights: None }) }?;
        // After a hook's error, nothing else would wait for x.
        ending.or_else(|error| self.executor.synchronize().and(Err(error)))
    }

    /// x takes each step in the pass that turns p, so it may still lack the last one when this ends.
    fn run_batches(&mut self, run: &mut Run<'_, '_, T>, goal: f64, limit: usize) -> Result<Option<Cause>> {
        let (mut from, mut batch, mut tested_at): (Start, usize, usize) = (Start::Residual, FIRST_BATCH, 0);
        while run.iterations < limit {
            for _ in 0..batch.min(limit - run.iterations) {
                if let Some(own) = &mut run.hooks.precondition {
                    from = own(&self.work.r, &mut self.work.q).map(|()| Start::Preconditioned)?;
                }
                self.steps.iterate(&mut self.work, run.x, from)?;
                from = Start::Iteration;
            }
            let (state, before): (State, f64) = (self.work.course.read()?, run.squared);
            while run.iterations < state.iterations {
                run.iterations += 1;
                run.squared = state.squared_after(run.iterations);
                if let Some(watch) = &mut run.hooks.watch {
                    watch(Outcome {
                        iterations: run.iterations,
                        residual: (run.squared / run.whole).sqrt(),
                    })?;
                }
            }
            if let Some(ending) = state.ending() {
                return Ok(ending);
            }
            if run.iterations >= state.least_at.max(tested_at) + PATIENCE {
                tested_at = run.iterations;
                if self.is_unsymmetric()? {
                    return Ok(Some(Cause::NotSymmetric));
                }
            }
            batch = next_batch(batch, before, run.squared, goal);
        }
        Ok(Some(Cause::Limit))
    }

    /// It overwrites q.
    fn is_unsymmetric(&mut self) -> Result<bool> {
        let Self { steps, work: Work { r, p, q, vectors, .. }, sums, executor, .. } = self;
        differ_by_more_than_rounding::<T, _>([&**r, &**p], |left, right| {
            steps.mul(right, q)?;
            for (place, (x, y)) in [(left, &**q), (left, left), (q, q)].into_iter().enumerate() {
                vectors.dot(x, y, &mut sums[place..=place])?;
            }
            executor.to_vec(sums).map(|sums| [sums[0], sums[1], sums[2]])
        })
    }
}

/// The size of the next batch, if the last one took `r' r` from `before` to `now`.
fn next_batch(last: usize, before: f64, now: f64, goal: f64) -> usize {
    let left: f64 =
        if now < before { last as f64 * (goal / now).ln() / (now / before).ln() } else { f64::INFINITY };
    ((CAUTION * left).ceil() as usize).clamp(1, HISTORY.min(2 * last.max(FIRST_BATCH)))
}

impl<T: Scalar, S: Steps<T>> Iterate<Executor, T> for Iteration<T, S> {
    fn solve(
        &mut self,
        b: &DeviceSlice<T>,
        x: &mut DeviceSlice<T>,
        hooks: Hooks<'_, DeviceSlice<T>>,
    ) -> Result<Outcome> {
        let _current = self.executor.enter()?;
        let Some(scale) = scale_for::<T>(self.largest([x, b])?)? else {
            self.executor.fill(x, 0)?;
            return self.executor.synchronize().map(|()| Outcome { iterations: 0, residual: 0.0 });
        };
        let Work { r, vectors, .. } = &mut self.work;
        vectors.scale(scale.into(), b, r)?;
        vectors.dot(r, r, &mut self.sums[..1])?;
        let whole: f64 = self.executor.to_vec(&self.sums)?[0];
        let mut run: Run<'_, '_, T> = Run { b, x, hooks, scale, whole, squared: whole, iterations: 0 };
        restart_until_settled(whole, self.settings.tolerance::<T>(), |goal| {
            let cause: Option<Cause> = goal.map_or(Ok(None), |goal| self.converge(&mut run, goal))?;
            run.squared = self.start(&run)?;
            Ok(Round { squared: run.squared, iterations: run.iterations, cause })
        })
    }

    fn facts(&self) -> Facts<'_> {
        Facts {
            bytes: self.steps.bytes() + 3 * bytes_of(&self.work.r),
            padding: 0,
            choice: None,
            charged: self.steps.charged(),
        }
    }
}

#[test]
fn batches_grow_while_the_goal_is_far_and_shrink_near_it() {
    let after = |last: usize, now: f64| next_batch(last, 1.0, now, 1e-16);
    assert_eq!([after(4, 0.9), after(64, 0.9), after(64, 2.0)], [8, HISTORY, HISTORY]);
    assert_eq!([after(64, 1e-14), after(8, 2e-16)], [7, 1]);
}
