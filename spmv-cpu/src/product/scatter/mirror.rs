//! Tests of symmetry, in parallel.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use spmv_core::{CsrView, Scalar};

use crate::Executor;

/// The rows that one thread takes at a time.
const CHUNK: usize = 1024;

pub(super) fn is_symmetric<T: Scalar>(matrix: CsrView<'_, T>, executor: &Executor) -> bool {
    let is_mirrored = |row: usize| {
        let (columns, values): (&[u32], &[T]) = matrix.row(row);
        columns.iter().zip(values).all(|(&column, &value)| {
            let (columns, values): (&[u32], &[T]) = matrix.row(column as usize);
            row == column as usize || columns.binary_search(&(row as u32)).is_ok_and(|at| values[at] == value)
        })
    };
    matrix.rows() == matrix.cols()
        && sum_over(matrix.rows(), executor, |mut rows| (!rows.all(is_mirrored)).into()) == 0
}

/// The wrapping sum of `term` over chunks of the rows.
fn sum_over(rows: usize, executor: &Executor, term: impl Fn(Range<usize>) -> u64 + Sync) -> u64 {
    let total: AtomicU64 = AtomicU64::new(0);
    // Items without a size take no memory.
    executor.for_each_chunk(&mut vec![(); rows], CHUNK, |chunk, own| {
        total.fetch_add(term(chunk * CHUNK..chunk * CHUNK + own.len()), Relaxed);
    });
    total.into_inner()
}

/// A hash of the entries above the diagonal, less that of those below. On a symmetric pattern it is 0 if the
/// values are symmetric, and otherwise only if 64-bit hashes happen to cancel. It reads the matrix once, in order,
/// where looking up each entry's mirror image would cost many products.
pub(super) fn imbalance<T: Scalar>(matrix: CsrView<'_, T>, executor: &Executor) -> u64 {
    sum_over(matrix.rows(), executor, |rows| imbalance_of(matrix, rows))
}

fn imbalance_of<T: Scalar>(matrix: CsrView<'_, T>, rows: Range<usize>) -> u64 {
    let mut total: u64 = 0;
    for row in rows {
        let ((columns, values), row) = (matrix.row(row), row as u64);
        for (&column, &value) in columns.iter().zip(values) {
            let column: u64 = column.into();
            if column < row {
                total = total.wrapping_sub(hash(column << 32 | row, value));
            } else if column > row {
                total = total.wrapping_add(hash(row << 32 | column, value));
            }
        }
    }
    total
}

/// Both halves of a wide product, so that every bit reaches many others. The constants are digits of pi.
fn hash<T: Scalar>(position: u64, value: T) -> u64 {
    let product: u128 = u128::from(position ^ 0xa409_3822_299f_31d0)
        * u128::from(value.to_f64().to_bits() ^ 0x243f_6a88_85a3_08d3);
    product as u64 ^ (product >> 64) as u64
}
