//! The transposed product through the copy that a plan makes for a kernel.

use spmv_core::product::Trial;
use spmv_cpu::product::{self, Algorithm, Call, Kernel, Setup};
use spmv_cpu::{Csr, Error, Executor, KernelInfo, Problem, Result, Scalar, Unsupported};

use crate::generate;

/// It keeps a matrix of its own, so new values must prepare it again.
struct Keeping<T>(Csr<T>);

impl<T: Scalar> Algorithm<T> for Keeping<T> {
    fn apply(&mut self, Call { alpha, x, beta, y, .. }: Call<'_, T>) -> Result<()> {
        spmv_core::product::reference(self.0.view(), &Problem::new(1), alpha, x, beta, y)
    }

    fn bytes(&self) -> usize {
        0
    }
}

fn keep<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    Ok(Box::new(Keeping(setup.matrix.to_csr()?)))
}

#[test]
fn every_kernel_takes_the_transpose_and_new_values_for_it() {
    let whole = generate("rmat:9");
    let matrix = whole.view().row_range(3..400).unwrap();
    let ours = product::kernels().into_iter().filter(|kernel| !kernel.info().is_rival());
    for kernel in ours.chain([Kernel::new(KernelInfo::new("cpu-keeping", ""), keep, keep)]) {
        let prepare =
            |k: usize| kernel.prepare(matrix, &Problem::new(k).with_transpose(true), &Executor::default());
        let mut plan = match prepare(1) {
            Err(Error::Unsupported(Unsupported::NotSymmetric)) if kernel.info().name() == "cpu-symmetric" => {
                continue;
            }
            Err(Error::Unsupported(Unsupported::Columns(1))) => prepare(3).unwrap(),
            plan => plan.unwrap(),
        };
        assert_eq!(plan.shape(), (matrix.cols(), matrix.rows()));
        for (round, make) in [Trial::rounded, Trial::exact, Trial::rounded].into_iter().enumerate() {
            let trial = make(matrix, plan.problem(), -2.0, 1.0).unwrap();
            if round > 0 {
                plan.set_values(trial.matrix().values()).unwrap();
                assert!(matches!(plan.set_values(&[1.0]), Err(Error::Shape(_))));
            }
            let mut y = trial.initial_y().unwrap();
            plan.apply(-2.0, trial.x(), 1.0, &mut y).unwrap();
            assert_eq!(trial.check(y.view()), Ok(()), "{}, round {round}", kernel.info().id());
        }
    }
}
