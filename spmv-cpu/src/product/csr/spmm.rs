//! The SpMM loop: a panel of one row of Y stays in registers while the row's entries go by.

use spmv_core::Scalar;

use super::rows::Rows;
use crate::simd::{Panel, PanelRoutine, Vector};

#[derive(Clone, Copy)]
pub(super) struct Spmm<'a, T>(pub(super) Rows<'a, T>);

impl<T: Scalar> PanelRoutine<T> for Spmm<'_, T> {
    const MAX_REGISTERS: usize = 8;
    const MAX_WIDE_REGISTERS: usize = 16;

    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        self,
        first: usize,
        width: usize,
    ) {
        let rows = self.0.at_column(first);
        // SAFETY: the caller's conditions, with both operands moved to the panel.
        unsafe {
            if rows.x_lead > 0 {
                multiply::<V, REGISTERS, PARTIAL, true>(rows, width)
            } else {
                multiply::<V, REGISTERS, PARTIAL, false>(rows, width)
            }
        }
    }
}

/// # Safety
/// The conditions of `Rows` hold for `width` columns, and the processor has `V`'s instruction set.
#[inline(always)]
unsafe fn multiply<V: Vector, const REGISTERS: usize, const PARTIAL: bool, const PREFETCH_X: bool>(
    rows: Rows<'_, V::Scalar>,
    width: usize,
) {
    // SAFETY: entries stay below an end, rows of X are those that they name, and one row is written for each end.
    unsafe {
        let zero = Panel::<V, REGISTERS, PARTIAL>::splat(V::Scalar::ZERO, width);
        let mut entry = rows.first_entry;
        for (row, &end) in rows.ends.iter().enumerate() {
            let end = end as usize;
            let (mut sum, mut other) = (zero, zero);
            // So many stores to lines that miss would hold up the next row.
            if REGISTERS > 8 {
                rows.output.prefetch(row + 2, &zero);
            }
            while entry + 4 <= end {
                rows.prefetch_matrix(entry);
                for pair in [entry, entry + 2] {
                    sum = add_entry::<V, REGISTERS, PARTIAL, PREFETCH_X>(sum, &rows, pair);
                    // A narrow panel needs a second chain of additions to cover their latency.
                    let chain = if REGISTERS <= 4 { &mut other } else { &mut sum };
                    *chain = add_entry::<V, REGISTERS, PARTIAL, PREFETCH_X>(*chain, &rows, pair + 1);
                }
                entry += 4;
            }
            if REGISTERS <= 4 {
                sum = sum.add(other);
            }
            while entry < end {
                sum = add_entry::<V, REGISTERS, PARTIAL, PREFETCH_X>(sum, &rows, entry);
                entry += 1;
            }
            rows.output.write(row, sum);
        }
    }
}

/// # Safety
/// As for [`multiply`], and `entry` is one of the matrix's.
#[inline(always)]
unsafe fn add_entry<V: Vector, const REGISTERS: usize, const PARTIAL: bool, const PREFETCH_X: bool>(
    sum: Panel<V, REGISTERS, PARTIAL>,
    rows: &Rows<'_, V::Scalar>,
    entry: usize,
) -> Panel<V, REGISTERS, PARTIAL> {
    // SAFETY: both entries are below the limit, and X has the row that an entry names.
    unsafe {
        if PREFETCH_X {
            let (column, _) = rows.entry((entry + rows.x_lead).min(rows.entry_limit - 1));
            sum.prefetch(rows.x.add(column * rows.x_step));
        }
        let (column, value) = rows.entry(entry);
        sum.add_scaled(value, sum.load(rows.x.add(column * rows.x_step)))
    }
}
