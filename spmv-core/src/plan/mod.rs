//! A kernel bound to a matrix, for every backend and operation.

mod chooser;
mod kernel;
mod prepared;
mod streams;
mod transposed;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, mem};

pub use chooser::{Candidates, Choose};
pub use kernel::{Kernel, Prepare};
use prepared::Prepared;

use crate::backend::Queue;
use crate::{Backend, Error, KernelInfo, Operation, Refresh, Result, Scalar};

/// An operation that is ready to run, made by [`Kernel::prepare`].
///
/// It can be shared between threads. Their calls take turns, and each has all of the executor.
pub struct Plan<'a, B, T, P> {
    parts: Box<dyn Parts<B, T, P> + 'a>,
    info: KernelInfo,
    problem: P,
    executor: B,
    uncharged: Duration,
}

/// What a plan holds in its backend's types. Behind this trait, the plan's lifetime can shorten as a reference's does,
/// and a struct that holds a plan needs no bounds.
trait Parts<B, T, P>: Send + Sync {
    fn get(&self) -> (&State<B, T, P>, B::Csr<'_, T>)
    where
        B: Backend,
        T: Scalar,
        P: Operation;

    fn get_mut(&mut self) -> (&mut State<B, T, P>, B::Csr<'_, T>)
    where
        B: Backend,
        T: Scalar,
        P: Operation;

    fn reorder(&self, values: &B::Slice<T>) -> Result<Option<B::Buffer<T>>>
    where
        B: Backend,
        T: Scalar;
}

struct State<B: Backend, T: Scalar, P: Operation> {
    // First, so that it is dropped before the arrays that a rival's handle may point into.
    turn: Mutex<Turn<B, T, P>>,
    /// Values that replace the matrix's own.
    values: Option<B::Buffer<T>>,
}

/// What a call has to itself.
struct Turn<B: Backend, T: Scalar, P: Operation> {
    queue: B::Queue,
    prepared: Prepared<B, T, P>,
}

impl<B: Backend, T: Scalar, P: Operation> State<B, T, P> {
    fn turn(&self) -> MutexGuard<'_, Turn<B, T, P>> {
        // A call that panicked has left nothing behind but scratch.
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct WithMatrix<'a, B: Backend, T: Scalar, P: Operation>(State<B, T, P>, B::CsrHandle<'a, T>);

impl<B: Backend, T: Scalar, P: Operation> Parts<B, T, P> for WithMatrix<'_, B, T, P> {
    fn get(&self) -> (&State<B, T, P>, B::Csr<'_, T>) {
        (&self.0, B::held(&self.1))
    }

    fn get_mut(&mut self) -> (&mut State<B, T, P>, B::Csr<'_, T>) {
        (&mut self.0, B::held(&self.1))
    }

    fn reorder(&self, values: &B::Slice<T>) -> Result<Option<B::Buffer<T>>> {
        B::reorder(&self.1, values)
    }
}

impl<'a, B: Backend, T: Scalar, P: Operation> Plan<'a, B, T, P> {
    fn new(kernel: &Kernel<B, P>, matrix: B::CsrHandle<'a, T>, problem: &P, executor: &B) -> Result<Self> {
        let start: Instant = Instant::now();
        executor.check_matrix(B::held(&matrix))?;
        let prepared = executor.enter(|| Prepared::new(kernel, B::held(&matrix), problem, executor))?;
        let turn: Turn<B, T, P> = Turn { queue: Queue::new(executor, prepared.kernel.info()), prepared };
        let mut plan: Self = Self {
            parts: Box::new(WithMatrix(State { turn: Mutex::new(turn), values: None }, matrix)),
            info: kernel.info().clone(),
            problem: *problem,
            executor: executor.clone(),
            uncharged: Duration::ZERO,
        };
        plan.settle(start.elapsed());
        Ok(plan)
    }

    /// Notes which kernel does the work, and how much of `elapsed` was not a rival's own.
    fn settle(&mut self, elapsed: Duration) {
        let Turn { prepared, .. } = &*self.parts.get().0.turn();
        let facts = prepared.facts();
        self.uncharged = facts.charged.map_or(Duration::ZERO, |own| elapsed.saturating_sub(own));
        let info: &KernelInfo = facts.choice.unwrap_or(prepared.kernel.info());
        // A clone allocates, and new values must not.
        if self.info != *info {
            self.info = info.clone();
        }
    }

    /// Computes `Y = op(A) X`, without reading Y. See [`apply`](Self::apply) for the operands.
    pub fn mul<'x, 'y>(
        &self,
        x: impl TryInto<B::View<'x, T>, Error: Into<Error>>,
        y: impl TryInto<B::ViewMut<'y, T>, Error: Into<Error>>,
    ) -> Result<()> {
        self.apply(T::ONE, x, T::ZERO, y)
    }

