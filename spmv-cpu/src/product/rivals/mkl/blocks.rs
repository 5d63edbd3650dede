//! Finds the size of a matrix's dense blocks.

use spmv_core::{CsrView, Scalar};

/// The block size from 2 to 8 at which BSR is smallest, if it is then smaller than CSR.
pub(super) fn best_block_size<T: Scalar>(matrix: CsrView<'_, T>) -> Option<usize> {
    let bytes = |blocks: usize, size: usize| blocks * (size * size * size_of::<T>() + size_of::<u32>());
    (2..=8)
        .filter(|&size| divides(matrix, size))
        .map(|size| (bytes(count_blocks(matrix, size), size), size))
        .filter(|&(blocked, _)| blocked < bytes(matrix.nnz(), 1))
        .min()
        .map(|(_, size)| size)
}

/// Whether whole blocks of `size` tile the matrix.
pub(super) fn divides<T: Scalar>(matrix: CsrView<'_, T>, size: usize) -> bool {
    matrix.rows().is_multiple_of(size) && matrix.cols().is_multiple_of(size)
}

fn count_blocks<T: Scalar>(matrix: CsrView<'_, T>, size: usize) -> usize {
    let mut last_seen_at = vec![u32::MAX; matrix.cols() / size];
    let mut blocks = 0;
    for first in (0..matrix.rows()).step_by(size) {
        for &column in &matrix.columns()[matrix.row_start(first)..matrix.row_start(first + size)] {
            let seen = &mut last_seen_at[(column / size as u32) as usize];
            blocks += usize::from(*seen != first as u32);
            *seen = first as u32;
        }
    }
    blocks
}
