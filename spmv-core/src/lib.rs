//! What every spmv backend agrees on: matrices, files, generators, the product's contract and its
//! verifier.
//!
//! ```
//! use spmv_core::{Csr, product};
//!
//! let a = Csr::from_triplets(2, 2, [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
//! let mut y = vec![0.0; 2];
//! product::reference(a.view(), &product::Problem::new(1), 1.0, &vec![1.0, 1.0], 0.0, &mut y)?;
//! assert_eq!(y, [3.0, 3.0]);
//! # Ok::<(), spmv_core::Error>(())
//! ```

pub mod backend;
pub mod cg;
mod csr;
mod dense;
mod departure;
mod edge;
mod error;
mod extent;
#[cfg(feature = "faer")]
mod faer_operator;
#[doc(hidden)]
pub mod format;
pub mod generate;
pub mod graph;
#[cfg(feature = "io")]
pub mod io;
mod kernel_info;
#[doc(hidden)]
pub mod memory;
mod operation;
mod outcome;
mod parameter;
#[cfg(feature = "particles")]
pub mod particles;
mod plan;
pub mod product;
mod random;
mod scalar;
mod statistics;
pub mod triangular;

pub use backend::Backend;
pub use csr::{Csr, CsrHandle, CsrView};
pub use dense::{Dense, DenseShape, DenseView, DenseViewMut, Layout, Operand, OperandMut};
pub use departure::Departure;
pub use error::{Error, Result, Unsupported};
#[doc(hidden)]
pub use extent::Extent;
/// The version of faer whose matrices plans take.
#[cfg(feature = "faer")]
pub use faer;
pub use kernel_info::{KernelInfo, VectorOrder};
/// The version of ndarray whose arrays plans take.
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use operation::{Operation, Refresh};
pub use parameter::Parameter;
#[doc(hidden)]
pub use plan::{Candidates, Choose};
pub use plan::{Kernel, Plan, Prepare};
pub use scalar::{Precision, Scalar};
/// The version of sprs whose matrices [`Csr`] converts from and to.
#[cfg(feature = "sprs")]
pub use sprs;
pub use statistics::{HistogramBin, RowStatistics};

/// The most rows, columns or entries that a matrix can have, and the largest stride: 2^31 - 1.
pub const MAX_SIZE: usize = i32::MAX as usize;
