//! The kernels that a matrix's structure makes worth trying.

use spmv_core::Scalar;
use spmv_core::format::RowOffsets;

use super::scatter::miss_rate;
use crate::product::Setup;
use crate::product::csr::prefetches_x;
use crate::product::operands::{is_column_major, outgrows_cache};

/// A conversion costs about 25 products, and saves about a quarter of each.
const LEAST_CALLS_TO_TRY: usize = 100;
/// Below this mean length, what a row costs besides its entries counts: branches, and transposing the operands.
const SHORT_ROW: usize = 32;
/// Below this one, rows have too few columns to share.
const VERY_SHORT_ROW: usize = 12;
/// A wider row of X takes longer to come from the cache than a branch to resolve; from memory, a quarter of it does.
const NARROW_ROW_BYTES: usize = 128;
/// A row of X with more bytes is a stream that the processor may follow unaided.
const WIDE_ROW_BYTES: usize = 512;
/// From this many cache misses on x for each entry on, tiles beat slices.
const SCATTERED: f64 = 0.25;

pub(super) struct Candidates<T> {
    /// It needs next to no set-up or memory.
    pub(super) plain: &'static str,
    /// Each is tried against the winner so far.
    pub(super) challengers: Vec<&'static str>,
    /// What to try them with.
    pub(super) beta: T,
}

impl<T: Scalar> Candidates<T> {
    pub(super) fn of(Setup { matrix, problem, .. }: Setup<'_, T>) -> Self {
        let csr: Self = Self { plain: "cpu-merge-path", challengers: Vec::new(), beta: T::ZERO };
        if problem.is_transposed() {
            return Self { plain: "cpu-scatter", ..csr };
        }
        if problem.expected_calls() < LEAST_CALLS_TO_TRY {
            return csr;
        }
        if let k @ 2.. = problem.k() {
            // Whether prefetching from the shared cache pays depends on the processor, and so it does for wide rows.
            let fits_cache: bool = !outgrows_cache::<T>(matrix.rows().max(matrix.cols()), k);
            let may_not_pay: bool = fits_cache || k > WIDE_ROW_BYTES / size_of::<T>();
            let tries_both_leads: bool = may_not_pay && prefetches_x(matrix, k);
            let row_bytes: usize = k.saturating_mul(size_of::<T>());
            let interleaves: bool = matrix.nnz() < SHORT_ROW * matrix.rows()
                && row_bytes <= if fits_cache { NARROW_ROW_BYTES } else { NARROW_ROW_BYTES / 4 };
            let groups: bool = !(interleaves && fits_cache && matrix.nnz() < VERY_SHORT_ROW * matrix.rows());
            let packs: bool = is_column_major(problem)
                && matrix.nnz() < SHORT_ROW * matrix.rows().max(matrix.cols())
                && miss_rate(matrix) < SCATTERED;
            let conditional: [(&str, bool); 4] = [
                ("cpu-merge-path:lead=0", tries_both_leads),
                (
                    if fits_cache && !tries_both_leads { "cpu-grouped:prefetch=0" } else { "cpu-grouped" },
                    groups,
                ),
                ("cpu-interleaved", interleaves),
                ("cpu-packed", packs),
            ];
            let challengers: Vec<&str> =
                conditional.iter().filter(|(_, suits)| *suits).map(|(id, _)| *id).collect();
            return Self { challengers, ..csr };
        }
        let challengers: Vec<&str> =
            vec![if miss_rate(matrix) >= SCATTERED { "cpu-tiled" } else { "cpu-packed" }];
        match RowOffsets(matrix.offsets()).is_hollow() {
            true => Self { plain: "cpu-dcsr", challengers, beta: T::ONE },
            false => Self { challengers, ..csr },
        }
    }
}
