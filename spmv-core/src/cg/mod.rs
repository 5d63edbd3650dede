//! Conjugate gradients for a symmetric positive definite `A x = b`: its settings, outcome and check, and the solver
//! that each backend's kernels make.

mod check;
mod rules;
mod settings;
mod solver;

pub use check::{random_right_side, relative_residual};
#[doc(hidden)]
pub use rules::*;
pub use settings::{Preconditioner, Settings};
pub use solver::{Hooks, Kernel, Solver};
#[doc(hidden)]
pub use solver::{Iterate, Prepare};

pub use crate::outcome::{Cause, Outcome};
