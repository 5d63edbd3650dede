//! Other libraries' products, behind our interface.

pub(super) mod faer;
#[cfg(feature = "mkl")]
pub(super) mod mkl;
pub(super) mod sprs;

use spmv_core::{CsrView, Scalar};

/// Known without the feature, so that a build can say what it lacks.
pub(super) const MKL_NAMES: [&str; 4] = ["mkl-plain", "mkl-optimized", "mkl-bsr", "mkl-symmetric"];

/// MKL's description of its version, if it is built in.
#[doc(hidden)]
pub fn mkl_version() -> Option<String> {
    #[cfg(feature = "mkl")]
    return Some(mkl::version());
    #[cfg(not(feature = "mkl"))]
    None
}

/// A matrix's offsets from 0, for libraries that take no others. Only a range of rows needs a copy.
struct OffsetsFromZero(Option<Vec<u32>>);

impl OffsetsFromZero {
    fn new<T: Scalar>(matrix: CsrView<'_, T>) -> Self {
        let base = matrix.offsets()[0];
        Self((base != 0).then(|| matrix.offsets().iter().map(|offset| offset - base).collect()))
    }

    fn of<'a, T: Scalar>(&'a self, matrix: CsrView<'a, T>) -> &'a [u32] {
        self.0.as_deref().unwrap_or(matrix.offsets())
    }

    fn bytes(&self) -> usize {
        self.0.as_deref().map_or(0, size_of_val)
    }
}
