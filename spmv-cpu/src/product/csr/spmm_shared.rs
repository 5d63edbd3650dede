//! The SpMM loop for matrices whose neighbouring rows have the same columns, as those of one node in a
//! finite-element model do. Up to three such rows share each load from X.

use std::slice;

use spmv_core::Scalar;

use super::rows::Rows;
use crate::simd::{EachPanel, Panel, PanelRoutine, Routine, Vector};

/// Multiplies `rows` by `k` columns.
pub(super) struct SharedSpmm<'a, T> {
    pub(super) rows: Rows<'a, T>,
    pub(super) k: usize,
}

impl<T: Scalar> Routine<T> for SharedSpmm<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        let Self { rows, k } = self;
        // SAFETY: by the conditions of `Rows`, the entries between two ends are the matrix's.
        let columns = |from: usize, to: u32| unsafe {
            slice::from_raw_parts(rows.columns.wrapping_add(from), to as usize - from)
        };
        let (mut row, mut entry) = (0, rows.first_entry);
        while let Some(&end) = rows.ends.get(row) {
            let own = columns(entry, end);
            let next_rows = rows.ends[row..].windows(2).take(2);
            let alike = 1 + next_rows.take_while(|next| columns(next[0] as usize, next[1]) == own).count();
            let group = Group { rows: &rows, row, entry, columns: own };
            // SAFETY: that many rows from `row` have these columns; the rest is the caller's.
            unsafe {
                match alike {
                    1 => EachPanel { routine: Alike::<T, 1>(&group), k }.run::<V>(),
                    2 => EachPanel { routine: Alike::<T, 2>(&group), k }.run::<V>(),
                    _ => EachPanel { routine: Alike::<T, 3>(&group), k }.run::<V>(),
                }
            }
            (row, entry) = (row + alike, entry + alike * own.len());
        }
    }
}

/// Some of `rows`, from `row` and its first `entry`, that all have these `columns`.
struct Group<'a, T> {
    rows: &'a Rows<'a, T>,
    row: usize,
    entry: usize,
    columns: &'a [u32],
}

/// A group of `COUNT` rows.
#[derive(Clone, Copy)]
struct Alike<'a, T, const COUNT: usize>(&'a Group<'a, T>);

impl<T: Scalar, const COUNT: usize> PanelRoutine<T> for Alike<'_, T, COUNT> {
    // Three rows of sums, their three values and one register of X fill AVX2's sixteen.
    const MAX_REGISTERS: usize = if COUNT == 1 { 8 } else { 4 };

    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        self,
        first: usize,
        width: usize,
    ) {
        let &Group { rows, row, entry, columns } = self.0;
        let rows = rows.at_column(first);
        // SAFETY: the entries are those of the group's rows, X has the rows that they name, and the output
        // has the group's rows.
        unsafe {
            let mut sums = [Panel::<V, REGISTERS, PARTIAL>::splat(T::ZERO, width); COUNT];
            for (position, &column) in columns.iter().enumerate() {
                // A prefetch takes a load's place, and loads are what limits this loop.
                if first == 0 && position % 2 == 0 {
                    rows.prefetch_matrix(entry + position * COUNT);
                }
                let mut values = [V::splat(T::ZERO); COUNT];
                for (member, value) in values.iter_mut().enumerate() {
                    *value = V::splat(rows.entry(entry + member * columns.len() + position).1);
                }
                Panel::add_scaled_to_each(&mut sums, values, rows.x.add(column as usize * rows.x_step));
            }
            for (member, &sum) in sums.iter().enumerate() {
                rows.output.write(row + member, sum);
            }
        }
    }
}
