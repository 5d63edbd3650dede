//! Conjugate gradients for a symmetric positive definite `A x = b`: its settings, outcome and check, and the solver
//! that each backend's kernels make.

mod check;
mod settings;
mod solver;

pub use check::{random_right_side, relative_residual};

pub use settings::{Preconditioner, Settings};
pub use solver::{Hooks, Kernel, Solver};
#[doc(hidden)]
pub use solver::{Iterate, Prepare};

pub use crate::outcome::{Cause, Outcome};
