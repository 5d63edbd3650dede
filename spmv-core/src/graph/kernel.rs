//! A registry entry, and the graph that it prepares on any backend.

use std::fmt;
use std::time::Duration;

use super::{Edge, Laps};
use crate::format::{EdgeKeys, count_edges};
use crate::{Backend, Error, KernelInfo, Result, Scalar, Unsupported};

/// Makes a graph without edges.
pub type Start<B> = fn(&KernelInfo, EdgeKeys, &B) -> Result<Box<dyn Algorithm<B>>>;

/// One way to keep a graph.
#[derive(Clone, Debug)]
pub struct Kernel<B: Backend> {
    info: KernelInfo,
    merges: bool,
    start: Start<B>,
}

impl<B: Backend> Kernel<B> {
    /// Makes an entry.
    #[doc(hidden)]
    pub fn new(info: KernelInfo, merges: bool, start: Start<B>) -> Self {
        Self { info, merges, start }
    }

    /// Its name and properties.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Whether its graphs can [merge](Graph::merge). All can rebuild.
    pub fn merges(&self) -> bool {
        self.merges
    }

    /// A graph without edges.
    pub fn prepare(&self, vertices: usize, executor: &B) -> Result<Graph<B>> {
        let algorithm: Box<dyn Algorithm<B>> = (self.start)(&self.info, EdgeKeys::new(vertices)?, executor)?;
        Ok(Graph { algorithm, merges: self.merges, laps: Laps::new(executor), executor: executor.clone() })
    }
}

impl<B: Backend> AsMut<KernelInfo> for Kernel<B> {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}

/// A kernel with its graph.
///
/// # Safety
/// Its pattern is always a valid one of a square matrix, from offset 0, even after a call that failed.
pub unsafe trait Algorithm<B: Backend>: Send {
    /// Puts the edges of the next rebuild into a rival's own form.
    fn stage(&mut self, _edges: &B::Slice<Edge>) -> Result<()> {
        Ok(())
    }

    /// Replaces all edges.
    fn rebuild(&mut self, edges: &B::Slice<Edge>, laps: &mut Laps<B>) -> Result<()>;

    /// Deletes some edges, and then inserts others.
    fn merge(
        &mut self,
        _inserted: &B::Slice<Edge>,
        _deleted: &B::Slice<Edge>,
        _: &mut Laps<B>,
    ) -> Result<()> {
        Err(Unsupported::Merge.into())
    }

    /// The offsets and the columns.
    fn pattern(&self) -> (&B::Slice<u32>, &B::Slice<u32>);

    /// The memory that it holds.
    fn bytes(&self) -> usize;
}

/// A set of edges as a CSR pattern on a device. Its buffers grow as needed, and are kept for the next call.
pub struct Graph<B: Backend> {
    algorithm: Box<dyn Algorithm<B>>,
    merges: bool,
    laps: Laps<B>,
    executor: B,
}

impl<B: Backend> Graph<B> {
    /// Replaces all edges.
    pub fn rebuild(&mut self, edges: &B::Slice<Edge>) -> Result<()> {
        count_edges(B::len(edges), 0)?;
        self.algorithm.rebuild(edges, self.laps.restart()?)
    }

    /// Deletes some edges, and then inserts others.
    pub fn merge(&mut self, inserted: &B::Slice<Edge>, deleted: &B::Slice<Edge>) -> Result<()> {
        if !self.merges {
            return Err(Unsupported::Merge.into());
        }
        count_edges(B::len(inserted), B::len(deleted).max(B::len(self.columns())))?;
        self.algorithm.merge(inserted, deleted, self.laps.restart()?)
    }

    /// Where each vertex's edges start among the columns, and where the last one's end.
    pub fn offsets(&self) -> &B::Slice<u32> {
        self.algorithm.pattern().0
    }

    /// The target of each edge.
    pub fn columns(&self) -> &B::Slice<u32> {
        self.algorithm.pattern().1
    }

    /// The matrix that has this pattern and a value for each edge, for the [product](crate::product). Nothing is copied.
    pub fn with_values<'a, T: Scalar>(&'a self, values: &'a B::Slice<T>) -> Result<B::Csr<'a, T>> {
        let (offsets, columns): (&B::Slice<u32>, &B::Slice<u32>) = self.algorithm.pattern();
        if B::len(values) != B::len(columns) {
            return Err(Error::Shape(format!("{} values for {} edges", B::len(values), B::len(columns))));
        }
        // SAFETY: an algorithm's pattern is valid, and cannot change while `self` is borrowed.
        Ok(unsafe { self.executor.csr(B::len(offsets) - 1, offsets, columns, values) })
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.algorithm.bytes()
    }

    /// Lets a rival put the edges of the very next rebuild into its own form, outside a benchmark's timing.
    #[doc(hidden)]
    pub fn stage(&mut self, edges: &B::Slice<Edge>) -> Result<()> {
        count_edges(B::len(edges), 0)?;
        self.algorithm.stage(edges)
    }

    /// Makes `call`, with a mark after each phase, and gives the phases' names and times.
    #[doc(hidden)]
    pub fn phases_of(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<(&'static str, Duration)>> {
        self.laps.switch_on();
        let outcome: Result<()> = call(self);
        outcome.and(self.laps.switch_off())
    }
}

impl<B: Backend> fmt::Debug for Graph<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Graph").field("edges", &B::len(self.columns())).finish_non_exhaustive()
    }
}
