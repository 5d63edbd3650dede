//! The crate as a program uses it. One executable, because each costs a link.

mod auto;
mod bits;
mod cg;
#[cfg(feature = "faer")]
mod faer;
mod mirrored;
#[cfg(feature = "ndarray")]
mod ndarray;
mod packed;
mod plans;
#[cfg(all(feature = "rival-faer", feature = "rival-sprs"))]
mod rivals;
mod sharing;
#[cfg(feature = "sprs")]
mod sprs;
mod transposed;

use spmv_cpu::Csr;
use spmv_cpu::generate::Generator;

fn generate(text: &str) -> Csr<f64> {
    text.parse::<Generator>().unwrap().generate().unwrap()
}
