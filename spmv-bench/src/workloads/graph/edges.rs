//! A loaded stream of edges.

use std::cell::OnceCell;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use spmv_core::Csr;
use spmv_core::graph::{Reference, Stream, ends};
use spmv_report::records::{Portrait, Shape, Size};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::operands::OnDevice;
use super::schedule::Schedule;
use crate::device::with_driver;
use crate::portrait::portrait;
use crate::source::Source;
use crate::workload::{Aim, Case, LoadedInput, Stage, Visit};

/// What is taken of each source. A gate sends it to other releases.
#[derive(Serialize, Deserialize)]
pub(super) enum Loading {
    /// At most the first `most`, of those that `seed` shuffles.
    Edges { most: Option<usize>, seed: u64 },
}

pub(super) struct Edges {
    stream: Stream,
    /// Made when a case first needs it.
    reference: OnceCell<Reference>,
}

impl Edges {
    pub(super) fn load(source: &Source, Loading::Edges { most, seed }: Loading) -> Result<Self> {
        let mut stream: Stream = source.load_stream(seed)?;
        stream.edges.truncate(most.unwrap_or(usize::MAX));
        stream.edges.shrink_to_fit();
        Ok(Self { stream, reference: OnceCell::new() })
    }
}

impl LoadedInput for Edges {
    fn with_operands(&self, case: &Case<'_>, _: Aim, visit: Visit<'_>) -> Result<()> {
        let reference: &Reference = match self.reference.get() {
            Some(reference) => reference,
            None => Reference::new(self.stream.vertices, &self.stream.edges)
                .map(|made| self.reference.get_or_init(|| made))?,
        };
        let schedule: Schedule<'_> = Schedule::new(&self.stream, reference, case.axes());
        with_driver!(case.device, |driver| visit(Stage::Final, &OnDevice::new(driver, &schedule)?));
        Ok(())
    }

    fn shape(&self) -> Shape {
        let Stream { vertices, edges, .. } = &self.stream;
        Shape {
            fingerprint: format!("{:016x}", xxh3_64_with_seed(bytemuck::cast_slice(edges), *vertices as u64)),
            size: Some(Size { first_row: 0, rows: *vertices, cols: *vertices, nnz: edges.len() }),
        }
    }

    /// That of the graph of all edges, if memory allows.
    fn portrait(&self) -> Option<Portrait> {
        let triplets =
            self.stream.edges.iter().map(|&edge| (ends(edge).0 as usize, ends(edge).1 as usize, 1.0));
        let matrix: Csr<f64> =
            Csr::from_triplets(self.stream.vertices, self.stream.vertices, triplets).ok()?;
        Some(portrait(matrix.view()))
    }
}
