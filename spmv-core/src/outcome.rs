//! How an iterative solve ended.

use std::fmt::{self, Display};

/// How far a solve came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// The steps that it took, each with one product.
    pub iterations: usize,
    /// `|b - A x| / |b|` in the 2-norm. At a solve's end it is computed afresh from x.
    pub residual: f64,
}

impl Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { iterations, residual } = *self;
        let plural: &str = if iterations == 1 { "" } else { "s" };
        write!(formatter, "a relative residual of {residual:.1e} after {iterations} iteration{plural}")
    }
}

/// Why a solve did not reach its tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It took all the iterations that it may.
    #[error("no convergence within the limit of iterations")]
    Limit,
    /// Rounding keeps the true residual above the tolerance.
    #[error("no convergence: rounding keeps the residual above the tolerance")]
    Stagnation,
    /// `p' A p` was not positive.
    #[error("the matrix is not positive definite")]
    Indefinite,
    /// `r' z` was not positive.
    #[error("the preconditioner is not positive definite")]
    IndefinitePreconditioner,
    /// It made no progress, and the matrix differs from its transpose.
    #[error("the matrix is not symmetric")]
    NotSymmetric,
    /// A step was infinite or NaN.
    #[error("the iteration broke down on an infinity or a NaN")]
    Breakdown,
}
