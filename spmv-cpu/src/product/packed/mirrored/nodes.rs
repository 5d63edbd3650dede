//! Reads a matrix as 3 x 3 blocks. A *node* is three rows, and its *neighbours* are the nodes that it has blocks with.

use std::array::from_fn;

use spmv_core::format::{Buffer, Pattern, RowOffsets};
use spmv_core::{CsrView, Result, Scalar};

use crate::Executor;
use crate::product::packed::layout::BLOCK;
use crate::product::repeats::spread;

/// The nodes that tell whether a closer look is worth its time.
const SAMPLES: usize = 32;
/// The nodes that one thread takes at a time.
const CHUNK: usize = 1024;

/// Each node's neighbours, among them itself.
pub(super) struct Nodes {
    offsets: Vec<u32>,
    neighbours: Buffer<u32>,
}

/// Whether a sample of the nodes has whole blocks, and one value each that its mirror image repeats.
pub(crate) fn looks_mirrored<T: Scalar>(matrix: CsrView<'_, T>) -> bool {
    let count: usize = matrix.rows() / BLOCK;
    let is_mirrored = |row: usize| {
        let (columns, values): (&[u32], &[T]) = matrix.row(row);
        let (others, images): (&[u32], &[T]) = matrix.row(columns[columns.len() - 1] as usize);
        others.binary_search(&(row as u32)).is_ok_and(|at| images[at] == values[values.len() - 1])
    };
    let mut sample = (0..SAMPLES).map(|index| spread(index, count));
    count > 0
        && [matrix.rows(), matrix.cols()] == [BLOCK * count; 2]
        && sample.all(|node| has_whole_blocks(matrix, node) && is_mirrored(BLOCK * node))
}

/// With the one on the diagonal.
fn has_whole_blocks<T: Scalar>(matrix: CsrView<'_, T>, node: usize) -> bool {
    let [own, second, third]: [&[u32]; BLOCK] = from_fn(|within| matrix.row(BLOCK * node + within).0);
    let (blocks, rest): (&[[u32; BLOCK]], &[u32]) = own.as_chunks();
    let is_whole = |&[first, _, last]: &[u32; BLOCK]| (first % BLOCK as u32 == 0) & (last - first == 2);
    rest.is_empty()
        && blocks.iter().fold(true, |all, block| all & is_whole(block))
        && own.binary_search(&((BLOCK * node) as u32)).is_ok()
        && [second, third] == [own; 2]
}

impl Nodes {
    /// None unless all nodes of this square matrix have whole blocks.
    pub(super) fn of<T: Scalar>(matrix: CsrView<'_, T>, executor: &Executor) -> Result<Option<Self>> {
        let count: usize = matrix.rows() / BLOCK;
        let start = |node: usize| matrix.row_start(BLOCK * node) / (BLOCK * BLOCK);
        let offsets: Vec<u32> = (0..=count).map(|node| start(node) as u32).collect();
        let mut neighbours: Buffer<u32> = Buffer::zeroed(start(count))?;
        let mut chunks: Vec<(usize, bool)> = (0..count).step_by(CHUNK).map(|first| (first, false)).collect();
        let end = |first: usize| count.min(first + CHUNK);
        let list = |(first, are_whole): &mut (usize, bool), listed: &mut [u32]| {
            let mut listed = listed.iter_mut();
            *are_whole = (*first..end(*first)).all(|node| {
                let firsts = matrix.row(BLOCK * node).0.iter().step_by(BLOCK);
                firsts.zip(&mut listed).for_each(|(column, neighbour)| *neighbour = column / BLOCK as u32);
                has_whole_blocks(matrix, node)
            });
        };
        // SAFETY: the starts never decrease, and the last is the length.
        unsafe {
            executor.for_each_piece(
                &mut chunks,
                &mut neighbours,
                |&(first, _)| start(first)..start(end(first)),
                list,
            );
        }
        Ok(chunks.iter().all(|&(_, are_whole)| are_whole).then_some(Self { offsets, neighbours }))
    }

    pub(super) fn pattern(&self) -> Pattern<'_> {
        Pattern {
            offsets: RowOffsets(&self.offsets),
            columns: &self.neighbours,
            cols: self.offsets.len() - 1,
        }
    }

    #[inline]
    pub(super) fn neighbours(&self, node: u32) -> &[u32] {
        &self.neighbours[self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize]
    }
}
