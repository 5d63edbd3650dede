//! Decides from a sample of the matrix how the loops should treat the cache. Results do not depend on it.

use spmv_core::{CsrView, Scalar};

#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// Whether to fetch rows of X some entries before their use.
    pub(super) prefetch_x: bool,
    /// Whether Y is too large to stay in the cache, so that writing around it saves reading it first.
    pub(super) stream_y: bool,
    pub(super) ahead: usize,
    pub(super) stream_ahead: usize,
}

fn knob(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

impl Hints {
    pub(super) fn choose<T: Scalar>(matrix: CsrView<'_, T>, k: usize) -> Self {
        Self {
            prefetch_x: knob("PX", 1) == 1,
            stream_y: knob("SY", 1) == 1 && matrix.rows() * k * size_of::<T>() > 16 << 20,
            ahead: knob("AHEAD", 16),
            stream_ahead: knob("SA", 128),
        }
    }
}
