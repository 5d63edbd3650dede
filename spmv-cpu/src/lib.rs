//! Threaded, vectorised sparse matrix products, and their rivals behind the same interface.
//!
//! ```
//! use spmv_core::{Csr, product::Problem};
//! use spmv_cpu::{Executor, product};
//!
//! let a = Csr::from_triplets(2, 2, [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
//! let mut plan = product::kernel("cpu-auto")?.prepare(&a, &Problem::new(1), &Executor::default())?;
//! let (x, mut y) = (vec![1.0, 1.0], vec![0.0; 2]);
//! plan.apply(1.0, &x, 0.0, &mut y)?;
//! assert_eq!(y, [3.0, 3.0]);
//! # Ok::<(), spmv_core::Error>(())
//! ```

mod algorithm;
mod backend;
mod executor;
pub mod graph;
#[cfg(feature = "particles")]
pub mod particles;
pub mod product;
mod simd;
mod team;
mod topology;

pub use executor::Executor;
pub use product::{plan, plan_for};
pub use simd::Isa;

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
