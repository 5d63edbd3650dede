//! What the graph kernels of both backends share: narrow keys, their limits, and the growth of buffers.

use crate::edge::{Edge, ends};
use crate::memory::within_limit;
use crate::{Error, Result};

/// Packs a graph's edges into the fewest bits that keep their order.
#[derive(Clone, Copy, Debug)]
pub struct EdgeKeys {
    vertices: usize,
    bits: u32,
}

impl EdgeKeys {
    /// Refuses more vertices than a matrix can have rows.
    pub fn new(vertices: usize) -> Result<Self> {
        within_limit(vertices as u128, "vertices")?;
        Ok(Self { vertices, bits: vertices.max(2).next_power_of_two().ilog2() })
    }

    /// The number of vertices.
    #[inline]
    pub fn vertices(self) -> usize {
        self.vertices
    }

    /// The bits of one vertex: 1 to 31.
    #[inline]
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// Whether both ends are vertices.
    #[inline]
    pub fn has(self, edge: Edge) -> bool {
        let (source, target): (u32, u32) = ends(edge);
        (source.max(target) as usize) < self.vertices
    }

    /// The key of an edge that it [has](Self::has).
    #[inline]
    pub fn pack(self, edge: Edge) -> u64 {
        let (source, target): (u32, u32) = ends(edge);
        u64::from(source) << self.bits | u64::from(target)
    }

    /// A key's source and target.
    #[inline]
    pub fn unpack(self, key: u64) -> (usize, u32) {
        ((key >> self.bits) as usize, key as u32 & ((1 << self.bits) - 1))
    }

    /// The error for an edge that it does not have.
    pub fn stray(self, edge: Edge) -> Error {
        let (source, target): (u32, u32) = ends(edge);
        Error::InvalidMatrix(format!(
            "the edge from {source} to {target} is outside a graph of {} vertices",
            self.vertices
        ))
    }
}

/// The sum of two counts of edges, unless 32-bit offsets could not hold it.
pub fn count_edges(some: usize, more: usize) -> Result<usize> {
    within_limit(some as u128 + more as u128, "edges")
}

/// The length to allocate for `len` elements, so that a growing graph does not allocate for every batch.
pub fn with_headroom(len: usize) -> usize {
    len + len / 8
}
