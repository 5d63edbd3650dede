//! A way to run conjugate gradients, and its state for one matrix.

use std::fmt;
use std::time::{Duration, Instant};

use super::{Outcome, Settings};
use crate::backend::{Facts, Memory, Setup};
use crate::operation::require_square;
use crate::scalar::of_precision;
use crate::{Backend, Error, KernelInfo, Result, Scalar};

/// The caller's own code within a solve, on vectors of the type `S`. An error from it ends the solve.
pub struct Hooks<'f, S: ?Sized> {
    #[doc(hidden)]
    pub precondition: Option<Precondition<'f, S>>,
    #[doc(hidden)]
    pub watch: Option<Box<dyn FnMut(Outcome) -> Result<()> + 'f>>,
}

type Precondition<'f, S> = Box<dyn FnMut(&S, &mut S) -> Result<()> + 'f>;

impl<S: ?Sized> Default for Hooks<'_, S> {
    fn default() -> Self {
        Self { precondition: None, watch: None }
    }
}

impl<'f, S: ?Sized> Hooks<'f, S> {
    /// Replaces the settings' preconditioner. It is given r, and must fill z with `inv(M) r` for one symmetric positive
    /// definite M.
    pub fn with_preconditioner(self, precondition: impl FnMut(&S, &mut S) -> Result<()> + 'f) -> Self {
        Self { precondition: Some(Box::new(precondition)), ..self }
    }

    /// Has `watch` told of each iteration, with the residual of the recurrence.
    pub fn with_watcher(self, watch: impl FnMut(Outcome) -> Result<()> + 'f) -> Self {
        Self { watch: Some(Box::new(watch)), ..self }
    }
}

impl<S: ?Sized> fmt::Debug for Hooks<'_, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Hooks").finish_non_exhaustive()
    }
}

/// A prepared solver.
pub trait Iterate<B: Memory, T: Scalar>: Send {
    /// Both vectors have the matrix's size.
    fn solve(
        &mut self,
        b: &B::Slice<T>,
        x: &mut B::Slice<T>,
        hooks: Hooks<'_, B::Slice<T>>,
    ) -> Result<Outcome>;

    /// What it tells of itself.
    fn facts(&self) -> Facts<'_>;
}

/// Prepares a solver for a square matrix.
pub type Prepare<B, T> = for<'a, 's> fn(
    Setup<'s, <B as Memory>::Csr<'a, T>, B, Settings>,
    &'a (),
) -> Result<Box<dyn Iterate<B, T> + 'a>>;

/// A way to run conjugate gradients on the backend `B`, in any precision.
#[derive(Clone)]
pub struct Kernel<B: Backend> {
    info: KernelInfo,
    methods: (Prepare<B, f32>, Prepare<B, f64>),
}

impl<B: Backend> Kernel<B> {
    /// Makes an entry.
    #[doc(hidden)]
    pub fn new(info: KernelInfo, single: Prepare<B, f32>, double: Prepare<B, f64>) -> Self {
        Self { info, methods: (single, double) }
    }

    /// The kernel's id and properties.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Plans the product with `matrix`, and computes the preconditioner.
    pub fn prepare<'a, T: Scalar>(
        &self,
        matrix: impl Into<B::Csr<'a, T>>,
        settings: &Settings,
        executor: &B,
    ) -> Result<Solver<'a, B, T>> {
        let (matrix, start): (B::Csr<'a, T>, Instant) = (matrix.into(), Instant::now());
        let (rows, cols): (usize, usize) = B::size(matrix);
        require_square(rows, cols)?;
        settings.check().and_then(|()| executor.check_matrix(matrix))?;
        let prepare: &Prepare<B, T> = of_precision(&self.methods);
        let state = executor
            .enter(|| prepare(Setup { matrix, problem: settings, info: &self.info, executor }, &()))?;
        let uncharged =
            state.facts().charged.map_or(Duration::ZERO, |own| start.elapsed().saturating_sub(own));
        Ok(Solver { state, rows, uncharged })
    }
}

impl<B: Backend> AsMut<KernelInfo> for Kernel<B> {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}

impl<B: Backend> fmt::Debug for Kernel<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Kernel").field("info", &self.info).finish_non_exhaustive()
    }
}

/// Conjugate gradients that are ready to run on one matrix, for any number of right-hand sides.
pub struct Solver<'a, B: Backend, T: Scalar> {
    state: Box<dyn Iterate<B, T> + 'a>,
    rows: usize,
    uncharged: Duration,
}

impl<B: Backend, T: Scalar> Solver<'_, B, T> {
    /// Improves `x`, which is the first guess, until the true residual meets the tolerance. Otherwise the error is
    /// [`NotSolved`](Error::NotSolved), and `x` is the last iterate.
    pub fn solve(&mut self, b: &B::Slice<T>, x: &mut B::Slice<T>) -> Result<Outcome> {
        self.solve_with(b, x, Hooks::default())
    }

    /// The same with the caller's own preconditioner or watcher.
    pub fn solve_with(
        &mut self,
        b: &B::Slice<T>,
        x: &mut B::Slice<T>,
        hooks: Hooks<'_, B::Slice<T>>,
    ) -> Result<Outcome> {
        match [("b", B::len(b)), ("x", B::len(x))].into_iter().find(|&(_, len)| len != self.rows) {
            Some((name, len)) => {
                Err(Error::Shape(format!("{name} has {len} elements, and must have {}", self.rows)))
            }
            None => self.state.solve(b, x, hooks),
        }
    }

    /// The memory that it holds beyond the caller's matrix.
    pub fn bytes(&self) -> usize {
        self.state.facts().bytes
    }

    /// The part of the set-up that was our bookkeeping around a rival.
    #[doc(hidden)]
    pub fn uncharged(&self) -> Duration {
        self.uncharged
    }
}

impl<B: Backend, T: Scalar> fmt::Debug for Solver<'_, B, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Solver").field("rows", &self.rows).finish_non_exhaustive()
    }
}
