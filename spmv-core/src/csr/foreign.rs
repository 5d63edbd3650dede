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
        for line in 0..if are_rows { rows } else { cols } {
            for slot in slots(line) {
                let other: usize = index(indices[slot]);
                positions[slot] = if are_rows {
                    position(self.size, line, other)
                } else {
                    position(self.size, other, line)
                }?;
            }
        }
        from_positions(self.size, &positions, values)
    }
}

fn position((rows, cols): (usize, usize), row: usize, column: usize) -> Result<(u32, u32)> {
    if row >= rows || column >= cols {
        return invalid(format!("entry ({row}, {column}) is outside a {rows} x {cols} matrix"));
    }
    Ok((row as u32, column as u32))
}

/// Each value has a position within the size, or is [`NOWHERE`].
fn from_positions<T: Scalar>(
    (rows, cols): (usize, usize),
    positions: &[(u32, u32)],
    values: &[T],
) -> Result<CsrHandle<'static, T>> {
    let mut triplets: Vec<Triplet<T>> = with_capacity(values.len())?;
    let used = positions.iter().zip(values).filter(|((row, _), _)| *row != NOWHERE);
    triplets.extend(used.map(|(&(row, column), &value)| (row, column, value)));
    let matrix: Csr<T> = assemble(rows, cols, triplets)?;
    let view: CsrView<'_, T> = matrix.view();
    let entry = |slot: usize| match positions[slot] {
        (NOWHERE, _) => NOWHERE,
        (row, column) => {
            let before: usize = view.row(row as usize).0.partition_point(|&other| other < column);
            (view.row_start(row as usize) + before) as u32
        }
    };
    let order: Order = Order(tabulate(values.len(), entry)?.into());
    Ok(CsrHandle::reordered(matrix, order))
}

/// For the interfaces to other languages. Entries may be unsorted, and repeated ones are added.
#[doc(hidden)]
impl<'a, T: Scalar> CsrHandle<'a, T> {
    /// Compressed rows or columns, whose offsets start at 0. Sorted rows are borrowed.
    pub fn from_lines(
        size: (usize, usize),
        are_rows: bool,
        offsets: &'a [u32],
        indices: &'a [u32],
        values: &'a [T],
    ) -> Result<Self> {
        let (lines, noun): (usize, &str) = if are_rows { (size.0, "row") } else { (size.1, "column") };
        if offsets.len().checked_sub(1) != Some(lines) {
            return invalid(format!(
                "there are {} offsets for {lines} {noun}s, which need one more",
                offsets.len()
            ));
        }
        if let Some(line) = offsets.windows(2).position(|ends| ends[0] > ends[1]) {
            return invalid(format!("{noun} {line} ends before it starts"));
        }
        let (first, end): (u32, u32) = (offsets[0], offsets[lines]);
        if first != 0 || end as usize != indices.len() || indices.len() != values.len() {
            let (indices, values): (usize, usize) = (indices.len(), values.len());
            return invalid(format!(
                "the offsets go from {first} to {end}, and must go from 0 to the number of indices ({indices}) and values ({values})"
            ));
        }
        let slots = |line: usize| offsets[line] as usize..offsets[line + 1] as usize;
        Lines { size, are_rows, offsets, indices, values }.into_handle(slots, |index| index as usize)
    }

    /// A row and a column for each value.
    pub fn from_coordinates(
        size: (usize, usize),
        rows: &[u32],
        columns: &[u32],
        values: &[T],
    ) -> Result<Self> {
        within_limit(size.0.max(size.1) as u128, "rows or columns")?;
        if rows.len() != within_limit(values.len() as u128, "entries")? || columns.len() != values.len() {
            let (rows, columns, values): (usize, usize, usize) = (rows.len(), columns.len(), values.len());
            return invalid(format!("there are {rows} rows and {columns} columns for {values} values"));
        }
        let mut positions: Vec<(u32, u32)> = with_capacity(values.len())?;
        for (&row, &column) in rows.iter().zip(columns) {
            positions.push(position(size, row as usize, column as usize)?);
        }
        from_positions(size, &positions, values)
    }
}

fn as_u32<I: 'static>(indices: &[I]) -> Option<&[u32]> {
    let is_narrow: bool = [TypeId::of::<u32>(), TypeId::of::<i32>()].contains(&TypeId::of::<I>());
    // SAFETY: both types have the size and alignment of `u32`, which takes any bits.
    is_narrow.then(|| unsafe { slice::from_raw_parts(indices.as_ptr().cast(), indices.len()) })
}
