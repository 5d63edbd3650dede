//! Picks one of the kernels that a backend proposes for a matrix, by a short trial.

use std::time::Duration;

use super::Kernel;
use super::prepared::Prepared;
use crate::backend::SetupOn;
use crate::{Backend, DenseShape, Error, Operation, Result, Scalar};

/// A later candidate must be this many times as fast, so that noise seldom changes the choice.
const MARGIN: f64 = 1.03;
/// The most samples of each kernel. The first also fills the caches; after that, a disturbance only adds time.
const SAMPLES: usize = 4;
/// A sample that takes this many times the time to beat is more than a cold cache can explain.
const HOPELESS: u32 = 3;
/// Every byte of the trial's operands. It makes an ordinary number in any precision.
const FILLING: u8 = 0x3f;

/// Proposes kernels for a matrix. Like any kernel, it may ask for a transposed copy instead.
pub type Choose<B, T, P> = for<'a> fn(SetupOn<'a, B, T, P>) -> Result<Candidates<B, T, P>>;

/// The kernels that suit a matrix and that the expected calls can pay for.
#[derive(Debug)]
pub struct Candidates<B: Backend, T, P: Operation> {
    /// The likeliest first. Two or more are timed, and one is taken as it is.
    pub kernels: Vec<Kernel<B, P>>,
    /// Taken if none of them applies or fits. It needs next to no set-up or memory.
    pub fallback: Kernel<B, P>,
    /// A candidate that holds more memory is passed over.
    pub most_bytes: usize,
    /// What to time them with.
    pub beta: T,
}

/// Holds two prepared kernels at a time.
pub(super) fn choose<B: Backend, T: Scalar, P: Operation>(
    Candidates { kernels, fallback, most_bytes, beta }: Candidates<B, T, P>,
    matrix: B::Csr<'_, T>,
    problem: &P,
    executor: &B,
) -> Result<Prepared<B, T, P>> {
    let mut stopwatch: Option<Stopwatch<B, T>> = None;
    let (mut winner, mut winner_time): (Option<Prepared<B, T, P>>, Option<Duration>) = (None, None);
    for kernel in &kernels {
        let candidate = if_possible(Prepared::new(kernel, matrix, problem, executor))?;
        let Some(mut candidate) = candidate.filter(|candidate| candidate.facts().bytes <= most_bytes) else {
            continue;
        };
        let Some(holder) = &mut winner else {
            winner = Some(candidate);
            continue;
        };
        if stopwatch.is_none() {
            stopwatch = if_possible(Stopwatch::new(matrix, problem, executor, beta))?;
        }
        let Some(stopwatch) = &mut stopwatch else { break };
        // After both set-ups, so that a busy machine has little time to change its pace between the two.
        let held: Duration = winner_time.map_or_else(|| stopwatch.time(holder, matrix, Duration::MAX), Ok)?;
        let time: Duration = stopwatch.time(&mut candidate, matrix, held)?;
        winner_time = Some(held);
        if time.mul_f64(MARGIN) < held {
            (*holder, winner_time) = (candidate, Some(time));
        }
    }
    winner.map_or_else(|| Prepared::new(&fallback, matrix, problem, executor), Ok)
}

fn if_possible<R>(outcome: Result<R>) -> Result<Option<R>> {
    match outcome {
        Err(Error::OutOfMemory(_) | Error::Unsupported(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// Times prepared kernels on operands of its own.
struct Stopwatch<B: Backend, T: Scalar> {
    executor: B,
    x: (B::Buffer<T>, DenseShape),
    y: (B::Buffer<T>, DenseShape),
    beta: T,
}

impl<B: Backend, T: Scalar> Stopwatch<B, T> {
    fn new(matrix: B::Csr<'_, T>, problem: &impl Operation, executor: &B, beta: T) -> Result<Self> {
        let (rows, cols): (usize, usize) = B::size(matrix);
        let (x, y): (DenseShape, DenseShape) = problem.operand_shapes(rows, cols)?;
        let operand =
            |shape: DenseShape| executor.filled(shape.span(), FILLING).map(|buffer| (buffer, shape));
        Ok(Self { executor: executor.clone(), x: operand(x)?, y: operand(y)?, beta })
    }

    /// The time of one call, from the quickest sample.
    fn time<P: Operation>(
        &mut self,
        prepared: &mut Prepared<B, T, P>,
        matrix: B::Csr<'_, T>,
        to_beat: Duration,
    ) -> Result<Duration> {
        let Self { executor, x, y, beta } = self;
        let mut sample = |calls: u32| {
            let call = |_| {
                let (x, y) = (B::view(&*x.0, x.1)?, B::view_mut(&mut *y.0, y.1)?);
                prepared.apply(matrix, executor, (T::ONE, x), (*beta, y))
            };
            executor.time(|| (0..calls).try_for_each(call)).map(|time| time / calls)
        };
        let mut least: Duration = sample(1)?;
        for _ in 1..SAMPLES {
            if least > B::CLOCK_GRAIN.max(to_beat.saturating_mul(HOPELESS)) {
                break;
            }
            let calls: f64 = B::CLOCK_GRAIN.div_duration_f64(least.max(Duration::from_micros(1)));
            least = least.min(sample((calls.ceil() as u32).max(1))?);
        }
        Ok(least)
    }
}
