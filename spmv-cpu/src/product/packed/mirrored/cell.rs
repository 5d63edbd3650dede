//! A cluster of nodes, with their blocks on the diagonal and those towards later nodes.

use std::array::from_fn;
use std::iter::repeat_n;
use std::ops::Range;

use spmv_core::{CsrView, Scalar};

use super::nodes::Nodes;
use crate::product::packed::layout::BLOCK;
use crate::simd::{CACHE_LINE, prefetch, prefetch_far};

/// How many blocks early a mirror image is asked for.
const LEAD: usize = 16;

/// Row by row.
pub(super) type Block<T> = [[T; BLOCK]; BLOCK];

pub(super) struct Cell {
    /// Its own, and then those of later cells that it reaches.
    pub(super) nodes: Vec<u32>,
    /// How many blocks each of its own keeps. The first is on the diagonal.
    pub(super) counts: Vec<u16>,
    /// For each block, the number in `nodes` of the one with its columns.
    pub(super) neighbours: Vec<u16>,
    /// And which of its node's blocks it is, and which of that neighbour's its image.
    sources: Vec<[u16; 2]>,
}

impl Cell {
    /// Of the nodes at the places `own` in `order`, whose inverse is `places`. None if a block has no image, or 16 bits
    /// cannot number them.
    pub(super) fn new(graph: &Nodes, order: &[u32], places: &[u32], own: Range<usize>) -> Option<Self> {
        let (mut counts, mut reached, mut sources) = (Vec::new(), Vec::<u32>::new(), Vec::<[u16; 2]>::new());
        let mut kept: Vec<u16> = Vec::new();
        for &node in &order[own.clone()] {
            let neighbours: &[u32] = graph.neighbours(node);
            let count: u16 = neighbours.len().try_into().ok()?;
            kept.resize(neighbours.len() + 1, 0);
            kept[0] = neighbours.partition_point(|&other| other < node) as u16;
            // Each is written, and only a later one is kept, which spares a branch.
            let mut end: usize = 1;
            for (at, &other) in (0..count).zip(neighbours) {
                kept[end] = at;
                end += usize::from(places[other as usize] > places[node as usize]);
            }
            for &at in &kept[..end] {
                let other: u32 = neighbours[usize::from(at)];
                sources.push([at, graph.neighbours(other).binary_search(&node).ok()?.try_into().ok()?]);
                reached.push(other);
            }
            counts.push(end as u16);
        }
        let is_own = |node: u32| own.contains(&(places[node as usize] as usize));
        let mut beyond: Vec<u32> = reached.iter().copied().filter(|&node| !is_own(node)).collect();
        beyond.sort_unstable();
        beyond.dedup();
        u16::try_from(own.len() + beyond.len()).ok()?;
        let number = |&node: &u32| match is_own(node) {
            true => (places[node as usize] as usize - own.start) as u16,
            false => (own.len() + beyond.partition_point(|&other| other < node)) as u16,
        };
        let neighbours: Vec<u16> = reached.iter().map(number).collect();
        sources.shrink_to_fit();
        Some(Self { nodes: [&order[own], &beyond].concat(), counts, neighbours, sources })
    }

    pub(super) fn blocks(&self) -> usize {
        self.neighbours.len()
    }

    /// Asks for its own nodes' rows in the order in which they lie, which is far quicker than block by block.
    pub(super) fn fetch<T: Scalar>(&self, matrix: CsrView<'_, T>) {
        for row in self.nodes[..self.counts.len()].iter().map(|&node| BLOCK * node as usize) {
            let values: &[T] = &matrix.values()[matrix.row_start(row)..matrix.row_start(row + BLOCK)];
            values.iter().step_by(CACHE_LINE / size_of::<T>()).for_each(|value| prefetch_far(value));
        }
    }

    /// Each block, as the matrix has it.
    #[inline]
    fn given<T: Scalar>(&self, matrix: CsrView<'_, T>) -> impl Iterator<Item = Block<T>> {
        let owners =
            self.nodes.iter().zip(&self.counts).flat_map(|(&node, &count)| repeat_n(node, count.into()));
        owners.zip(&self.sources).map(move |(node, &[at, _])| rows_of(matrix, node, at).map(|row| *row))
    }

    /// Whether each block's image is its transpose.
    pub(super) fn is_mirrored<T: Scalar>(&self, matrix: CsrView<'_, T>) -> bool {
        let image = |block: usize| {
            rows_of(matrix, self.nodes[usize::from(self.neighbours[block])], self.sources[block][1])
        };
        self.given(matrix).enumerate().all(|(block, own)| {
            image((block + LEAD).min(self.blocks() - 1)).iter().for_each(|row| {
                prefetch(&row[0]);
                prefetch(&row[BLOCK - 1]);
            });
            let image: [&[T; BLOCK]; BLOCK] = image(block);
            let is_same = |each: usize| own[each / BLOCK][each % BLOCK] == image[each % BLOCK][each / BLOCK];
            (0..BLOCK * BLOCK).fold(true, |all, each| all & is_same(each))
        })
    }

    pub(super) fn fill<T: Scalar>(&self, matrix: CsrView<'_, T>, blocks: &mut [Block<T>]) {
        blocks.iter_mut().zip(self.given(matrix)).for_each(|(block, given)| *block = given);
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.counts[..])
            + size_of_val(&self.neighbours[..])
            + size_of_val(&self.sources[..])
    }
}

/// Those of a node's block with the number `at`.
#[inline(always)]
fn rows_of<T: Scalar>(matrix: CsrView<'_, T>, node: u32, at: u16) -> [&[T; BLOCK]; BLOCK] {
    let [start, next]: [usize; 2] = from_fn(|row| matrix.row_start(BLOCK * node as usize + row));
    let (values, _): (&[[T; BLOCK]], _) = matrix.values()[start..].as_chunks();
    from_fn(|row| &values[row * ((next - start) / BLOCK) + usize::from(at)])
}
