//! The loop over a window's groups, for one panel of columns.

use spmv_core::Scalar;

use super::layout::{Group, HEIGHT};
use crate::product::output::Output;
use crate::simd::{Panel, PanelRoutine, Vector};

/// It relies on this: `columns` and `values` have the entries of `groups`, `x` is valid at every row that they name,
/// and `output` has `rows` rows.
pub(super) struct Multiply<'a, T> {
    pub(super) groups: &'a [Group],
    pub(super) rows: usize,
    pub(super) columns: &'a [u32],
    pub(super) values: &'a [T],
    pub(super) x: *const T,
    pub(super) x_step: usize,
    pub(super) output: Output<T>,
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
        let (output, rows): (Output<T>, usize) = (self.output.at_column(first), self.rows);
        let mut at: Cursor<T> = Cursor {
            column: self.columns.as_ptr(),
            value: self.values.as_ptr(),
            x: self.x.wrapping_add(first),
            x_step: self.x_step,
        };
        // SAFETY: each group takes as many entries as its lengths sum to. The rest is the caller's.
        unsafe {
            let zero: Panel<V, REGISTERS, PARTIAL> = Panel::splat(T::ZERO, width);
            for &Group { rows: members, lengths } in self.groups {
                let mut sums: [Panel<V, REGISTERS, PARTIAL>; HEIGHT] = [zero; HEIGHT];
                at.steps::<V, REGISTERS, PARTIAL, 4>(&mut sums, lengths[3]);
                if lengths[0] != lengths[3] {
                    at.steps::<V, REGISTERS, PARTIAL, 3>(&mut sums, lengths[2] - lengths[3]);
                    at.steps::<V, REGISTERS, PARTIAL, 2>(&mut sums, lengths[1] - lengths[2]);
                    at.steps::<V, REGISTERS, PARTIAL, 1>(&mut sums, lengths[0] - lengths[1]);
                }
                for (row, sum) in members.map(usize::from).into_iter().zip(sums) {
                    if row < rows {
                        output.write(row, sum);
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
        for _ in 0..count {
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
}
