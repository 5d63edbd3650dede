//! Chooses a kernel from the matrix and the problem.
//!
//! Nothing here may depend on the threads, the processor or a timing, because kernels differ in their bits. Only
//! settings with the same bits are left to a trial.

mod likeness;
mod misses;

use likeness::likeness;
pub(crate) use misses::miss_rate;
use spmv_core::format::RowOffsets;
use spmv_core::{Candidates, CsrView, KernelInfo, Layout, Result, Scalar, Unsupported};

use super::csr::{merge_path, prefetches_x};
use super::operands::{NEAR_BYTES, is_column_major, outgrows_cache};
use super::{Kernel, Problem, Setup, kernel, packed, scatter, tiled};
use crate::Executor;
use crate::simd::CACHE_LINE;

/// The calls that pay for a format which about halves their time,
const CALLS_FOR_LARGE_GAIN: usize = 32;
/// for one that saves about a third,
const CALLS_FOR_FAIR_GAIN: usize = 100;
/// and for one that saves about a tenth, or for a trial.
const CALLS_FOR_SMALL_GAIN: usize = 400;
/// The calls that pay for a transposed copy where scattering keeps all threads busy, and where it does not.
const CALLS_FOR_COPY: [usize; 2] = [48, 16];
/// Below this mean length, what a row costs besides its entries counts: branches, and transposing the operands.
const SHORT_ROW: usize = 32;
/// Below this one, that is most of the cost.
const VERY_SHORT_ROW: usize = 12;
/// A wider row of X takes longer to come from the cache than a branch to resolve.
const NARROW_ROW_BYTES: usize = 128;
/// A row of X with more bytes is a stream that the processor may follow unaided.
const WIDE_ROW_BYTES: usize = 512;
/// From this one on, rows that are alike share enough to pay for their grouping.
const GROUPED_ROW: usize = 20;
/// With fewer rows and entries, the caches hold a CSR and the processor learns its branches, so a format gains little.
const SMALL: usize = 1 << 20;
/// From this many cache misses on X for each entry on, it pays to take the entries in another order.
const SCATTERED: f64 = 0.25;
/// From this likeness on, neighbouring rows gain by being multiplied together.
const ALIKE: f64 = 0.5;
/// From this one on, straight and shifted together, the rows mostly repeat one pattern.
const STENCIL: f64 = 0.9;

pub(crate) fn auto() -> Kernel {
    Kernel::chooser(KernelInfo::new("cpu-auto", "picks one of our kernels for the matrix"), propose, propose)
}

fn propose<T: Scalar>(setup: Setup<'_, T>) -> Result<Candidates<Executor, T, Problem>> {
    let Setup { matrix, problem, .. } = setup;
    let (ids, fallback): (&[&str], Kernel) = match (problem.is_transposed(), problem.k()) {
        (true, _) if copy_pays(setup) => return Err(Unsupported::Transpose.into()),
        (true, _) => (&[], scatter::scatter()),
        (false, 1) => (for_spmv(matrix, problem.expected_calls()), merge_path()),
        (false, _) => (for_spmm(matrix, problem), merge_path()),
    };
    Ok(Candidates {
        kernels: ids.iter().copied().map(kernel).collect::<Result<_>>()?,
        fallback,
        // A format's exact size depends on the threads.
        most_bytes: usize::MAX,
        beta: T::ZERO,
    })
}

/// The expected calls, in those of an SpMV. A wider product takes longer, while a format costs the same.
fn weighted_calls(problem: &Problem) -> usize {
    problem.expected_calls().saturating_mul(problem.k().div_ceil(4).min(4))
}

fn copy_pays<T: Scalar>(setup: Setup<'_, T>) -> bool {
    let calls: usize = weighted_calls(setup.problem);
    calls >= CALLS_FOR_COPY[0] || calls >= CALLS_FOR_COPY[1] && !scatter::scales(setup)
}

