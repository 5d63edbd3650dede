//! The rival `sprs-rebuild`: sprs's own conversion from triplets.

use std::iter;
use std::ops::Add;

use spmv_core::format::EdgeKeys;
use spmv_core::graph::{Algorithm, Edge, ends};
use spmv_core::sprs::{CsMatI, TriMatIter};
use spmv_core::{Departure, KernelInfo, Result};

use super::Kernel;
use super::Laps;
use crate::Executor;

pub(super) fn rebuild() -> Kernel {
    let info: KernelInfo = KernelInfo::new("sprs-rebuild", "sprs's CSR from triplets")
        .serial()
        .with_departure(Departure::Allocates);
    Kernel::new(info, false, start)
}

/// A value of no size, so that sprs moves no more than our kernels do.
#[derive(Clone)]
struct Present;

impl Add for Present {
    type Output = Self;

    fn add(self, _: Self) -> Self {
        Self
    }
}

struct Sprs {
    packing: EdgeKeys,
    /// The sources and targets of the next rebuild, if `is_staged`.
    triplets: (Vec<u32>, Vec<u32>),
    is_staged: bool,
    offsets: Vec<u32>,
    columns: Vec<u32>,
}

fn start(_: &KernelInfo, packing: EdgeKeys, _: &Executor) -> Result<Box<dyn Algorithm<Executor>>> {
    let (offsets, columns): (Vec<u32>, Vec<u32>) = (vec![0; packing.vertices() + 1], Vec::new());
    Ok(Box::new(Sprs { packing, triplets: Default::default(), is_staged: false, offsets, columns }))
}

// SAFETY: edges are checked when they are staged, and sprs gives a valid CSR or leaves the old one.
unsafe impl Algorithm<Executor> for Sprs {
    fn stage(&mut self, edges: &[Edge]) -> Result<()> {
        if let Some(&stray) = edges.iter().find(|&&edge| !self.packing.has(edge)) {
            return Err(self.packing.stray(stray));
        }
        self.triplets = edges.iter().copied().map(ends).unzip();
        self.is_staged = true;
        Ok(())
    }

    fn rebuild(&mut self, edges: &[Edge], _: &mut Laps) -> Result<()> {
        if !self.is_staged {
            self.stage(edges)?;
        }
        self.is_staged = false;
        let ((sources, targets), side) = (&self.triplets, self.packing.vertices());
        let values = iter::repeat_n(&Present, sources.len());
        let matrix: CsMatI<Present, u32> =
            TriMatIter::new((side, side), sources.len(), sources.iter(), targets.iter(), values).into_csr();
        (self.offsets, self.columns, _) = matrix.into_raw_storage();
        Ok(())
    }

    fn pattern(&self) -> (&[u32], &[u32]) {
        (&self.offsets, &self.columns)
    }

    fn bytes(&self) -> usize {
        size_of_val::<[u32]>(&self.offsets) + size_of_val::<[u32]>(&self.columns)
    }
}
