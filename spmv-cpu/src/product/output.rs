//! Where the inner loops write.

use spmv_core::Scalar;

use crate::simd::{CACHE_LINE, Panel, Vector, finish_streaming};

/// Where finished rows go: row `r` at `start + r * step` becomes `alpha * sum + beta * itself`.
#[derive(Clone, Copy)]
pub(super) struct Output<T> {
    pub(super) start: *mut T,
    pub(super) step: usize,
    pub(super) alpha: T,
    pub(super) beta: T,
    /// Whether the rows bypass the cache. Then beta is 0, and they are whole, aligned cache lines.
    stream: bool,
}

impl<T: Scalar> Output<T> {
    /// Rows of `k` columns, which bypass the cache if that is wanted and possible.
    pub(super) fn new(start: *mut T, step: usize, k: usize, alpha: T, beta: T, wants_stream: bool) -> Self {
        let in_whole_lines = [start.addr(), step * size_of::<T>(), k * size_of::<T>()]
            .iter()
            .all(|bytes| bytes.is_multiple_of(CACHE_LINE));
        Self { start, step, alpha, beta, stream: wants_stream && beta == T::ZERO && in_whole_lines }
    }

    /// Writes the first columns of `row`.
    ///
    /// # Safety
    /// The output has that row and those columns, and the processor has `V`'s instruction set.
    /// [`finish`](Self::finish) follows before anything reads the row.
    #[inline(always)]
    pub(super) unsafe fn write<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        &self,
        row: usize,
        sum: Panel<V, REGISTERS, PARTIAL>,
    ) {
        // SAFETY: the caller's conditions. Every panel of a row of whole cache lines is whole lines too.
        unsafe {
            let (y, product) = (self.start.wrapping_add(row * self.step), sum.scale(self.alpha));
            if self.stream {
                product.stream(y);
            } else if self.beta == T::ZERO {
                product.store(y);
            } else {
                product.add_scaled(self.beta, sum.load(y)).store(y);
            }
        }
    }

    /// Asks for as much of `row` as `like` covers, unless it bypasses the cache. The row need not exist.
    #[inline(always)]
    pub(super) fn prefetch<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        &self,
        row: usize,
        like: &Panel<V, REGISTERS, PARTIAL>,
    ) {
        if !self.stream {
            like.prefetch(self.start.wrapping_add(row * self.step));
        }
    }

    /// The same rows, from `column` on.
    #[inline(always)]
    pub(super) fn at_column(self, column: usize) -> Self {
        Self { start: self.start.wrapping_add(column), ..self }
    }

    /// The same rows, with the first one numbered `row`.
    pub(super) fn starting_at(self, row: usize) -> Self {
        Self { start: self.start.wrapping_sub(row * self.step), ..self }
    }

    pub(super) fn finish(&self) {
        if self.stream {
            finish_streaming();
        }
    }

    pub(super) fn scratch(sums: &mut [T], k: usize) -> Self {
        Self { start: sums.as_mut_ptr(), step: k, alpha: T::ONE, beta: T::ZERO, stream: false }
    }
}
