//! Edges in their order of arrival.

use rayon::prelude::*;

use super::{Edge, edge};
use crate::memory::with_capacity;
use crate::random::Random;
use crate::{CsrView, Result, Scalar};

/// A graph's edges in their order of arrival, with any repeats.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stream {
    /// The number of vertices.
    pub vertices: usize,
    /// The edges.
    pub edges: Vec<Edge>,
}

impl Stream {
    /// An edge from row to column for each entry, in an order that depends on `seed` alone.
    pub fn shuffled<T: Scalar>(matrix: CsrView<'_, T>, seed: u64) -> Result<Self> {
        let mut edges: Vec<Edge> = with_capacity(matrix.nnz())?;
        edges.extend(matrix.entries().map(|(row, column, _)| edge(row as u32, column as u32)));
        // The draw is a bijection of the edge, so there are no ties for an unstable sort to break.
        edges.par_sort_unstable_by_key(|&edge| Random::new(seed, edge).bits());
        Ok(Self { vertices: matrix.rows().max(matrix.cols()), edges })
    }
}
