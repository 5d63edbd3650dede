//! A graph's CSR pattern on the CPU, kept up to date under the contract of [`spmv_core::graph`].
//!
//! ```
//! use spmv_core::graph::edge;
//! use spmv_cpu::{Executor, graph};
//!
//! let mut graph = graph::kernel("cpu-merge")?.prepare(3, &Executor::default())?;
//! graph.merge(&[edge(2, 0), edge(0, 1), edge(2, 0)], &[])?;
//! graph.merge(&[edge(0, 2)], &[edge(0, 1), edge(1, 1)])?;
//! assert_eq!((graph.offsets(), graph.columns()), (&[0, 1, 1, 2][..], &[2, 0][..]));
//! let matrix = graph.with_values(&[0.5, 1.0])?;
//! # assert_eq!(matrix.nnz(), 2);
//! # Ok::<(), spmv_core::Error>(())
//! ```

mod buckets;
mod merge;
mod own;
mod pattern;
mod radix;
mod rebuild;
mod room;
#[cfg(feature = "rival-sprs")]
mod sprs;

use spmv_core::{Error, KernelInfo, Result};

use crate::Executor;

/// The kernels of this build.
pub fn kernels() -> Vec<Kernel> {
    vec![
        own::rebuild(),
        own::merge(),
        #[cfg(feature = "rival-sprs")]
        sprs::rebuild(),
    ]
}

/// The kernel that `id` names, such as `cpu-merge`.
pub fn kernel(id: &str) -> Result<Kernel> {
    if id.trim() == "sprs-rebuild" && !cfg!(feature = "rival-sprs") {
        return Err(Error::Unavailable("sprs-rebuild: built without the feature `rival-sprs`".into()));
    }
    KernelInfo::select(kernels(), id)
}

/// One way to keep a graph.
pub type Kernel = spmv_core::graph::Kernel<Executor>;

/// A set of edges as a CSR pattern.
pub type Graph = spmv_core::graph::Graph<Executor>;

type Laps = spmv_core::graph::Laps<Executor>;
