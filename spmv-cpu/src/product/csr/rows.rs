//! What the inner loops read.

use spmv_core::{CsrView, DenseView, Scalar};

use crate::product::output::Output;
use crate::simd::prefetch_far;

/// The inner loops' arguments. Entries are numbered as in the offsets, which need not start at 0.
///
/// The loops rely on this: `columns` and `values` are valid from `first_entry` up to `entry_limit`, which
/// no end exceeds; `x` is valid at every row that `columns` names; `output` has a row for each end.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    pub(super) first_entry: usize,
    pub(super) ends: &'a [u32],
    pub(super) columns: *const u32,
    pub(super) values: *const T,
    pub(super) entry_limit: usize,
    pub(super) x: *const T,
    pub(super) x_step: usize,
    pub(super) output: Output<T>,
    pub(super) x_lead: usize,
}

impl<'a, T: Scalar> Rows<'a, T> {
    /// Runs of entries from `first_entry` to each of `ends` in turn, with no prefetching of X.
    pub(super) fn new(
        matrix: CsrView<'a, T>,
        x: DenseView<'a, T>,
        first_entry: usize,
        ends: &'a [u32],
        output: Output<T>,
    ) -> Self {
        let base: usize = matrix.offsets()[0] as usize;
        Self {
            first_entry,
            ends,
            columns: matrix.columns().as_ptr().wrapping_sub(base),
            values: matrix.values().as_ptr().wrapping_sub(base),
            entry_limit: base + matrix.nnz(),
            x: x.as_slice().as_ptr(),
            x_step: x.shape().row_step(),
            output,
            x_lead: 0,
        }
    }

    /// The same rows, with X and the output starting at `column`.
    #[inline(always)]
    pub(super) fn at_column(self, column: usize) -> Self {
        Self { x: self.x.wrapping_add(column), output: self.output.at_column(column), ..self }
    }

    /// Asks for the columns and values well past `entry`: the processor's own prefetcher stops at each page.
    #[inline(always)]
    pub(super) fn prefetch_matrix(&self, entry: usize) {
        const LEAD: usize = 384;
        prefetch_far(self.values.wrapping_add(entry + LEAD));
        prefetch_far(self.columns.wrapping_add(entry + LEAD));
    }

    /// # Safety
    /// `entry` is one of the matrix's.
    #[inline(always)]
    pub(super) unsafe fn entry(&self, entry: usize) -> (usize, T) {
        // SAFETY: the shifted pointers come back inside their arrays at any such entry.
        unsafe { (*self.columns.wrapping_add(entry) as usize, *self.values.wrapping_add(entry)) }
    }
}
