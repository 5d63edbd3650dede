//! Another library's compressed rows or columns as a plan's matrix.

use std::any::TypeId;
use std::ops::Range;
use std::slice;

use super::handle::{NOWHERE, Order};
use super::{Csr, CsrHandle, CsrView, Triplet, assemble, invalid};
use crate::memory::{tabulate, with_capacity, within_limit};
use crate::{Result, Scalar};

/// Lines, which are rows or columns. They may be unsorted, repeat a position, and leave slots unused.
pub(super) struct Lines<'a, T, I, Offset> {
    pub(super) size: (usize, usize),
    pub(super) are_rows: bool,
    pub(super) offsets: &'a [Offset],
    pub(super) indices: &'a [I],
    pub(super) values: &'a [T],
}

impl<'a, T: Scalar, I: Copy + Sync + 'static, Offset: 'static> Lines<'a, T, I, Offset> {
    /// Borrows the arrays if they are a CSR as they are, and otherwise copies them. `slots` gives a line's place in
    /// the arrays, and `index` widens an index.
    pub(super) fn into_handle(
        self,
        slots: impl Fn(usize) -> Range<usize> + Sync,
        index: impl Fn(I) -> usize + Sync,
    ) -> Result<CsrHandle<'a, T>> {
        let Self { size: (rows, cols), are_rows, offsets, indices, values } = self;
        within_limit(rows.max(cols) as u128, "rows or columns")?;
        let count: usize = within_limit(values.len() as u128, "entries")?;
        let start = |row: usize| if row < rows { slots(row).start } else { count };
        let is_in_order = |row: usize| {
            slots(row).end == start(row + 1) && indices[slots(row)].is_sorted_by(|&a, &b| index(a) < index(b))
        };
        if are_rows && start(0) == 0 && (0..rows).all(is_in_order) {
            if let (Some(offsets), Some(columns)) = (as_u32(offsets), as_u32(indices))
                && let Ok(view) = CsrView::new(rows, cols, offsets, columns, values)
            {
                return Ok(view.into());
            }
            let offsets: Vec<u32> = tabulate(rows + 1, |row| start(row) as u32)?;
            let columns: Vec<u32> = tabulate(count, |slot| index(indices[slot]) as u32)?;
            return Ok(Csr::new(rows, cols, offsets, columns, tabulate(count, |slot| values[slot])?)?.into());
        }

        let mut positions: Vec<(u32, u32)> = tabulate(count, |_| (NOWHERE, NOWHERE))?;
        let mut triplets: Vec<Triplet<T>> = with_capacity(count)?;
        for line in 0..if are_rows { rows } else { cols } {
            for slot in slots(line) {
                let (row, column) =
                    if are_rows { (line, index(indices[slot])) } else { (index(indices[slot]), line) };
                if row >= rows || column >= cols {
                    return invalid(format!("entry ({row}, {column}) is outside a {rows} x {cols} matrix"));
                }
                positions[slot] = (row as u32, column as u32);
                triplets.push((row as u32, column as u32, values[slot]));
            }
        }
        let matrix: Csr<T> = assemble(rows, cols, triplets)?;
        let view: CsrView<'_, T> = matrix.view();
        let entry = |slot: usize| match positions[slot] {
            (NOWHERE, _) => NOWHERE,
            (row, column) => {
                let before: usize = view.row(row as usize).0.partition_point(|&other| other < column);
                (view.row_start(row as usize) + before) as u32
            }
        };
        let order: Order = Order(tabulate(count, entry)?);
        Ok(CsrHandle::reordered(matrix, order))
    }
}

fn as_u32<I: 'static>(indices: &[I]) -> Option<&[u32]> {
    let is_narrow: bool = [TypeId::of::<u32>(), TypeId::of::<i32>()].contains(&TypeId::of::<I>());
    // SAFETY: both types have the size and alignment of `u32`, which takes any bits.
    is_narrow.then(|| unsafe { slice::from_raw_parts(indices.as_ptr().cast(), indices.len()) })
}
