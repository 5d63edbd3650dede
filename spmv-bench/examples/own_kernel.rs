//! A researcher's own kernel, verified and timed beside ours and the vendors'. In a crate of its own, this is `main.rs`:
//! `cargo run --release -- bench my.mtx --k 1`.

use std::process::ExitCode;

use spmv_bench::Registry;
use spmv_core::{KernelInfo, Result, Scalar};
use spmv_cpu::product::{Algorithm, Call, Kernel, Setup};

struct RowByRow;

impl<T: Scalar> Algorithm<T> for RowByRow {
    fn apply(&mut self, Call { matrix, alpha, x, beta, mut y, .. }: Call<'_, T>) -> Result<()> {
        for row in 0..matrix.rows() {
            let (columns, values): (&[u32], &[T]) = matrix.row(row);
            let terms = columns.iter().zip(values).map(|(&column, &value)| value * x.get(column as usize, 0));
            let (sum, at): (T, usize) =
                (terms.fold(T::ZERO, |sum, term| sum + term), y.shape().offset(row, 0));
            let y: &mut T = &mut y.as_mut_slice()[at];
            // With a beta of 0, Y may hold anything.
            *y = if beta == T::ZERO { alpha * sum } else { alpha * sum + beta * *y };
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        0
    }
}

/// A conversion to another format would go here. What it does not apply to is reported as skipped.
fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    Ok(Box::new(RowByRow))
}

fn main() -> ExitCode {
    let kernel: Kernel =
        Kernel::new(KernelInfo::new("cpu-row-by-row", "The textbook loop"), prepare, prepare);
    spmv_bench::run_command(Registry::default().with_cpu_kernel(kernel))
}
