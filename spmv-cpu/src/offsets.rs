//! A matrix's offsets from 0, for libraries that take no others.

use spmv_core::{CsrView, Scalar};

/// Only a range of rows needs a copy.
pub(crate) struct OffsetsFromZero(Option<Vec<u32>>);

impl OffsetsFromZero {
    pub(crate) fn new<T: Scalar>(matrix: CsrView<'_, T>) -> Self {
        let base = matrix.offsets()[0];
        Self((base != 0).then(|| matrix.offsets().iter().map(|offset| offset - base).collect()))
    }

    pub(crate) fn of<'a, T: Scalar>(&'a self, matrix: CsrView<'a, T>) -> &'a [u32] {
        self.0.as_deref().unwrap_or(matrix.offsets())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.as_deref().map_or(0, size_of_val)
    }
}
