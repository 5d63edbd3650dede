//! The loop that adds some rows of the matrix into a band of Y's rows.

use std::ops::Range;

use spmv_core::{CsrView, Scalar};

use crate::simd::{Panel, PanelRoutine, Vector, prefetch_far};

/// How many entries ahead the matrix is asked for.
const LEAD: usize = 384;
/// The entries between two such requests,
const BURST: usize = 8;
/// while over this many are left. A short row takes just one loop, and so has one end to mispredict.
const LONG: usize = 24;

/// It relies on this: `sums` is where row 0 of Y would be, and is valid at every row of `band` that `rows` reach; and
/// `x` has contiguous rows, one for each row of the matrix.
pub(super) struct AddRows<'a, T, const SYMMETRIC: bool> {
    pub(super) matrix: CsrView<'a, T>,
    pub(super) rows: Range<usize>,
    pub(super) band: Range<usize>,
    /// Whether the matrix stays in the cache, and whether `rows` reach only the band. These spare tests and prefetches,
    /// and change no bit.
    pub(super) is_small: bool,
    pub(super) is_inside: bool,
    pub(super) alpha: T,
    pub(super) x: *const T,
    pub(super) x_step: usize,
    pub(super) sums: *mut T,
    pub(super) step: usize,
}

impl<T: Scalar, const SYMMETRIC: bool> PanelRoutine<T> for &AddRows<'_, T, SYMMETRIC> {
    const MAX_REGISTERS: usize = if SYMMETRIC { 4 } else { 8 };

    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        self,
        first: usize,
        width: usize,
    ) {
        let AddRows { matrix, alpha, x, x_step, sums, step, .. } = *self;
        let (start, end): (u32, u32) = (self.band.start as u32, self.band.end as u32);
        let x_row = |row: usize| x.wrapping_add(row * x_step + first);
        let y_row = |row: usize| sums.wrapping_add(row * step + first);
        // SAFETY: the rows of Y used are in the band. X is read at rows of the matrix, and at its columns only if it
        // is symmetric, and so square. A view's offsets lie within its entries.
        unsafe {
            let zero = Panel::<V, REGISTERS, PARTIAL>::splat(T::ZERO, width);
            macro_rules! add_to_row {
                ($row:expr, $value:expr, $own_x:ident) => {{
                    let y: *mut T = y_row($row as usize);
                    zero.load(y).add_scaled($value, $own_x).store(y);
                }};
            }
            macro_rules! sum_lower_triangle {
                ($row:ident, $entries:expr, $sum:expr, $own_x:ident) => {{
                    let mut sum = $sum;
                    for (column, value) in $entries {
                        if column >= $row as u32 {
                            if column == $row as u32 {
                                sum = sum.add_scaled(value, zero.load(x_row($row)));
                            }
                            break;
                        }
                        sum = sum.add_scaled(value, zero.load(x_row(column as usize)));
                        add_to_row!(column, value, $own_x);
                    }
                    zero.load(y_row($row)).add_scaled(alpha, sum).store(y_row($row));
                }};
            }
            if self.is_small && self.is_inside {
                let base: u32 = matrix.offsets()[0];
                let bounds = matrix.offsets()[self.rows.start..=self.rows.end].windows(2);
                for (row, bounds) in (self.rows.start..).zip(bounds) {
                    let own_x = zero.load(x_row(row)).scale(alpha);
                    let entries = ((bounds[0] - base) as usize..(bounds[1] - base) as usize).map(|entry| {
                        (*matrix.columns().get_unchecked(entry), *matrix.values().get_unchecked(entry))
                    });
                    if SYMMETRIC {
                        sum_lower_triangle!(row, entries, zero, own_x);
                        continue;
                    }
                    for (column, value) in entries {
                        add_to_row!(column, value, own_x);
                    }
                }
                return;
            }
            for row in self.rows.clone() {
                let (mut columns, mut values): (&[u32], &[T]) = matrix.row(row);
                let own_x = zero.load(x_row(row)).scale(alpha);
                // A row of the band is summed whole, with its mirror images where those are in the band too.
                if SYMMETRIC && (row as u32) < end && row as u32 >= start {
                    let mut sum = zero;
                    prefetch_far(values.as_ptr().wrapping_add(LEAD));
                    prefetch_far(columns.as_ptr().wrapping_add(LEAD));
                    let mut entries = columns.iter().copied().zip(values.iter().copied());
                    let before: usize = columns.iter().take_while(|&&column| column < start).count();
                    for (column, value) in entries.by_ref().take(before) {
                        sum = sum.add_scaled(value, zero.load(x_row(column as usize)));
                    }
                    sum_lower_triangle!(row, entries, sum, own_x);
                    continue;
                }
                if SYMMETRIC && (row as u32) < start {
                    continue;
                }
                if columns.first().is_some_and(|&column| column < start) {
                    // From the row's end, nothing need be searched for.
                    if self.is_small && columns[columns.len() - 1] < end {
                        let entries = columns.iter().zip(values).rev();
                        for (&column, &value) in entries.take_while(|&(&column, _)| column >= start) {
                            add_to_row!(column, value, own_x);
                        }
                        continue;
                    }
                    let before: usize = columns.partition_point(|&column| column < start);
                    (columns, values) = (&columns[before..], &values[before..]);
                }
                loop {
                    prefetch_far(values.as_ptr().wrapping_add(LEAD));
                    prefetch_far(columns.as_ptr().wrapping_add(LEAD));
                    if columns.get(LONG).is_none_or(|&column| column >= end) {
                        break;
                    }
                    for entry in 0..BURST {
                        add_to_row!(columns[entry], values[entry], own_x);
                    }
                    (columns, values) = (&columns[BURST..], &values[BURST..]);
                }
                for (&column, &value) in columns.iter().zip(values) {
                    if column >= end {
                        break;
                    }
                    add_to_row!(column, value, own_x);
                }
            }
        }
    }
}
