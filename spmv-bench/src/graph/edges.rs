//! A loaded stream of edges.

use std::cell::OnceCell;

use anyhow::Result;
use spmv_core::Csr;
use spmv_core::graph::{Reference, Stream, ends};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::results::{Portrait, Rejection, Shape, Size};
use crate::source::Source;

pub(crate) struct Edges {
    stream: Stream,
    /// Made when a case first needs it.
    reference: OnceCell<Result<Reference, Rejection>>,
}

impl Edges {
    /// At most the first `most` edges.
    pub(crate) fn load(source: &Source, most: Option<usize>, seed: u64) -> Result<Self> {
        let mut stream: Stream = source.load_stream(seed)?;
        stream.edges.truncate(most.unwrap_or(usize::MAX));
        stream.edges.shrink_to_fit();
        Ok(Self { stream, reference: OnceCell::new() })
    }

    pub(super) fn stream(&self) -> &Stream {
        &self.stream
    }

    pub(super) fn reference(&self) -> Result<&Reference, Rejection> {
        let reference =
            self.reference.get_or_init(|| Ok(Reference::new(self.stream.vertices, &self.stream.edges)?));
        reference.as_ref().map_err(Rejection::clone)
    }

    pub(crate) fn shape(&self) -> Shape {
        let Stream { vertices, edges, .. } = &self.stream;
        Shape {
            fingerprint: format!("{:016x}", xxh3_64_with_seed(bytemuck::cast_slice(edges), *vertices as u64)),
            size: Some(Size { first_row: 0, rows: *vertices, cols: *vertices, nnz: edges.len() }),
        }
    }

    /// That of the graph of all edges, if memory allows.
    pub(crate) fn portrait(&self) -> Option<Portrait> {
        let triplets =
            self.stream.edges.iter().map(|&edge| (ends(edge).0 as usize, ends(edge).1 as usize, 1.0));
        let matrix: Csr<f64> =
            Csr::from_triplets(self.stream.vertices, self.stream.vertices, triplets).ok()?;
        Some(Portrait::of(matrix.view()))
    }
}
