//! Decides from a sample of the matrix how SpMM should treat the cache.

use spmv_core::format::RowOffsets;
use spmv_core::{CsrView, Scalar};

use crate::product::operands::{CORE_CACHE, outgrows_cache};
use crate::product::repeats::spread;
use crate::simd::CACHE_LINE;

/// About how many cache lines of X should be on their way at a time.
const LINES_IN_FLIGHT: f64 = 64.0;
/// Below this share of scattered entries, prefetching costs more than it saves.
const LEAST_SCATTER: f64 = 0.1;
/// Longer rows use each row of X so often that a prefetch for every entry costs more than the misses.
const SHORT_ROW: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// How many entries before its use a row of X is prefetched; 0 for not at all.
    pub(super) x_lead: usize,
    /// Whether to write Y around the cache, which saves reading it first.
    pub(super) stream_y: bool,
}

impl Hints {
    pub(super) fn choose<T: Scalar>(matrix: CsrView<'_, T>, k: usize) -> Self {
        let row_bytes = k.saturating_mul(size_of::<T>());
        let could_prefetch = k > 1 && matrix.cols().saturating_mul(row_bytes) > CORE_CACHE;
        let scatter = if could_prefetch { scattered_share(matrix) } else { 0.0 };
        // Squared, because in a partly local matrix the misses come in bursts, with long gaps to bridge.
        let missing_lines = scatter * scatter * row_bytes.div_ceil(CACHE_LINE) as f64;
        // AMD's prefetchers do not follow masked loads, however regular.
        let is_masked: bool = k > 1 && row_bytes < CACHE_LINE && row_bytes != CACHE_LINE / 2;
        let is_unforeseen: bool =
            is_masked && outgrows_cache::<T>(matrix.cols(), k) && matrix.nnz() < SHORT_ROW * matrix.rows();
        let x_lead: f64 = match scatter >= LEAST_SCATTER || is_unforeseen {
            true => (LINES_IN_FLIGHT / missing_lines).clamp(8.0, 64.0),
            false => 0.0,
        };
        Self::with_lead(matrix, k, x_lead as usize)
    }

    pub(super) fn with_lead<T: Scalar>(matrix: CsrView<'_, T>, k: usize, x_lead: usize) -> Self {
        Self { x_lead, stream_y: outgrows_cache::<T>(matrix.rows(), k) }
    }
}

/// The share of sampled entries that are scattered.
fn scattered_share<T: Scalar>(matrix: CsrView<'_, T>) -> f64 {
    const SAMPLES: usize = 128;
    let holds = |&sample: &usize| {
        let entry: usize = spread(sample, matrix.nnz());
        let row: usize = RowOffsets(matrix.offsets()).row_of(entry);
        matrix.columns().get(entry).is_some_and(|&column| is_scattered(matrix, row, column))
    };
    (0..SAMPLES).filter(holds).count() as f64 / SAMPLES as f64
}

/// Whether the processor cannot foresee this entry's row of X: it neither follows the entry before, nor
/// repeats or follows one that the matrix's previous row used.
fn is_scattered<T: Scalar>(matrix: CsrView<'_, T>, row: usize, column: u32) -> bool {
    let has = |row: usize, column: u32| matrix.row(row).0.binary_search(&column).is_ok();
    let before = column.wrapping_sub(1);
    !(has(row, before) || row > 0 && (has(row - 1, column) || has(row - 1, before)))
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

    #[test]
    fn a_regular_x_is_prefetched_if_it_is_past_the_cache_and_its_loads_are_masked() {
        let matrix = "wheel:800000".parse::<Generator>().unwrap().generate().unwrap();
        assert_eq!([1, 2, 3, 4, 6, 8].map(|k| Hints::choose(matrix.view(), k).x_lead), [0, 0, 64, 0, 64, 0]);
    }
}
