//! Our own steps: three passes for each iteration, besides a factor's solves.

use spmv_core::backend::Setup;
use spmv_core::cg::Iterate;
use spmv_core::format::Buffer;
use spmv_core::triangular::TriangleView;
use spmv_core::{Csr, CsrView, KernelInfo, Result, Scalar};

use super::factor::{Factor, jacobi};
use super::iteration::{Direction, Iteration, Steps};
use super::reordered::{Order, Reordered};
use super::{Kernel, Preconditioner, Product, Settings, Vectors};
use crate::Executor;
use crate::triangular::{Schedule, Scheduled, Sweep, Waiting};

pub(super) fn auto() -> Kernel {
    Kernel::new(
        KernelInfo::new("cpu-cg-auto", "our product and solves, with the vector work fused"),
        prepare,
        prepare,
    )
}

struct Fused<'a, T> {
    executor: Executor,
    product: Product<'a, T>,
    vectors: Vectors,
    /// Jacobi's. Without them it is the identity.
    weights: Option<Buffer<T>>,
    /// The solves with a factor and with its transpose.
    solves: Option<[Scheduled<T>; 2]>,
    /// `r' W r` from the last descent.
    weighted: f64,
}

fn prepare<'a, T: Scalar>(
    Setup { matrix, problem: settings, executor, .. }: Setup<'_, CsrView<'a, T>, Executor, Settings>,
    _: &'a (),
) -> Result<Box<dyn Iterate<Executor, T> + 'a>> {
    let (weights, solves) = match settings.preconditioner() {
        Preconditioner::None => (None, None),
        Preconditioner::Jacobi => (jacobi(matrix, executor)?, None),
        other => (None, Some(solves(Factor::new(matrix, other, executor)?, executor)?)),
    };
    // A factor is a triangle only in the caller's order.
    let Some((order, reordered)) = solves.is_none().then(|| Order::find(matrix)).transpose()?.flatten()
    else {
        let steps: Fused<'a, T> = Fused::new(Product::new(matrix, executor)?, weights, solves, executor);
        return Ok(Box::new(Iteration::new(steps, matrix.rows(), settings, executor)?));
    };
    let weights = weights.map(|weights| order.copy_inward(&weights)).transpose()?;
    let steps: Fused<'a, T> =
        Fused::new(Product::whole(reordered.into(), executor)?, weights, None, executor);
    let inner: Iteration<T, Fused<'a, T>> = Iteration::new(steps, matrix.rows(), settings, executor)?;
    Ok(Box::new(Reordered::new(inner, order, matrix.bytes(), executor)?))
}

impl<'a, T> Fused<'a, T> {
    fn new(
        product: Product<'a, T>,
        weights: Option<Buffer<T>>,
        solves: Option<[Scheduled<T>; 2]>,
        executor: &Executor,
    ) -> Self {
        Self {
            executor: executor.clone(),
            product,
            vectors: Vectors::new(executor),
            weights,
            solves,
            weighted: 0.0,
        }
    }
}

fn solves<T: Scalar>(
    Factor { lower, schedule }: Factor<T>,
    executor: &Executor,
) -> Result<[Scheduled<T>; 2]> {
    let solve = |factor: &Csr<T>, is_upper: bool, known: Option<Schedule>| {
        let triangle: TriangleView<'_, T> = TriangleView { matrix: factor.view(), is_upper, is_unit: false };
        let lengths: Buffer<u32> = Sweep::measure(triangle, executor)?;
        let sweep: Sweep<'_, T> = Sweep::new(triangle, &lengths);
        let schedule: Schedule =
            known.map_or_else(|| Schedule::new(&sweep, Waiting::ForInputs, executor), Ok)?;
        Scheduled::new(&sweep, schedule, executor)
    };
    Ok([solve(&lower, false, schedule)?, solve(&lower.view().transpose()?, true, None)?])
}

impl<T: Scalar> Steps<T> for Fused<'_, T> {
    fn mul_dot(&mut self, p: &[T], q: &mut [T]) -> Result<f64> {
        self.product.mul_dot(p, q)
    }

    fn dot(&mut self, x: &[T], y: &[T]) -> Result<f64> {
        Ok(self.vectors.dot(x, y))
    }

    fn scale(&mut self, factor: T, x: &[T], y: &mut [T]) -> Result<()> {
        self.vectors.scale(factor, x, y);
        Ok(())
    }

    fn descend(&mut self, step: T, q: &[T], r: &mut [T]) -> Result<f64> {
        let squared: f64;
        (squared, self.weighted) = self.vectors.descend(step, q, r, self.weights.as_deref());
        Ok(squared)
    }

    fn precondition(&mut self, r: &[T], z: &mut [T]) -> Result<(f64, Direction)> {
        let Some([forward, backward]) = &mut self.solves else {
            return Ok((
                self.weighted,
                if self.weights.is_some() { Direction::WeightedResidual } else { Direction::Residual },
            ));
        };
        forward.solve_vector(Some(r), z, &self.executor);
        // For `M = L L'`, this is `r' inv(M) r`, from one vector and not from two.
        let fit: f64 = self.vectors.dot(z, z);
        backward.solve_vector(None, z, &self.executor);
        Ok((fit, Direction::Stored))
    }

    fn advance(&mut self, x: (T, &mut [T]), p: (T, &mut [T]), z: &[T], is_weighted: bool) -> Result<()> {
        self.vectors.advance(x, p, z, self.weights.as_deref().filter(|_| is_weighted));
        Ok(())
    }

    fn bytes(&self) -> usize {
        let solves: usize = self.solves.iter().flatten().map(Scheduled::bytes).sum();
        self.product.bytes() + solves + self.weights.as_deref().map_or(0, size_of_val)
    }
}
