//! The product `Y = alpha op(A) X + beta Y`: its statement, reference and verifier.
//!
//! Every kernel keeps this contract, unless its registry entry says where it does not.
//!
//! - X and Y have k >= 1 columns, and each has its own layout and stride. A wrong shape is an error.
//! - Every element of Y is written, and the gaps that a stride leaves are not touched.
//! - With beta = 0, Y is never read.
//! - Only stored entries are multiplied: an infinity in X reaches just the rows that name it.
//! - A plan gives the same bits on every call, and a call allocates nothing.

mod bound;
mod partition;
mod problem;
mod reference;
mod verify;

pub use partition::{Boundary, Partition};
pub use problem::Problem;
pub use reference::reference;
pub use verify::{Mismatch, Trial};

pub use crate::Refresh;
