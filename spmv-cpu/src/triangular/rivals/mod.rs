//! Other libraries' triangular solves, behind our interface.

#[cfg(feature = "mkl")]
pub(crate) mod mkl;
#[cfg(feature = "rival-sprs")]
mod sprs;

use super::Kernel;
use crate::missing::{self, MKL, SPRS};

// The names are known without the features, so that a build can say what it lacks.
const SPRS_NAME: &str = "sprs-triangular";
const MKL_NAMES: [&str; 4] =
    ["mkl-triangular-plain", "mkl-triangular-optimized", "mkl-triangular-stored", "mkl-triangular-bsr"];

pub(super) fn kernels() -> impl Iterator<Item = Kernel> {
    let rivals = std::iter::empty();
    #[cfg(feature = "rival-sprs")]
    let rivals = rivals.chain([sprs::kernel()]);
    #[cfg(feature = "mkl")]
    let rivals = rivals.chain(mkl::kernels());
    rivals
}

pub(super) fn missing_kernels() -> Vec<(&'static str, &'static str)> {
    missing::kernels(&[(SPRS, &[SPRS_NAME]), (MKL, &MKL_NAMES)])
}
