//! Threaded, vectorised sparse matrix products and solves. This crate exports all that a program needs of `spmv-core`.
//!
//! ```
//! let a = spmv_cpu::Csr::from_triplets(2, 2, [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
//! let (x, mut y) = (vec![1.0, 1.0], vec![0.0; 2]);
//! let plan = spmv_cpu::plan(&a)?;
//! plan.mul(&x, &mut y)?;
//! assert_eq!(y, [3.0, 3.0]);
//! # Ok::<(), spmv_cpu::Error>(())
//! ```
//!
//! `docs/library.md` in the repository covers threads, other crates' matrices and the features.

mod algorithm;
mod backend;
pub mod cg;
mod executor;
pub mod graph;
mod missing;
#[cfg(feature = "mkl")]
mod mkl;
#[cfg(feature = "mkl")]
mod mkl_threads;
#[cfg(any(feature = "mkl", feature = "rival-faer"))]
mod offsets;
#[cfg(feature = "particles")]
pub mod particles;
pub mod product;
mod simd;
mod staging;
pub mod triangular;

pub use executor::Executor;
pub use product::{Plan, plan, plan_for};
pub use simd::Isa;
#[cfg(feature = "faer")]
pub use spmv_core::faer;
#[cfg(feature = "io")]
pub use spmv_core::io;
#[cfg(feature = "ndarray")]
pub use spmv_core::ndarray;
pub use spmv_core::product::Problem;
#[cfg(feature = "sprs")]
pub use spmv_core::sprs;
pub use spmv_core::{
    Csr, CsrHandle, CsrView, Dense, DenseShape, DenseView, DenseViewMut, Error, KernelInfo, Layout, Operand,
    OperandMut, Refresh, Result, Scalar, Unsupported, generate,
};

#[cfg(all(doctest, feature = "faer", feature = "io", feature = "ndarray", feature = "sprs"))]
#[doc = concat!(include_str!("../../docs/library.md"), include_str!("../../docs/solving.md"))]
struct Manual;
