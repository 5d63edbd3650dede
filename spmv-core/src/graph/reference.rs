//! The serial build that kernels are held to.

use std::ops::Range;

use super::{Edge, ends};
use crate::Result;
use crate::memory::{with_capacity, within_limit};

/// The graph of any window of a stream, built serially. The stream is sorted once for all windows.
#[derive(Debug)]
pub struct Reference {
    vertices: usize,
    /// Each edge with its place in the stream, sorted.
    arrivals: Vec<(Edge, usize)>,
}

impl Reference {
    /// Takes edges whose ends are all below `vertices`.
    pub fn new(vertices: usize, edges: &[Edge]) -> Result<Self> {
        within_limit(edges.len() as u128, "edges")?;
        let mut arrivals: Vec<(Edge, usize)> = with_capacity(edges.len())?;
        arrivals.extend(edges.iter().copied().zip(0..));
        arrivals.sort_unstable();
        Ok(Self { vertices, arrivals })
    }

    /// The distinct edges that arrive within `window`, sorted.
    fn edges(&self, window: Range<usize>) -> impl Iterator<Item = Edge> {
        let runs = self.arrivals.chunk_by(|a, b| a.0 == b.0);
        runs.filter(move |run| run.iter().any(|(_, place)| window.contains(place))).map(|run| run[0].0)
    }

    /// What to delete when a window's start moves from `start` to that of `window`: each arrival that it leaves
    /// behind, unless that edge comes again within it. They are in their order of arrival.
    pub fn expired(&self, start: usize, window: Range<usize>) -> Vec<Edge> {
        let runs = self.arrivals.chunk_by(|a, b| a.0 == b.0);
        let gone = runs.filter(|run| run.iter().all(|(_, place)| !window.contains(place))).flatten();
        let mut gone: Vec<&(Edge, usize)> =
            gone.filter(|(_, place)| (start..window.start).contains(place)).collect();
        gone.sort_unstable_by_key(|&&(_, place)| place);
        gone.into_iter().map(|&(edge, _)| edge).collect()
    }

    /// Compares a pattern with the graph of the edges that arrive within `window`, and names the first difference.
    pub fn check(&self, window: Range<usize>, offsets: &[u32], columns: &[u32]) -> Result<(), String> {
        if offsets.len() != self.vertices + 1 || offsets[0] != 0 {
            return Err(format!("{} vertices need {} offsets, from 0", self.vertices, self.vertices + 1));
        }
        let (mut expected, mut entry) = (self.edges(window).map(ends).peekable(), 0usize);
        for (vertex, &end) in offsets[1..].iter().enumerate() {
            while let Some((_, target)) = expected.next_if(|&(source, _)| source as usize == vertex) {
                if columns.get(entry) != Some(&target) {
                    return Err(format!("entry {entry} should be the edge from {vertex} to {target}"));
                }
                entry += 1;
            }
            if end as usize != entry {
                return Err(format!("the row of vertex {vertex} should end at {entry}, and ends at {end}"));
            }
        }
        if columns.len() != entry {
            return Err(format!("there should be {entry} entries, and there are {}", columns.len()));
        }
        Ok(())
    }
}
