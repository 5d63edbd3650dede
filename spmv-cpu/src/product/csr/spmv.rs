//! The SpMV loop.

use spmv_core::Scalar;

use super::rows::Rows;
use crate::simd::{Routine, Vector};

/// For a contiguous x.
pub(super) struct Spmv<'a, T>(pub(super) Rows<'a, T>);

/// Independent sums in a row, which cover the latency of addition and which the compiler may vectorise.
const CHAINS: usize = 4;

impl<T: Scalar> Routine<T> for Spmv<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        let beta: T = self.0.output.beta;
        // SAFETY: the caller's conditions, under which `y` is an element of the output.
        unsafe {
            // Short rows are bound by their branches, so this one is taken only once.
            match beta == T::ZERO {
                true => each_row(&self.0, |product, _| product),
                false => each_row(&self.0, |product, y| product + beta * *y),
            }
        }
    }
}

/// Sets each row's element of the output to what `finished` makes of its product and its address.
///
/// # Safety
/// As for [`Rows`], with a contiguous x.
#[inline(always)]
unsafe fn each_row<T: Scalar>(rows: &Rows<'_, T>, finished: impl Fn(T, *const T) -> T) {
    let (mut first, mut y): (usize, *mut T) = (rows.first_entry, rows.output.start);
    for &end in rows.ends {
        // SAFETY: the entries are those of a row, and the output has a row for each end.
        unsafe { *y = finished(rows.output.alpha * row_sum(rows, first, end as usize, 1), y) };
        (first, y) = (end as usize, y.wrapping_add(rows.output.step));
    }
}

/// The sum of the terms from `entry` up to `end`.
///
/// # Safety
/// Those entries are the matrix's, and `x_step` is that of its x.
#[inline(always)]
pub(super) unsafe fn row_sum<T: Scalar>(
    rows: &Rows<'_, T>,
    mut entry: usize,
    end: usize,
    x_step: usize,
) -> T {
    let term = |entry: usize| {
        // SAFETY: every entry below is before `end`, and x has each column of the matrix.
        unsafe {
            let (column, value) = rows.entry(entry);
            value * *rows.x.add(column * x_step)
        }
    };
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
    sum
}
