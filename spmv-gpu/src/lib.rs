//! Sparse matrix products and solves on NVIDIA GPUs, and cuSPARSE behind the same interface.
//!
//! Everything needs the feature `cuda`. A product then takes three lines: open an `Executor`, call `plan` with it
//! and a matrix, and call the plan's `mul`. The manual's `docs/gpu.md` has examples.

#[cfg(not(feature = "cuda"))]
mod absent;
#[cfg(feature = "cuda")]
mod backend;
#[cfg(feature = "cuda")]
pub mod cg;
#[cfg(feature = "cuda")]
mod cub;
#[cfg(feature = "cuda")]
mod cublas;
#[cfg(feature = "cuda")]
mod cusparse;
#[cfg(feature = "cuda")]
mod device;
#[cfg(all(feature = "cuda", doctest))]
mod doctests;
#[doc(hidden)]
pub mod format;
#[cfg(feature = "cuda")]
mod given;
#[cfg(feature = "cuda")]
pub mod graph;
#[cfg(all(feature = "cuda", feature = "particles"))]
pub mod particles;
#[cfg(feature = "cuda")]
pub mod product;
#[cfg(feature = "cuda")]
mod registry;
#[cfg(feature = "cuda")]
pub mod triangular;

#[cfg(not(feature = "cuda"))]
pub use absent::{cg, graph, product, triangular};
pub use spmv_core::product::Problem;
pub use spmv_core::{self, Csr, CsrView, DenseShape, Error, Layout, Result};
#[cfg(feature = "cuda")]
pub use {
    cust,
    device::public::*,
    product::{plan, plan_for},
};

/// The version of cuSPARSE that `ci/setup cusparse` installs.
#[doc(hidden)]
pub const PINNED_CUSPARSE: &str = "12.9.8";
