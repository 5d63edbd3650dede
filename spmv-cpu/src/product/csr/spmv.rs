//! The SpMV loop, for a contiguous x.

use spmv_core::Scalar;

use super::rows::Rows;
use crate::simd::{Routine, Vector};

pub(super) struct Spmv<'a, T>(pub(super) Rows<'a, T>);

/// Independent sums in a row, which cover the latency of addition and which the compiler may vectorise.
const CHAINS: usize = 4;

impl<T: Scalar> Routine<T> for Spmv<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        let (rows, output) = (self.0, self.0.output);
        let term = |entry: usize| {
            // SAFETY: every entry below is before its row's end, and x has each column of the matrix.
            unsafe {
                let (column, value) = rows.entry(entry);
                value * *rows.x.add(column)
            }
        };
        let (mut entry, mut y) = (rows.first_entry, output.start);
        for &end in rows.ends {
            let end = end as usize;
            let mut sum = T::ZERO;
            if entry + CHAINS <= end {
                let mut sums = [T::ZERO; CHAINS];
                while entry + CHAINS <= end {
                    rows.prefetch_matrix(entry);
                    for (chain, sum) in sums.iter_mut().enumerate() {
                        *sum += term(entry + chain);
                    }
                    entry += CHAINS;
                }
                sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
            } else {
                rows.prefetch_matrix(entry);
            }
            for _ in 1..CHAINS {
                if entry == end {
                    break;
                }
                sum += term(entry);
                entry += 1;
            }
            // SAFETY: the output has a row for each end.
            unsafe {
                *y = if output.beta == T::ZERO {
                    output.alpha * sum
                } else {
                    output.alpha * sum + output.beta * *y
                }
            };
            y = y.wrapping_add(output.step);
        }
    }
}