fn has_rows_under<T: Scalar>(matrix: CsrView<'_, T>, length: usize) -> bool {
    matrix.nnz() < length.saturating_mul(matrix.rows())
}

pub(crate) fn is_scattered<T: Scalar>(matrix: CsrView<'_, T>, k: usize) -> bool {
    let row_bytes: usize = k.saturating_mul(size_of::<T>());
    matrix.cols().saturating_mul(row_bytes) > NEAR_BYTES && miss_rate(matrix, row_bytes) >= SCATTERED
}

/// Whether its values come from memory, and half of them seem to be mirror images.
pub(crate) fn gains_by_symmetry<T: Scalar>(matrix: CsrView<'_, T>) -> bool {
    outgrows_cache::<T>(matrix.nnz(), 1) && packed::looks_mirrored(matrix) && !packed::has_few_values(matrix)
}

/// What beats the merge path, if anything.
fn for_spmv<T: Scalar>(matrix: CsrView<'_, T>, calls: usize) -> &'static [&'static str] {
    if calls < CALLS_FOR_LARGE_GAIN {
        return &[];
    }
    if matrix.nnz() < matrix.rows() && RowOffsets(matrix.offsets()).is_hollow() {
        return &["cpu-dcsr"];
    }
    if calls >= CALLS_FOR_FAIR_GAIN && gains_by_symmetry(matrix) {
        return &["cpu-packed:mirror=1"];
    }
    if is_scattered(matrix, 1) && tiled::always_applies(matrix) {
        return &["cpu-tiled"];
    }
    let is_regular = || [0, 1].into_iter().any(|shift| likeness(matrix, shift) >= ALIKE);
    let gains_much =
        || has_rows_under(matrix, VERY_SHORT_ROW) || packed::has_few_values(matrix) || is_regular();
    let is_large: bool = matrix.rows() + matrix.nnz() >= SMALL;
    match calls >= CALLS_FOR_SMALL_GAIN || calls >= CALLS_FOR_FAIR_GAIN && is_large && gains_much() {
        true => &["cpu-packed"],
        false => &[],
    }
}

/// The same for several columns.
fn for_spmm<T: Scalar>(matrix: CsrView<'_, T>, problem: &Problem) -> &'static [&'static str] {
    let (k, calls): (usize, usize) = (problem.k(), weighted_calls(problem));
    let row_bytes: usize = k.saturating_mul(size_of::<T>());
    let x_bytes: usize = matrix.cols().saturating_mul(row_bytes);
    let fits_cache: bool = !outgrows_cache::<T>(matrix.rows().max(matrix.cols()), k);
    if calls >= CALLS_FOR_FAIR_GAIN {
        let has_short_rows: bool = has_rows_under(matrix, SHORT_ROW);
        if is_column_major(problem) && has_short_rows && !is_scattered(matrix, 1) {
            return &["cpu-packed"];
        }
        if !has_rows_under(matrix, GROUPED_ROW) && likeness(matrix, 0) >= ALIKE {
            return if fits_cache { &["cpu-grouped:prefetch=0"] } else { &["cpu-grouped"] };
        }
        let is_scattered: bool = is_scattered(matrix, k);
        let can_cluster: bool = matrix.rows() == matrix.cols() && problem.y_layout() == Layout::RowMajor;
        let may_cluster: bool =
            can_cluster && has_short_rows && row_bytes >= CACHE_LINE && x_bytes > 2 * NEAR_BYTES;
        if calls >= CALLS_FOR_SMALL_GAIN && may_cluster && is_scattered {
            // Within the shared cache the gain depends on the processor, and the bits are the same.
            return match fits_cache && problem.expected_calls() >= CALLS_FOR_SMALL_GAIN {
                true => &["cpu-interleaved:cluster=1", "cpu-interleaved"],
                false => &["cpu-interleaved:cluster=1"],
            };
        }
        // The grouped format stores no indices for a stencil, which counts once they come from memory.
        let is_stencil: bool = !fits_cache && likeness(matrix, 0) + likeness(matrix, 1) >= STENCIL;
        if has_short_rows && !is_stencil && matrix.nnz() >= matrix.rows() && row_bytes <= NARROW_ROW_BYTES {
            return &["cpu-interleaved"];
        }
        if !fits_cache && x_bytes > NEAR_BYTES && !is_scattered {
            return &["cpu-grouped"];
        }
    }
    // Whether prefetching from the shared cache pays depends on the processor, and so it does for wide rows.
    if calls >= CALLS_FOR_SMALL_GAIN && (fits_cache || row_bytes > WIDE_ROW_BYTES) && prefetches_x(matrix, k)
    {
        return &["cpu-merge-path:lead=0", "cpu-merge-path"];
    }
    if x_bytes <= NEAR_BYTES { &["cpu-merge-path:lead=0"] } else { &[] }
}

#[cfg(test)]
mod tests {
    use spmv_core::Csr;
    use spmv_core::generate::{Generator, hollow};

    use super::*;

    fn generate(text: &str) -> Csr<f64> {
        text.parse::<Generator>().unwrap().generate().unwrap()
    }

    /// The candidates' ids in their order, or the refusal.
    fn proposal(matrix: &Csr<f64>, problem: Problem) -> String {
        let (executor, auto) = (Executor::default(), auto());
        match propose(Setup {
            matrix: matrix.view(),
            problem: &problem,
            info: auto.info(),
            executor: &executor,
        }) {
            Ok(found) if found.kernels.is_empty() => found.fallback.info().id(),
            Ok(found) => {
                found.kernels.iter().map(|kernel| kernel.info().id()).collect::<Vec<String>>().join(" ")
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn each_structure_gets_its_kernel_if_the_calls_pay_for_it() {
        let (spmv, grid, scattered) = (Problem::new(1), generate("grid2d:50"), generate("random:400000:1"));
        let by_columns = Problem::new(8).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor);
        for (matrix, problem, expected) in [
            (&grid, spmv, "cpu-packed"),
            (&grid, spmv.with_expected_calls(100), "cpu-merge-path"),
            (&generate("grid2d:430"), spmv.with_expected_calls(100), "cpu-packed"),
            (&scattered, spmv, "cpu-tiled"),
            (&scattered, spmv.with_expected_calls(10), "cpu-merge-path"),
            (&hollow(grid.view(), 10.try_into().unwrap()).unwrap(), spmv, "cpu-dcsr"),
            (&grid, Problem::new(8), "cpu-interleaved"),
            (&scattered, Problem::new(8), "cpu-interleaved:cluster=1"),
            (&generate("random:150000:2"), Problem::new(8), "cpu-interleaved:cluster=1 cpu-interleaved"),
            (&generate("grid2d:150"), Problem::new(32), "cpu-merge-path"),
            (&generate("grid2d:300"), Problem::new(32), "cpu-grouped"),
            (&scattered, Problem::new(8).with_expected_calls(10), "cpu-merge-path"),
            (&grid, by_columns, "cpu-packed"),
            (&generate("fem:5"), Problem::new(32), "cpu-grouped:prefetch=0"),
            (&generate("random:9000:4"), Problem::new(32), "cpu-merge-path:lead=0 cpu-merge-path"),
        ] {
            assert_eq!(proposal(matrix, problem), expected, "{problem:?}");
        }
    }

    #[test]
    fn the_transpose_is_stored_sooner_for_scattered_columns() {
        let copy: &str = &Unsupported::Transpose.to_string();
        for (text, expected) in [
            ("grid2d:200", ["cpu-scatter", "cpu-scatter", copy]),
            ("random:40000:5", ["cpu-scatter", copy, copy]),
        ] {
            let transposed = |calls| Problem::new(1).with_transpose(true).with_expected_calls(calls);
            assert_eq!([10, 20, 100].map(|calls| proposal(&generate(text), transposed(calls))), expected);
        }
    }
}
