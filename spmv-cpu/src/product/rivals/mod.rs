//! Other libraries' products, behind our interface.

#[cfg(any(feature = "mkl", feature = "rival-sprs"))]
mod columns;
#[cfg(feature = "rival-faer")]
mod faer;
#[cfg(feature = "mkl")]
mod mkl;
#[cfg(feature = "rival-sprs")]
mod sprs;

use super::Kernel;
use crate::missing::{self, FAER, MKL, SPRS};

/// The release of MKL that `ci/setup` installs, as it appears in [`mkl_version`].
#[doc(hidden)]
pub const PINNED_MKL: &str = "2026.2";

// The names are known without the features, so that a build can say what it lacks.
const SPRS_NAMES: [&str; 4] = ["sprs-csr", "sprs-csr-columns", "sprs-stored", "sprs-stored-columns"];
const FAER_NAMES: [&str; 2] = ["faer-csr", "faer-stored"];
/// Each mode as it is, and column by column.
const MKL_NAMES: [[&str; 2]; 7] = [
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
    let rivals = std::iter::empty();
    #[cfg(feature = "rival-sprs")]
    let rivals = rivals.chain(sprs::kernels());
    #[cfg(feature = "rival-faer")]
    let rivals = rivals.chain(faer::kernels());
    #[cfg(feature = "mkl")]
    let rivals = rivals.chain(mkl::kernels());
    rivals
}

/// The name of each kernel that this build leaves out, with the reason.
#[doc(hidden)]
pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    missing::kernels(&[(SPRS, &SPRS_NAMES), (FAER, &FAER_NAMES), (MKL, MKL_NAMES.as_flattened())])
}

/// MKL's description of its version, if it is built in.
#[doc(hidden)]
pub fn mkl_version() -> Option<String> {
    #[cfg(feature = "mkl")]
    return Some(mkl::version());
    #[cfg(not(feature = "mkl"))]
    None
}
