//! Other libraries' products, behind our interface.

mod columns;
mod faer;
#[cfg(feature = "mkl")]
pub(super) mod mkl;
mod sprs;

use spmv_core::{CsrView, Scalar};

use super::Kernel;

/// The release of MKL that `ci/setup` installs, as it appears in [`mkl_version`].
#[doc(hidden)]
pub const PINNED_MKL: &str = "2026.2";

/// Each mode as it is, and column by column. Known without the feature, so that a build can say what it lacks.
pub(super) const MKL_NAMES: [[&str; 2]; 7] = [
    ["mkl-plain", "mkl-plain-columns"],
    ["mkl-optimized", "mkl-optimized-columns"],
    ["mkl-bsr", "mkl-bsr-columns"],
    ["mkl-symmetric", "mkl-symmetric-columns"],
    ["mkl-stored-plain", "mkl-stored-plain-columns"],
    ["mkl-stored-optimized", "mkl-stored-optimized-columns"],
    ["mkl-stored-bsr", "mkl-stored-bsr-columns"],
];

/// The rivals of this build.
pub(super) fn kernels() -> impl Iterator<Item = Kernel> {
    let crates = sprs::kernels().into_iter().chain(faer::kernels());
    #[cfg(feature = "mkl")]
    return crates.chain(mkl::kernels());
    #[cfg(not(feature = "mkl"))]
    crates
}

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
