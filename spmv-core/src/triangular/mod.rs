//! The triangular solve `Y = alpha inv(op(T)) X + beta Y`: its statement, reference and verifier.
//!
//! T is the lower or the upper triangle of a square matrix, whose other entries are never read. X holds the right-hand
//! sides. The operands follow the [product's contract](crate::product), except that on the CPU the first call whose beta is
//! not 0 allocates. A diagonal entry that is missing, or too near zero to divide by, is an [`Error::Singular`](crate::Error).

mod problem;
mod reference;
mod verify;
mod view;

pub use problem::{Problem, Triangle};
pub use reference::reference;
pub use verify::Trial;
#[doc(hidden)]
pub use view::{Flaw, TriangleView, invert};
