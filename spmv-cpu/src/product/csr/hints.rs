//! Decides from a sample of the matrix how the loops should treat the cache. Results do not depend on it.

use spmv_core::{CsrView, Scalar};

use crate::simd::CACHE_LINE;

/// An X this small stays in a core's own cache.
const SMALL_X_BYTES: usize = 512 << 10;
/// A Y this large will have left the shared cache before anyone reads it.
const LARGE_Y_BYTES: usize = 16 << 20;
/// About how many cache lines of X should be on their way at a time.
const LINES_IN_FLIGHT: f64 = 64.0;
/// Below this share of scattered entries, prefetching costs more than it saves.
const LEAST_SCATTER: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Hints {
    /// How many entries before its use a row of X is prefetched; 0 for not at all.
    pub(super) x_lead: usize,
    /// Whether to write Y around the cache, which saves reading it first.
    pub(super) stream_y: bool,
}

impl Hints {
    pub(super) fn choose<T: Scalar>(matrix: CsrView<'_, T>, k: usize) -> Self {
        let row_bytes = k.saturating_mul(size_of::<T>());
        let could_prefetch = k > 1 && matrix.cols().saturating_mul(row_bytes) > SMALL_X_BYTES;
        let scatter = if could_prefetch { scattered_share(matrix) } else { 0.0 };
        let missing_lines = scatter * row_bytes.div_ceil(CACHE_LINE) as f64;
        let x_lead =
            if scatter < LEAST_SCATTER { 0.0 } else { (LINES_IN_FLIGHT / missing_lines).clamp(8.0, 64.0) };
        Self { x_lead: x_lead as usize, stream_y: matrix.rows().saturating_mul(row_bytes) > LARGE_Y_BYTES }
    }
}

/// The share of sampled entries whose row of X the processor cannot foresee: it neither follows the
/// entry before, nor repeats or follows one that the matrix's previous row used.
fn scattered_share<T: Scalar>(matrix: CsrView<'_, T>) -> f64 {
    const SAMPLES: u64 = 128;
    let is_scattered = |sample: &u64| {
        // Multiples of the golden ratio spread evenly, and fall in step with no stencil.
        let entry = (((sample * 0x9e37_79b9 % (1 << 32)) * matrix.nnz() as u64) >> 32) as usize;
        let Some(&column) = matrix.columns().get(entry) else { return false };
        let row =
            matrix.offsets().partition_point(|&offset| (offset - matrix.offsets()[0]) as usize <= entry) - 1;
        let has = |row: usize, column: u32| matrix.row(row).0.binary_search(&column).is_ok();
        let before = column.wrapping_sub(1);
        !(has(row, before) || row > 0 && (has(row - 1, column) || has(row - 1, before)))
    };
    (0..SAMPLES).filter(is_scattered).count() as f64 / SAMPLES as f64
}

#[cfg(test)]
mod tests {
    use spmv_core::generate::Generator;

    use super::*;

    #[test]
    fn only_large_scattered_operands_are_prefetched() {
        let lead = |text: &str| {
            Hints::choose(text.parse::<Generator>().unwrap().generate().unwrap().view(), 32).x_lead
        };
        assert_eq!(["grid2d:100", "fem:12", "wheel:9000", "random:100:4", "random:9000:0"].map(lead), [0; 5]);
        assert_eq!(lead("random:9000:8"), 16);
        assert!(lead("mesh:9000") > 16);
    }
}