    /// Computes `Y = alpha op(A) X + beta Y`. An operand is a slice or buffer (one column), a dense matrix or a
    /// view. On a wrong shape, Y is left as it was. A GPU puts the work on its stream, and does not wait for it.
    pub fn apply<'x, 'y>(
        &self,
        alpha: T,
        x: impl TryInto<B::View<'x, T>, Error: Into<Error>>,
        beta: T,
        y: impl TryInto<B::ViewMut<'y, T>, Error: Into<Error>>,
    ) -> Result<()> {
        self.call(alpha, x.try_into().map_err(Into::into)?, beta, y.try_into().map_err(Into::into)?)
    }

    fn call(&self, alpha: T, mut x: B::View<'_, T>, beta: T, mut y: B::ViewMut<'_, T>) -> Result<()> {
        let (rows, cols): (usize, usize) = B::size(self.parts.get().1);
        B::want(&mut x, &mut y, self.problem.operand_shapes(rows, cols)?);
        let matrix: B::Csr<'_, T> = self.matrix_for(&x, &y)?;
        self.executor.enter(|| {
            let Turn { queue, prepared } = &mut *self.parts.get().0.turn();
            queue.resume()?;
            prepared.apply(matrix, &self.executor, (alpha, x), (beta, y))
        })
    }

    /// The matrix with its latest values, if the operands suit it.
    fn matrix_for(&self, x: &B::View<'_, T>, y: &B::ViewMut<'_, T>) -> Result<B::Csr<'_, T>> {
        let ((state, pattern), (x_shape, y_shape)) = (self.parts.get(), B::shapes(x, y));
        let (rows, cols): (usize, usize) = B::size(pattern);
        self.problem.check_operands(rows, cols, x_shape, y_shape)?;
        B::with_values(pattern, state.values.as_deref().unwrap_or(B::values(pattern)))
    }

    /// Takes a copy of new values for the same pattern, in the order in which the caller's matrix stores them, and
    /// waits until the device has them. Our kernels do not analyse the matrix again, except once if the new values
    /// lack a symmetry or a repetition that the format relies on. On a wrong length the plan is unchanged.
    pub fn set_values(&mut self, values: &B::Slice<T>) -> Result<()> {
        let (start, mut releasing): (Instant, Duration) = (Instant::now(), Duration::ZERO);
        let Self { parts, problem, executor, .. } = self;
        let reordered: Option<B::Buffer<T>> = parts.reorder(values)?;
        let values: &B::Slice<T> = reordered.as_deref().unwrap_or(values);
        let (State { turn, values: own }, pattern) = parts.get_mut();
        let Turn { queue, prepared } = turn.get_mut().unwrap_or_else(PoisonError::into_inner);
        let offered: B::Csr<'_, T> = B::with_values(pattern, values)?;
        let copy = || -> Result<B::Buffer<T>> {
            let mut copy: B::Buffer<T> = executor.filled(B::len(values), 0)?;
            executor.copy(values, &mut *copy).map(|()| copy)
        };
        executor.enter(|| {
            queue.resume()?;
            match (prepared.refresh(offered, executor)?, &mut *own) {
                (Refresh::Copied, _) => {}
                (Refresh::ReadsMatrix, Some(own)) => executor.copy(values, &mut **own)?,
                (Refresh::ReadsMatrix, None) => *own = Some(copy()?),
                (Refresh::PrepareAgain, _) => {
                    let kept: B::Buffer<T> = copy()?;
                    let matrix = B::with_values(pattern, &*kept)?;
                    let fresh = Prepared::new(&prepared.kernel, matrix, problem, executor)?;
                    // Releasing a rival's old handle is its own work too.
                    let before: Instant = Instant::now();
                    drop(mem::replace(prepared, fresh));
                    (releasing, *own) = (before.elapsed(), Some(kept));
                }
            }
            executor.synchronize()
        })?;
        self.settle(start.elapsed().saturating_sub(releasing));
        Ok(())
    }

    /// The rows and columns of the operator: those of A, or of its transpose if the plan applies that.
    pub fn shape(&self) -> (usize, usize) {
        let (rows, cols): (usize, usize) = B::size(self.parts.get().1);
        let (x, y) = self.problem.operand_shapes(rows, cols).expect("the plan was prepared for them");
        (y.rows(), x.rows())
    }

    /// What the plan computes.
    pub fn problem(&self) -> &P {
        &self.problem
    }

    /// The kernel that does the work. For `auto` it is the one that was chosen, so its id pins the choice.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// The memory that the plan holds beyond the caller's matrix.
    pub fn bytes(&self) -> usize {
        let state: &State<B, T, P> = self.parts.get().0;
        state.turn().prepared.facts().bytes + state.values.as_deref().map_or(0, B::len) * size_of::<T>()
    }

    /// The slots of the plan's format that hold no entry.
    pub fn padding(&self) -> usize {
        self.parts.get().0.turn().prepared.facts().padding
    }

    /// The part of the last `prepare` or `set_values` that was our bookkeeping around a rival. It is zero for our
    /// own kernels.
    #[doc(hidden)]
    pub fn uncharged(&self) -> Duration {
        self.uncharged
    }
}

impl<B, T, P: fmt::Debug> fmt::Debug for Plan<'_, B, T, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = formatter.debug_struct("Plan");
        plan.field("kernel", &self.info.id()).field("problem", &self.problem).finish_non_exhaustive()
    }
}
