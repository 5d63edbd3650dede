//! Our own steps: two passes and the product for each iteration, besides a factor's solves.

use spmv_core::cg::Iterate;
use spmv_core::{KernelInfo, Result, Scalar};

use super::course::{CURVATURE, DESCENT, FIT};
use super::factor::factor;
use super::iteration::{Iteration, Start, Steps, Work};
use super::number::RawNumber;
use super::passes::{Pass, Target};
use super::preconditioning::Preconditioning;
use super::{Kernel, Product, Setup};
use crate::{DeviceSlice, Executor};

pub(super) fn auto(name: &'static str) -> Kernel {
    Kernel::new(KernelInfo::new(name, "our product and solves, with the vector work fused"), prepare, prepare)
}

struct Fused<'a, T: Scalar> {
    product: Product<'a, T>,
    preconditioning: Preconditioning<T>,
}

fn prepare<'a, T: Scalar>(setup: Setup<'_, 'a, T>, _: &'a ()) -> Result<Box<dyn Iterate<Executor, T> + 'a>> {
    let preconditioning: Preconditioning<T> =
        Preconditioning::new(setup, factor, ["gpu-triangular-auto"; 2])?;
    let steps: Fused<'a, T> = Fused { product: Product::new(setup.executor, setup.matrix)?, preconditioning };
    Ok(Box::new(Iteration::new(steps, setup)?))
}

impl<T: Scalar> Steps<T> for Fused<'_, T> {
    fn mul(&mut self, p: &DeviceSlice<T>, q: &mut DeviceSlice<T>) -> Result<()> {
        // SAFETY: there is no target.
        unsafe { self.product.mul_to(p, q, None) }
    }

    fn iterate(
        &mut self,
        Work { r, p, q, course, vectors }: &mut Work<T>,
        x: &mut DeviceSlice<T>,
        from: Start,
    ) -> Result<()> {
        let (to, passes) = (|events: u32| Target::course(course, events), vectors.passes());
        let [step, pending, turn]: [RawNumber; 3] = course.factors();
        // SAFETY: all numbers and targets are the course's, which is the executor's.
        unsafe {
            let (z, weights, descent): (&DeviceSlice<T>, _, u32) = match (&mut self.preconditioning, from) {
                (_, Start::Preconditioned) => {
                    passes.run(Pass::Dot(r, Some(q), to(FIT))).map(|()| (&**q, None, DESCENT))?
                }
                (Preconditioning::Solves(solves), _) => {
                    let between: &DeviceSlice<T> = solves.apply(r, q)?;
                    passes.run(Pass::Dot(between, Some(between), to(FIT))).map(|()| (&**q, None, DESCENT))?
                }
                // Each descent sums `r' W r` for the next iteration, so the first takes one without a step.
                (Preconditioning::Weights(weights), _) => {
                    let weights: Option<&DeviceSlice<T>> = weights.as_deref();
                    if from == Start::Residual {
                        passes.run(Pass::Descend { step, q, r, weights, to: to(FIT) })?;
                    }
                    (r, weights, DESCENT | FIT)
                }
            };
            passes.run(Pass::Advance { x: (pending, x), p: (turn, p), z, weights })?;
            self.product.mul_to(p, q, Some(to(CURVATURE)))?;
            passes.run(Pass::Descend { step, q, r, weights, to: to(descent) })
        }
    }

    fn bytes(&self) -> usize {
        self.product.bytes() + self.preconditioning.bytes()
    }
}
