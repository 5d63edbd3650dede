//! Times prepared kernels on operands of their own.

use std::time::{Duration, Instant};

use spmv_core::{Dense, DenseShape, Result, Scalar};

use crate::product::{Algorithm, Call, Setup};

pub(super) struct Trial<'a, T> {
    setup: Setup<'a, T>,
    x: Dense<T>,
    y: Dense<T>,
    beta: T,
}

impl<'a, T: Scalar> Trial<'a, T> {
    pub(super) fn new(setup: Setup<'a, T>, beta: T) -> Result<Self> {
        let (x, y): (DenseShape, DenseShape) =
            setup.problem.operand_shapes(setup.matrix.rows(), setup.matrix.cols())?;
        Ok(Self { setup, x: Dense::filled(x, T::ONE)?, y: Dense::filled(y, T::ONE)?, beta })
    }

    /// The time of the quickest of `calls`, or of the first that takes under `enough`.
    pub(super) fn time(
        &mut self,
        algorithm: &mut dyn Algorithm<T>,
        calls: usize,
        enough: Duration,
    ) -> Result<Duration> {
        let Self { setup: Setup { matrix, executor, .. }, ref x, ref mut y, beta } = *self;
        executor.run(|| {
            let mut least: Duration = Duration::MAX;
            for _ in 0..calls {
                let start: Instant = Instant::now();
                algorithm.apply(Call {
                    matrix,
                    executor,
                    alpha: T::ONE,
                    x: x.view(),
                    beta,
                    y: y.view_mut(),
                })?;
                least = least.min(start.elapsed());
                if least < enough {
                    break;
                }
            }
            Ok(least)
        })
    }
}

#[cfg(test)]
mod tests {
    use spmv_core::product::Problem;
    use spmv_core::{Csr, KernelInfo};

    use super::*;
    use crate::Executor;

    /// The milliseconds of each call that is still to come, the last first.
    struct Sleeper(Vec<u64>);

    impl Algorithm<f64> for Sleeper {
        fn apply(&mut self, _: Call<'_, f64>) -> Result<()> {
            std::thread::sleep(Duration::from_millis(self.0.pop().unwrap()));
            Ok(())
        }

        fn bytes(&self) -> usize {
            0
        }
    }

    #[test]
    fn the_quickest_call_counts_and_a_clear_win_ends_the_trial() {
        let (matrix, info) =
            (Csr::from_triplets(1, 1, [(0, 0, 1.0)]).unwrap(), KernelInfo::new("cpu-any", ""));
        let (problem, executor) = (Problem::new(1), Executor::default());
        let setup = Setup { matrix: matrix.view(), problem: &problem, info: &info, executor: &executor };
        let mut trial = Trial::new(setup, 0.0).unwrap();
        let time = trial.time(&mut Sleeper(vec![300, 5, 5, 300]), 4, Duration::ZERO).unwrap();
        assert!((5..300).contains(&time.as_millis()), "{time:?}");
        let mut quick = Sleeper(vec![0; 4]);
        trial.time(&mut quick, 4, Duration::MAX).unwrap();
        assert_eq!(quick.0.len(), 3);
    }
}
