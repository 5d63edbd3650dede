//! The batches of one case.

use std::ops::Range;

use spmv_core::graph::{Edge, Reference, Stream};
use spmv_report::records::{Amount, Work};

use super::task::Batching;

/// A graph that is only a starting point is merged in this many batches, which keeps its scratch memory small.
const LEAD_IN: usize = 4;

/// One batch, as ranges of the stream.
pub(super) struct Step {
    /// All that the graph has afterwards, from which a kernel rebuilds.
    pub(super) window: Range<usize>,
    /// What a kernel that merges inserts.
    pub(super) arrived: Range<usize>,
    /// What it deletes, as a range of [`Schedule::expired`].
    pub(super) expired: Range<usize>,
}

pub(super) struct Schedule<'a> {
    pub(super) stream: &'a Stream,
    pub(super) reference: &'a Reference,
    /// What brings a kernel that merges from an empty graph to the first timed step.
    pub(super) lead_in: Vec<Step>,
    pub(super) steps: Vec<Step>,
    pub(super) expired: Vec<Edge>,
}

impl Step {
    /// Empties a graph, when it is rebuilt from.
    pub(super) const NOTHING: Self = Self { window: 0..0, arrived: 0..0, expired: 0..0 };

    fn growing(arrived: Range<usize>) -> Self {
        Self { window: 0..arrived.end, arrived, expired: 0..0 }
    }
}

/// `edges` in `batches` ranges whose lengths differ by at most one.
fn cut(edges: usize, batches: usize) -> impl Iterator<Item = Range<usize>> {
    (0..batches).map(move |batch| batch * edges / batches..(batch + 1) * edges / batches)
}

impl<'a> Schedule<'a> {
    pub(super) fn new(stream: &'a Stream, reference: &'a Reference, batching: Batching) -> Self {
        let edges: usize = stream.edges.len();
        let mut schedule: Self =
            Self { stream, reference, lead_in: Vec::new(), steps: Vec::new(), expired: Vec::new() };
        match batching {
            Batching::Stream { batches, window } => {
                schedule.steps.extend(cut(edges, batches).map(Step::growing));
                window.into_iter().for_each(|window| schedule.slide(window));
            }
            Batching::Last { last_percent } => {
                let before: usize =
                    edges.saturating_sub((edges as f64 * last_percent / 100.0).ceil() as usize);
                schedule.lead_in.extend(cut(before, LEAD_IN).map(Step::growing));
                schedule.steps.push(Step::growing(before..edges));
            }
        }
        schedule
    }

    /// Keeps only the latest `window` batches.
    fn slide(&mut self, window: usize) {
        for batch in window..self.steps.len() {
            let leaving: Range<usize> = self.steps[batch - window].arrived.clone();
            let (step, first): (&mut Step, usize) = (&mut self.steps[batch], self.expired.len());
            step.window.start = leaving.end;
            self.expired.extend(self.reference.expired(leaving.start, step.window.clone()));
            step.expired = first..self.expired.len();
        }
    }

    /// The model is each batch read once, and the pattern written once after it.
    pub(super) fn work(&self) -> Work {
        let bytes = |step: &Step| {
            let changes: usize = step.arrived.len() + step.expired.len();
            (size_of::<Edge>() * changes + size_of::<u32>() * (step.window.len() + self.stream.vertices + 1))
                as u64
        };
        Work {
            amount: Amount::Edges(self.steps.iter().map(|step| step.arrived.len() as u64).sum()),
            compulsory_bytes: self.steps.iter().map(bytes).sum(),
            touched_bytes: self.steps.iter().map(bytes).max().unwrap_or(0),
        }
    }
}
