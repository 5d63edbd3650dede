//! Proposes the kernels that a matrix's structure makes worth trying.

mod scatter;

use scatter::miss_rate;
use spmv_core::format::RowOffsets;
use spmv_core::{Candidates, DenseShape, KernelInfo, Layout, Result, Scalar, Unsupported};

use super::csr::prefetches_x;
use super::operands::{is_column_major, outgrows_cache};
use super::{Kernel, Problem, Setup, kernel};
use crate::Executor;

/// The most that a format may take, as a multiple of the CSR's bytes.
const MOST_SIZE: f64 = 1.3;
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

pub(super) fn auto() -> Kernel {
    Kernel::chooser(KernelInfo::new("cpu-auto", "picks one of our kernels for the matrix"), propose, propose)
}

fn propose<T: Scalar>(setup: Setup<'_, T>) -> Result<Candidates<Executor, T, Problem>> {
    let Setup { matrix, problem, .. } = setup;
    let converts: bool = problem.expected_calls() >= LEAST_CALLS_TO_TRY;
    let is_hollow: bool = converts && problem.k() == 1 && RowOffsets(matrix.offsets()).is_hollow();
    let plain: &str = match problem.is_transposed() {
        true if converts && setup.executor.threads() > 1 => return Err(Unsupported::Transpose.into()),
        true => "cpu-scatter",
        false if is_hollow => "cpu-dcsr",
        false => "cpu-merge-path",
    };
    let formats: Vec<&str> = if converts && !problem.is_transposed() { formats(setup) } else { Vec::new() };
    let (x, _): (DenseShape, DenseShape) = problem.operand_shapes(matrix.rows(), matrix.cols())?;
    // Every kernel needs its copy of a column-major X.
    let x_bytes: usize =
        if x.layout() == Layout::ColumnMajor { x.span().saturating_mul(size_of::<T>()) } else { 0 };
    let csr_bytes: usize =
        size_of_val(matrix.offsets()) + size_of_val(matrix.columns()) + size_of_val(matrix.values());
    Ok(Candidates {
        kernels: formats.into_iter().rev().chain([plain]).map(kernel).collect::<Result<_>>()?,
        fallback: kernel(plain)?,
        most_bytes: x_bytes.saturating_add((MOST_SIZE * csr_bytes as f64) as usize),
        beta: if is_hollow { T::ONE } else { T::ZERO },
    })
}

/// What may beat the plain kernel, the likeliest last.
fn formats<T: Scalar>(Setup { matrix, problem, .. }: Setup<'_, T>) -> Vec<&'static str> {
    let k: usize = problem.k();
    if k == 1 {
        return vec![if miss_rate(matrix) >= SCATTERED { "cpu-tiled" } else { "cpu-packed" }];
    }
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
        (if fits_cache && !tries_both_leads { "cpu-grouped:prefetch=0" } else { "cpu-grouped" }, groups),
        ("cpu-interleaved", interleaves),
        ("cpu-packed", packs),
    ];
    conditional.iter().filter(|(_, suits)| *suits).map(|(id, _)| *id).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use spmv_core::Csr;
    use spmv_core::generate::{Generator, hollow};

    use super::*;

    fn generate(text: &str) -> Csr<f64> {
        text.parse::<Generator>().unwrap().generate().unwrap()
    }

    /// The candidates' ids in their order, or the refusal.
    fn proposal(matrix: &Csr<f64>, problem: Problem, threads: usize) -> String {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (executor, auto) = (Executor::from_pool(Arc::new(pool)), auto());
        match propose(Setup {
            matrix: matrix.view(),
            problem: &problem,
            info: auto.info(),
            executor: &executor,
        }) {
            Ok(found) => {
                found.kernels.iter().map(|kernel| kernel.info().id()).collect::<Vec<String>>().join(" ")
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn each_structure_gets_its_challengers() {
        let (spmv, grid) = (Problem::new(1), generate("grid2d:50"));
        let by_columns = Problem::new(8).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor);
        for (matrix, problem, expected) in [
            (&grid, spmv, "cpu-packed cpu-merge-path"),
            (&grid, spmv.with_expected_calls(99), "cpu-merge-path"),
            (&generate("random:300000:1"), spmv, "cpu-tiled cpu-merge-path"),
            (&hollow(grid.view(), 10.try_into().unwrap()).unwrap(), spmv, "cpu-packed cpu-dcsr"),
            (
                &generate("random:9000:4"),
                Problem::new(8),
                "cpu-interleaved cpu-merge-path:lead=0 cpu-merge-path",
            ),
            (&grid, Problem::new(8), "cpu-interleaved cpu-merge-path"),
            (&grid, by_columns, "cpu-packed cpu-interleaved cpu-merge-path"),
            (&grid, Problem::new(32), "cpu-grouped:prefetch=0 cpu-merge-path"),
        ] {
            assert_eq!(proposal(matrix, problem, 2), expected, "{problem:?}");
        }
    }

    #[test]
    fn the_transpose_is_stored_for_many_calls_on_several_threads() {
        let (grid, transposed) = (generate("grid2d:50"), Problem::new(1).with_transpose(true));
        assert_eq!(proposal(&grid, transposed, 2), Unsupported::Transpose.to_string());
        assert_eq!(proposal(&grid, transposed, 1), "cpu-scatter");
        assert_eq!(proposal(&grid, transposed.with_expected_calls(99), 2), "cpu-scatter");
    }
}
