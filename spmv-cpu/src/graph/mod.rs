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
mod laps;
mod merge;
mod own;
mod pattern;
mod radix;
mod rebuild;
mod room;
mod sprs;

use std::fmt;
use std::time::Duration;

use laps::Laps;
use spmv_core::format::{EdgeKeys, count_edges};
use spmv_core::graph::Edge;
use spmv_core::{CsrView, KernelInfo, Result, Scalar, Unsupported};

use crate::Executor;

/// The kernels of this build.
pub fn kernels() -> Vec<Kernel> {
    vec![own::rebuild(), own::merge(), sprs::rebuild()]
}

/// The kernel that `id` names, such as `cpu-merge`.
pub fn kernel(id: &str) -> Result<Kernel> {
    KernelInfo::select(kernels(), id)
}

/// One way to keep a graph.
#[derive(Clone, Debug)]
pub struct Kernel {
    info: KernelInfo,
    merges: bool,
    start: fn(EdgeKeys, &Executor) -> Result<Box<dyn Algorithm>>,
}

impl Kernel {
    /// Its name and properties.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Whether its graphs can [merge](Graph::merge). All can rebuild.
    pub fn merges(&self) -> bool {
        self.merges
    }

    /// A graph without edges.
    pub fn prepare(&self, vertices: usize, executor: &Executor) -> Result<Graph> {
        let algorithm: Box<dyn Algorithm> = (self.start)(EdgeKeys::new(vertices)?, executor)?;
        Ok(Graph { algorithm, merges: self.merges, laps: Laps::new() })
    }
}

impl AsMut<KernelInfo> for Kernel {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}

trait Algorithm: Send {
    fn stage(&mut self, _edges: &[Edge]) -> Result<()> {
        Ok(())
    }

    fn rebuild(&mut self, edges: &[Edge], laps: &mut Laps) -> Result<()>;

    fn merge(&mut self, _inserted: &[Edge], _deleted: &[Edge], _laps: &mut Laps) -> Result<()> {
        Err(Unsupported::Merge.into())
    }

    /// The offsets and the columns.
    fn pattern(&self) -> (&[u32], &[u32]);

    fn bytes(&self) -> usize;
}

/// A set of edges as a CSR pattern. Its buffers grow as needed, and are kept for the next call.
pub struct Graph {
    algorithm: Box<dyn Algorithm>,
    merges: bool,
    laps: Laps,
}

impl Graph {
    /// Replaces all edges.
    pub fn rebuild(&mut self, edges: &[Edge]) -> Result<()> {
        count_edges(edges.len(), 0)?;
        self.algorithm.rebuild(edges, self.laps.restart())
    }

    /// Deletes some edges, and then inserts others.
    pub fn merge(&mut self, inserted: &[Edge], deleted: &[Edge]) -> Result<()> {
        if !self.merges {
            return Err(Unsupported::Merge.into());
        }
        count_edges(inserted.len(), deleted.len().max(self.columns().len()))?;
        self.algorithm.merge(inserted, deleted, self.laps.restart())
    }

    /// Where each vertex's edges start among the columns, and where the last one's end.
    pub fn offsets(&self) -> &[u32] {
        self.algorithm.pattern().0
    }

    /// The target of each edge.
    pub fn columns(&self) -> &[u32] {
        self.algorithm.pattern().1
    }

    /// The matrix that has this pattern and a value for each edge, for the [product](crate::product).
    pub fn with_values<'a, T: Scalar>(&'a self, values: &'a [T]) -> Result<CsrView<'a, T>> {
        let vertices: usize = self.offsets().len() - 1;
        CsrView::new(vertices, vertices, self.offsets(), self.columns(), values)
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.algorithm.bytes()
    }

    /// Lets a rival put the edges of the very next rebuild into its own form, outside a benchmark's timing.
    #[doc(hidden)]
    pub fn stage(&mut self, edges: &[Edge]) -> Result<()> {
        self.algorithm.stage(edges)
    }

    /// The name and time of each phase of the last call.
    #[doc(hidden)]
    pub fn phases(&self) -> &[(&'static str, Duration)] {
        self.laps.times()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Graph").field("edges", &self.columns().len()).finish_non_exhaustive()
    }
}
