//! The loop over a window's groups, for one panel of columns.

use spmv_core::Scalar;

use super::layout::{Group, HEIGHT, NO_ROW};
use crate::product::output::Output;
use crate::simd::{Panel, PanelRoutine, Vector, prefetch_far};

/// How many entries before its use a row of X is asked for, if it takes one register.
pub(super) const LEAD: usize = 64;
/// The same for the matrix.
const MATRIX_LEAD: usize = 384;

/// It relies on this: `columns` and `values` start with the entries of `groups`, and [`LEAD`] more columns follow; `x`
/// is valid at every row that they name; and `output` has the groups' rows.
pub(super) struct Multiply<'a, T> {
    pub(super) groups: &'a [Group],
    pub(super) columns: &'a [u32],
    pub(super) values: &'a [T],
    pub(super) x: *const T,
    pub(super) x_step: usize,
    pub(super) output: Output<T>,
    pub(super) prefetches: bool,
}

impl<T: Scalar> PanelRoutine<T> for &Multiply<'_, T> {
    const MAX_REGISTERS: usize = 2;
    const MAX_WIDE_REGISTERS: usize = 4;

    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        self,
        first: usize,
        width: usize,
    ) {
        let output: Output<T> = self.output.at_column(first);
        let mut at: Cursor<T> = Cursor {
            column: self.columns.as_ptr(),
            value: self.values.as_ptr(),
            x: self.x.wrapping_add(first),
            x_step: self.x_step,
            prefetches: self.prefetches,
        };
        // SAFETY: each group takes as many entries as its lengths sum to. The rest is the caller's.
        unsafe {
            let zero: Panel<V, REGISTERS, PARTIAL> = Panel::splat(T::ZERO, width);
            for (index, &Group { rows, lengths }) in self.groups.iter().enumerate() {
                if at.prefetches
                    && let Some(later) = self.groups.get(index + 2)
                {
                    later.rows.iter().for_each(|&row| output.prefetch(row as usize, &zero));
                }
                let mut sums: [Panel<V, REGISTERS, PARTIAL>; HEIGHT] = [zero; HEIGHT];
                at.steps::<V, REGISTERS, PARTIAL, 4>(&mut sums, lengths[3]);
                if lengths[0] != lengths[3] {
                    at.steps::<V, REGISTERS, PARTIAL, 3>(&mut sums, lengths[2] - lengths[3]);
                    at.steps::<V, REGISTERS, PARTIAL, 2>(&mut sums, lengths[1] - lengths[2]);
                    at.steps::<V, REGISTERS, PARTIAL, 1>(&mut sums, lengths[0] - lengths[1]);
                }
                for (row, sum) in rows.into_iter().zip(sums) {
                    if row != NO_ROW {
                        output.write(row as usize, sum);
                    }
                }
            }
        }
    }
}

struct Cursor<T> {
    column: *const u32,
    value: *const T,
    x: *const T,
    x_step: usize,
    prefetches: bool,
}

impl<T: Scalar> Cursor<T> {
    /// Adds `count` entries to each of the first `MEMBERS` sums.
    ///
    /// # Safety
    /// Those entries are next, and the conditions of [`Multiply`] and of [`Vector`] hold.
    #[inline(always)]
    unsafe fn steps<
        V: Vector<Scalar = T>,
        const REGISTERS: usize,
        const PARTIAL: bool,
        const MEMBERS: usize,
    >(
        &mut self,
        sums: &mut [Panel<V, REGISTERS, PARTIAL>; HEIGHT],
        count: u32,
    ) {
        // SAFETY: the caller's conditions.
        unsafe {
            // A test in the loop for whole groups would cost it a tenth.
            if MEMBERS == HEIGHT && !self.prefetches {
                for _ in 0..count {
                    self.step::<V, REGISTERS, PARTIAL, MEMBERS>(sums);
                }
                return;
            }
            for _ in 0..count {
                if self.prefetches {
                    prefetch_far(self.value.wrapping_add(MATRIX_LEAD));
                    prefetch_far(self.column.wrapping_add(MATRIX_LEAD));
                    for member in 0..MEMBERS {
                        let later: usize = *self.column.add(member + LEAD / REGISTERS.min(2)) as usize;
                        sums[0].prefetch(self.x.wrapping_add(later * self.x_step));
                    }
                }
                self.step::<V, REGISTERS, PARTIAL, MEMBERS>(sums);
            }
        }
    }

    /// One of [`steps`](Self::steps).
    ///
    /// # Safety
    /// As for those.
    #[inline(always)]
    unsafe fn step<
        V: Vector<Scalar = T>,
        const REGISTERS: usize,
        const PARTIAL: bool,
        const MEMBERS: usize,
    >(
        &mut self,
        sums: &mut [Panel<V, REGISTERS, PARTIAL>; HEIGHT],
    ) {
        // SAFETY: the caller's conditions.
        unsafe {
            for (member, sum) in sums[..MEMBERS].iter_mut().enumerate() {
                let x: *const T = self.x.add(*self.column.add(member) as usize * self.x_step);
                *sum = sum.add_scaled(*self.value.add(member), sum.load(x));
            }
            (self.column, self.value) = (self.column.add(MEMBERS), self.value.add(MEMBERS));
        }
    }
}
