//! The operands of a solve, and the loops for those whose columns are not contiguous.

use std::array;

use spmv_core::{DenseShape, DenseView, DenseViewMut, Scalar};

use super::Source;
use super::runs::{Row, Runs};
use super::vector::Vector;
use crate::triangular::substitute::combine;

/// `Y = alpha inv(T) X`, where X may be Y itself. Either all columns are contiguous, or all rows.
pub(in crate::triangular) struct Columns<T> {
    alpha: T,
    x: (*const T, DenseShape),
    y: (*mut T, DenseShape),
}

// SAFETY: only unsafe functions use the pointers, and their callers keep the threads apart.
unsafe impl<T: Scalar> Sync for Columns<T> {}

impl<T: Scalar> Columns<T> {
    /// The two have the same size. If their layouts differ, X is first copied into Y.
    pub(in crate::triangular) fn new(alpha: T, x: DenseView<'_, T>, y: &mut DenseViewMut<'_, T>) -> Self {
        if x.shape().cols() > 1 && x.shape().layout() != y.shape().layout() {
            combine(x, y, |x, _| x);
            return Self::in_place(alpha, y);
        }
        Self { alpha, x: (x.as_slice().as_ptr(), x.shape()), y: (y.as_mut_slice().as_mut_ptr(), y.shape()) }
    }

    pub(in crate::triangular) fn in_place(alpha: T, y: &mut DenseViewMut<'_, T>) -> Self {
        let (shape, start): (DenseShape, *mut T) = (y.shape(), y.as_mut_slice().as_mut_ptr());
        Self { alpha, x: (start, shape), y: (start, shape) }
    }

    pub(in crate::triangular) fn rows(&self) -> usize {
        self.y.1.rows()
    }

    /// Each column, if they are contiguous.
    pub(super) fn as_vectors(&self) -> Option<impl Iterator<Item = Vector<T>>> {
        let Self { alpha, x, y } = *self;
        let vector = move |side: usize| Vector {
            alpha,
            x: x.0.wrapping_add(x.1.offset(0, side)),
            y: y.0.wrapping_add(y.1.offset(0, side)),
        };
        (x.1.row_step() == 1 && y.1.row_step() == 1).then(|| (0..y.1.cols()).map(vector))
    }

    /// # Safety
    /// As for [`Format::solve`](super::Format::solve). The rows are contiguous, and `source` has the values of `runs`.
    #[inline(always)]
    pub(super) unsafe fn solve<const SOLE: bool>(
        &self,
        runs: Runs<'_>,
        source: Source<T, SOLE>,
        is_upper: bool,
    ) {
        let (k, way): (usize, isize) = (self.y.1.cols(), if is_upper { -1 } else { 1 });
        runs.for_each_row(
            is_upper,
            #[inline(always)]
            |row| {
                let mut side: usize = 0;
                while side < k {
                    // SAFETY: the caller's conditions, and the operands have that many columns left.
                    side += unsafe {
                        match k - side {
                            16.. => self.panel::<16, SOLE>(row, side, source, way),
                            8.. => self.panel::<8, SOLE>(row, side, source, way),
                            4.. => self.panel::<4, SOLE>(row, side, source, way),
                            2.. => self.panel::<2, SOLE>(row, side, source, way),
                            _ => self.panel::<1, SOLE>(row, side, source, way),
                        }
                    };
                }
            },
        );
    }

    /// Solves one row in the columns from `side` on, and returns how many those were.
    ///
    /// # Safety
    /// As for [`solve`](Self::solve), and the operands have those columns.
    #[inline(always)]
    unsafe fn panel<const WIDTH: usize, const SOLE: bool>(
        &self,
        row: Row,
        side: usize,
        source: Source<T, SOLE>,
        way: isize,
    ) -> usize {
        // SAFETY: the caller's conditions. The distances stay within the triangle.
        unsafe {
            let (y, step): (*mut T, usize) = (self.y.0.add(side), self.y.1.row_step());
            let less = |rests: [T; WIDTH], value: T, distance: isize| {
                let known: [T; WIDTH] =
                    y.add(row.anchor.wrapping_add_signed(distance) * step).cast::<[T; WIDTH]>().read();
                array::from_fn(|lane| rests[lane] - value * known[lane])
            };
            let x: *const T = self.x.0.add(row.row * self.x.1.row_step() + side);
            let mut rests: [T; WIDTH] = array::from_fn(|lane| self.alpha * *x.add(lane));
            for number in 0..row.len {
                rests = less(
                    rests,
                    source.entry(row.slot + number * row.stride),
                    row.body.distance(row.is_wide, number),
                );
            }
            for number in 0..row.inner {
                rests = less(rests, source.entry(row.tail + number), way * number as isize);
            }
            let inverse: T = source.inverse(row.tail + row.inner);
            y.add(row.row * step).cast::<[T; WIDTH]>().write(array::from_fn(|lane| rests[lane] * inverse));
        }
        WIDTH
    }
}
