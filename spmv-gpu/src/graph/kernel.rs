//! A registry entry, and the graph that it prepares.

use std::fmt;
use std::time::Duration;

use cust::memory::DeviceSlice;
use spmv_core::format::{EdgeKeys, count_edges};
use spmv_core::graph::Edge;
use spmv_core::{Error, KernelInfo, Result, Unsupported};

use super::laps::Laps;
use super::storage::Pattern;
use crate::{DeviceCsr, DeviceScalar, Executor};

pub(super) type Start = fn(&KernelInfo, EdgeKeys, &Executor) -> Result<Box<dyn Algorithm>>;

/// One way to keep a graph.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(super) info: KernelInfo,
    pub(super) merges: bool,
    pub(super) start: Start,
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
        Ok(Graph {
            algorithm: (self.start)(&self.info, EdgeKeys::new(vertices)?, executor)?,
            pattern: Pattern::empty(vertices, executor)?,
            merges: self.merges,
            laps: Laps::new(executor),
            executor: executor.clone(),
        })
    }
}

impl AsMut<KernelInfo> for Kernel {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}

/// What a merge inserts and deletes.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub(super) inserted: &'a DeviceSlice<Edge>,
    pub(super) deleted: Option<&'a DeviceSlice<Edge>>,
}

impl Batch<'_> {
    pub(super) fn deletions(self) -> usize {
        self.deleted.map_or(0, DeviceSlice::len)
    }

    pub(super) fn len(self) -> usize {
        self.inserted.len() + self.deletions()
    }
}

pub(super) trait Algorithm: Send {
    fn stage(&mut self, _edges: &DeviceSlice<Edge>) -> Result<()> {
        Ok(())
    }

    fn rebuild(&mut self, edges: &DeviceSlice<Edge>, pattern: &mut Pattern, laps: &mut Laps) -> Result<()>;

    fn merge(&mut self, _batch: Batch<'_>, _pattern: &mut Pattern, _laps: &mut Laps) -> Result<()> {
        Err(Unsupported::Merge.into())
    }

    fn bytes(&self) -> usize;
}

/// A set of edges as a CSR pattern on the device. Its buffers grow as needed, and are kept for the next call.
pub struct Graph {
    algorithm: Box<dyn Algorithm>,
    pattern: Pattern,
    merges: bool,
    laps: Laps,
    /// After the buffers, so that the context outlives them.
    executor: Executor,
}

impl Graph {
    /// Replaces all edges.
    pub fn rebuild(&mut self, edges: &DeviceSlice<Edge>) -> Result<()> {
        count_edges(edges.len(), 0)?;
        self.algorithm.rebuild(edges, &mut self.pattern, self.laps.restart()?)
    }

    /// Deletes some edges, and then inserts others.
    pub fn merge(&mut self, inserted: &DeviceSlice<Edge>, deleted: &DeviceSlice<Edge>) -> Result<()> {
        if !self.merges {
            return Err(Unsupported::Merge.into());
        }
        count_edges(inserted.len(), deleted.len().max(self.pattern.entries))?;
        let batch: Batch<'_> = Batch { inserted, deleted: Some(deleted) };
        self.algorithm.merge(batch, &mut self.pattern, self.laps.restart()?)
    }

    /// Where each vertex's edges start among the columns, and where the last one's end. To read only.
    pub fn offsets(&self) -> &DeviceSlice<u32> {
        &self.pattern.offsets
    }

    /// The target of each edge. To read only.
    pub fn columns(&self) -> &DeviceSlice<u32> {
        self.pattern.columns()
    }

    /// The matrix that has this pattern and a value for each edge, for the [product](crate::product). Nothing is copied.
    pub fn with_values<'a, T: DeviceScalar>(
        &'a self,
        values: &'a DeviceSlice<T>,
    ) -> Result<DeviceCsr<'a, T>> {
        let (offsets, columns) = (self.offsets(), self.columns());
        if values.len() != columns.len() {
            return Err(Error::Shape(format!("{} values for {} edges", values.len(), columns.len())));
        }
        // SAFETY: every call leaves a valid pattern from offset 0, and none can be made while `self` is borrowed.
        Ok(unsafe { DeviceCsr::borrowing(&self.executor, offsets.len() - 1, offsets, columns, values) })
    }

    /// The device memory that it holds.
    pub fn bytes(&self) -> usize {
        self.algorithm.bytes() + self.pattern.bytes()
    }

    /// Lets a rival take its own copy of the edges of the very next rebuild, outside a benchmark's timing.
    #[doc(hidden)]
    pub fn stage(&mut self, edges: &DeviceSlice<Edge>) -> Result<()> {
        count_edges(edges.len(), 0)?;
        self.algorithm.stage(edges)
    }

    /// Makes `call`, with an event after each phase, and gives the phases' names and times.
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

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Graph").field("edges", &self.pattern.entries).finish_non_exhaustive()
    }
}
