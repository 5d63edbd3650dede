//! Which rows of Y each block of the matrix's rows adds into.

use std::ops::Range;

use spmv_core::{CsrView, Scalar};

use crate::Executor;
use crate::simd::prefetch_far;

/// The least mean of rows and entries in a block.
const GRAIN: usize = 2048;
const MOST_BLOCKS: usize = 4096;
/// The blocks that one thread takes at a time.
const CHUNK: usize = 8;
/// How many rows ahead the columns are asked for.
const LEAD: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Block {
    pub(super) rows: Range<usize>,
    pub(super) reach: Range<usize>,
}

/// Blocks with equally many rows. If `is_symmetric`, only the lower triangle counts, and each row reaches itself.
pub(super) fn blocks<T: Scalar>(
    matrix: CsrView<'_, T>,
    is_symmetric: bool,
    executor: &Executor,
) -> Vec<Block> {
    let (rows, columns): (usize, &[u32]) = (matrix.rows(), matrix.columns());
    let count: usize = ((rows + matrix.nnz()) / GRAIN).min(rows).clamp(1, MOST_BLOCKS);
    let mut blocks: Vec<Block> = vec![Block::default(); count];
    executor.for_each_chunk(&mut blocks, CHUNK, |chunk, blocks| {
        for (index, block) in (chunk * CHUNK..).zip(blocks) {
            block.rows = rows * index / count..rows * (index + 1) / count;
            let (mut least, mut end): (usize, usize) = (usize::MAX, 0);
            for row in block.rows.clone() {
                prefetch_far(columns.as_ptr().wrapping_add(matrix.row_start(rows.min(row + LEAD))));
                let own: &[u32] = &columns[matrix.row_start(row)..matrix.row_start(row + 1)];
                if let (Some(&first), Some(&last)) = (own.first(), own.last()) {
                    (least, end) = (least.min(first as usize), end.max(last as usize + 1));
                }
            }
            block.reach = match is_symmetric {
                true => least.min(block.rows.start)..block.rows.end,
                false => least.min(end)..end,
            };
        }
    });
    blocks
}

pub(super) fn reach_of(blocks: &[Block]) -> Range<usize> {
    let reaches = blocks.iter().map(|block| block.reach.clone()).filter(|reach| !reach.is_empty());
    reaches.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
}

/// `count` runs of `blocks` with about equally many rows and entries.
pub(super) fn runs<T: Scalar>(matrix: CsrView<'_, T>, blocks: &[Block], count: usize) -> Vec<Range<usize>> {
    let first = |run: usize| {
        let steps: usize = (matrix.rows() + matrix.nnz()) * run / count;
        blocks.partition_point(|block| block.rows.start + matrix.row_start(block.rows.start) < steps)
    };
    (0..count).map(|run| first(run)..first(run + 1)).collect()
}
