//! What a solver is prepared for.

use crate::{Error, Precision, Result, Scalar};

/// An approximation of the matrix that is cheap to solve with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preconditioner {
    /// None.
    None,
    /// The diagonal.
    Jacobi,
    /// One sweep of Gauss-Seidel in each direction.
    GaussSeidel,
    /// IC(0): the Cholesky factor on the pattern of the lower triangle. If a pivot is not positive, the factorisation
    /// starts again with a heavier diagonal (Manteuffel, 1980).
    IncompleteCholesky,
}

/// The preconditioner, and when to stop. The default is Jacobi, to a relative residual of 1e-8 in `f64` or 1e-4 in
/// `f32`, within ten iterations for each row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    preconditioner: Preconditioner,
    tolerance: Option<f64>,
    max_iterations: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Preconditioner::Jacobi)
    }
}

impl Settings {
    /// The default, with this preconditioner.
    pub fn new(preconditioner: Preconditioner) -> Self {
        Self { preconditioner, tolerance: None, max_iterations: None }
    }

    /// Sets the `|b - A x| / |b|` at which a solve has succeeded.
    pub fn with_tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Sets the iterations after which a solve has failed.
    pub fn with_max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations: Some(max_iterations), ..self }
    }

    /// The preconditioner.
    pub fn preconditioner(&self) -> Preconditioner {
        self.preconditioner
    }

    /// The tolerance for elements of this type.
    pub fn tolerance<T: Scalar>(&self) -> f64 {
        self.tolerance.unwrap_or(match T::PRECISION {
            Precision::F32 => 1e-4,
            Precision::F64 => 1e-8,
        })
    }

    /// The limit of iterations for a matrix with that many rows.
    pub fn max_iterations(&self, rows: usize) -> usize {
        self.max_iterations.unwrap_or(rows.saturating_mul(10))
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.tolerance {
            Some(tolerance) if !(tolerance > 0.0 && tolerance.is_finite()) => Err(Error::InvalidArgument(
                format!("the tolerance must be a positive number, and not {tolerance}"),
            )),
            _ => Ok(()),
        }
    }
}
