//! Estimates how often a product in row order misses a core's cache on X.

use spmv_core::{CsrView, Scalar};

use crate::product::cache::CoreCache;
use crate::product::operands::CORE_CACHE;
use crate::simd::CACHE_LINE;

const LINES: usize = CORE_CACHE / CACHE_LINE;
/// Wider rows of X are taken a panel at a time.
const LONGEST_LINE: usize = 1024;
const STRETCHES: usize = 5;
/// The entries that warm the cache, and then as many that are counted.
const STRETCH: usize = 2 * LINES;

/// The misses for each entry, in a direct-mapped model of that cache over a few stretches of the matrix. A line
/// that follows one which the cache holds is no miss, because the processor foresees it. A wider row of X counts as one line.
pub(crate) fn miss_rate<T: Scalar>(matrix: CsrView<'_, T>, row_bytes: usize) -> f64 {
    let line_bytes: usize = row_bytes.clamp(CACHE_LINE, LONGEST_LINE).next_power_of_two();
    let per_line: u32 = (line_bytes / row_bytes).max(1) as u32;
    if matrix.cols() <= CORE_CACHE / row_bytes || matrix.nnz() < 2 * STRETCH * STRETCHES {
        return 0.0;
    }
    let mut cache: CoreCache = CoreCache::new(line_bytes);
    let mut misses_in = |columns: &[u32]| {
        let misses = columns.iter().map(|column| column / per_line).filter(|&line| {
            let is_foreseen: bool = cache.holds(line.saturating_sub(1));
            cache.load(line) & !is_foreseen
        });
        misses.count()
    };
    let stretch = |share: &[u32]| {
        let (before, after): (&[u32], &[u32]) = share.split_at(share.len() / 2);
        misses_in(&before[before.len() - STRETCH..]);
        misses_in(&after[..STRETCH])
    };
    let misses: usize = matrix.columns().chunks_exact(matrix.nnz() / STRETCHES).map(stretch).sum();
    misses as f64 / (STRETCHES * STRETCH) as f64
}

#[cfg(test)]
mod tests {
    use spmv_core::generate::Generator;

    use super::*;

    #[test]
    fn only_far_and_unforeseeable_columns_miss() {
        let rate = |text: &str| miss_rate(text.parse::<Generator>().unwrap().generate().unwrap().view(), 8);
        for local in ["grid2d:300", "wheel:100000", "dense:2x100000", "random:20000:10"] {
            assert!(rate(local) < 0.05, "{local}: {}", rate(local));
        }
        // The cache holds an eighth of x, and either of two lines will do.
        assert!((rate("random:524288:1") - 0.77).abs() < 0.03, "{}", rate("random:524288:1"));
    }
}
