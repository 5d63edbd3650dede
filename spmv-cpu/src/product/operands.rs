//! Brings X and Y of either layout to and from the row-major form that the inner loops use.

use spmv_core::product::Problem;
use spmv_core::{Dense, DenseShape, DenseView, DenseViewMut, Layout, Result, Scalar};

use super::Setup;
use crate::Executor;
use crate::simd::{CACHE_LINE, prefetch_far};

/// Rows that are transposed together: enough for whole cache lines, few enough to stay in L1.
pub(super) const TILE_ROWS: usize = 32;

/// The bytes of X that a core's own cache keeps while a matrix streams through it.
pub(super) const CORE_CACHE: usize = 512 << 10;

/// An X with more bytes than this is well past the largest of the cores' own caches.
pub(super) const NEAR_BYTES: usize = 3 << 20;

/// Whether a Y of this size will have left the shared cache before anyone reads it.
pub(super) fn outgrows_cache<T>(rows: usize, k: usize) -> bool {
    rows.saturating_mul(k).saturating_mul(size_of::<T>()) > 16 << 20
}

pub(super) fn is_column_major(problem: &Problem) -> bool {
    [problem.x_layout(), problem.y_layout()] == [Layout::ColumnMajor; 2]
}

pub(super) fn row_major_zeros<T: Scalar>(rows: usize, k: usize) -> Result<Dense<T>> {
    Dense::filled(DenseShape::new(rows, k, Layout::RowMajor), T::ZERO)
}

/// Asks for a column's part of a later tile: k columns are more streams than the processor follows.
#[inline(always)]
fn prefetch_later_tile<T>(column: *const T) {
    let later: *const T = column.wrapping_add(2 * TILE_ROWS);
    (0..TILE_ROWS).step_by(CACHE_LINE / size_of::<T>()).for_each(|row| prefetch_far(later.wrapping_add(row)));
}

/// Room for rows on their way to Y, if that is column-major.
pub(super) fn tile_for<T: Scalar>(problem: &Problem) -> Result<Option<Dense<T>>> {
    (problem.y_layout() == Layout::ColumnMajor).then(|| row_major_zeros(TILE_ROWS, problem.k())).transpose()
}

/// Room for a row-major copy of X, if X is column-major.
pub(super) struct RowMajorX<T>(Option<Dense<T>>);

impl<T: Scalar> RowMajorX<T> {
    pub(super) fn new(setup: Setup<'_, T>) -> Result<Self> {
        let (x, _) = setup.problem.operand_shapes(setup.matrix.rows(), setup.matrix.cols())?;
        let is_needed = x.layout() == Layout::ColumnMajor;
        Ok(Self(is_needed.then(|| row_major_zeros(x.rows(), x.cols())).transpose()?))
    }

    /// `x` with each row contiguous, copied in `parts` parts if it is not so already.
    pub(super) fn of<'a>(
        &'a mut self,
        x: DenseView<'a, T>,
        executor: &Executor,
        parts: usize,
    ) -> DenseView<'a, T> {
        let Some(copy) = &mut self.0 else { return x };
        let (shape, k) = (x.shape(), x.shape().cols());
        let part_rows = shape.rows().div_ceil(parts).next_multiple_of(TILE_ROWS);
        executor.for_each_chunk(copy.as_mut_slice(), part_rows * k, |part, rows| {
            for (tile, rows) in rows.chunks_mut(TILE_ROWS * k).enumerate() {
                let first = part * part_rows + tile * TILE_ROWS;
                for column in 0..k {
                    let source = &x.as_slice()[shape.offset(first, column)..];
                    prefetch_later_tile(source.as_ptr());
                    rows.chunks_exact_mut(k).zip(source).for_each(|(row, &element)| row[column] = element);
                }
            }
        });
        copy.view()
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |copy| size_of_val(copy.as_slice()))
    }
}

/// Y, shared among threads that each write their own rows.
#[derive(Clone, Copy)]
pub(super) struct SharedY<T> {
    start: *mut T,
    pub(super) shape: DenseShape,
}

// SAFETY: all access is through the pointer, and its users promise that their rows are disjoint.
unsafe impl<T: Send> Sync for SharedY<T> {}

impl<T: Scalar> SharedY<T> {
    pub(super) fn new(y: &mut DenseViewMut<'_, T>) -> Self {
        Self { start: y.as_mut_slice().as_mut_ptr(), shape: y.shape() }
    }

    /// The address of a row's first element.
    pub(super) fn row(&self, row: usize) -> *mut T {
        self.start.wrapping_add(self.shape.offset(row, 0))
    }

    /// One of its columns, which are contiguous if there are several.
    pub(super) fn column(self, column: usize) -> Self {
        let shape: DenseShape =
            if self.shape.cols() == 1 { self.shape } else { DenseShape::vector(self.shape.rows()) };
        assert!(column < self.shape.cols() && shape.row_step() == self.shape.row_step());
        Self { start: self.start.wrapping_add(self.shape.offset(0, column)), shape }
    }

    /// Sets the rows from `first` to `alpha * sums + beta * themselves`. `sums` is row-major, without gaps.
    ///
    /// # Safety
    /// Y is still borrowed and has those rows, and no other thread uses them.
    pub(super) unsafe fn update(&self, first: usize, alpha: T, sums: &[T], beta: T) {
        let (k, shape) = (self.shape.cols(), self.shape);
        let update = |row: usize, column: usize| {
            // SAFETY: the row is one of the caller's, and the column is below k.
            let element = unsafe { &mut *self.start.add(shape.offset(first + row, column)) };
            let product = alpha * sums[row * k + column];
            *element = if beta == T::ZERO { product } else { product + beta * *element };
        };
        let rows = sums.len() / k;
        if shape.row_step() == 1 {
            for column in 0..k {
                prefetch_later_tile(self.start.wrapping_add(shape.offset(first, column)));
                (0..rows).for_each(|row| update(row, column));
            }
        } else {
            (0..rows).for_each(|row| (0..k).for_each(|column| update(row, column)));
        }
    }
}
