//! What the workloads on a sparse matrix share: its loading, the axes and flags of `Y = alpha f(A) X + beta Y`, and the
//! verifying and timing of any operation's plans. It is no workload itself.

mod axes;
mod code;
mod flags;
mod kernels;
mod matrix;
mod plans;
mod rows;

pub(crate) use axes::NewValues;
pub(super) use axes::{Axes, Order};
pub(super) use code::{Spelling, tuned_id};
pub(super) use flags::{Flags, MatrixFlags};
pub(super) use kernels::kernels_of;
pub(super) use matrix::{Loading, Matrix, OnMatrix, unsolvable};
pub(super) use plans::{Exercise, OnDevice};
pub(super) use rows::Rows;
