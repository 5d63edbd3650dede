//! A graph's edge.

/// An edge as a 64-bit key, with its source in the high half. Keys sort as a CSR's entries do.
pub type Edge = u64;

/// The edge from `source` to `target`.
#[inline]
pub const fn edge(source: u32, target: u32) -> Edge {
    (source as u64) << 32 | target as u64
}

/// An edge's source and target.
#[inline]
pub const fn ends(edge: Edge) -> (u32, u32) {
    ((edge >> 32) as u32, edge as u32)
}
