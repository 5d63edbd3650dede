//! Makes a kernel of a solver that knows no beta.

use std::time::Duration;

use spmv_core::format::Buffer;
use spmv_core::{DenseShape, DenseView, DenseViewMut, Refresh, Result, Scalar};

use super::{Problem, Setup};
use crate::algorithm::{Algorithm, Call};

/// A prepared solve. Its methods are those of [`Algorithm`].
pub(super) trait Substitute<T>: Send + 'static {
    /// Computes `Y = alpha inv(op(T)) X`, whatever the call's beta is.
    fn solve(&mut self, call: Call<'_, T>) -> Result<()>;

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::PrepareAgain)
    }

    fn bytes(&self) -> usize;

    fn charged(&self) -> Option<Duration> {
        None
    }
}

pub(super) fn boxed<T: Scalar>(solver: impl Substitute<T>) -> Result<Box<dyn Algorithm<T, Problem>>> {
    Ok(Box::new(WithBeta { solver, solution: Vec::new().into() }))
}

struct WithBeta<S, T> {
    solver: S,
    /// Empty until a call adds to Y, since later rows need the solution itself.
    solution: Buffer<T>,
}

impl<S: Substitute<T>, T: Scalar> Algorithm<T, Problem> for WithBeta<S, T> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let shape: DenseShape = call.y.shape();
        if shape.rows() == 0 {
            return Ok(());
        }
        if call.beta == T::ZERO {
            return self.solver.solve(call);
        }
        let packed: DenseShape = DenseShape::new(shape.rows(), shape.cols(), shape.layout());
        if self.solution.is_empty() {
            self.solution = Buffer::zeroed(packed.span())?;
        }
        self.solver.solve(Call { y: DenseViewMut::new(&mut self.solution, packed)?, ..call })?;
        let beta: T = call.beta;
        combine(DenseView::new(&self.solution, packed)?, &mut call.y, |solved, y| solved + beta * y);
        Ok(())
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.solver.refresh(setup)
    }

    fn bytes(&self) -> usize {
        self.solver.bytes() + size_of_val(&*self.solution)
    }

    fn charged(&self) -> Option<Duration> {
        self.solver.charged()
    }
}

/// Sets each element of `y` to `value` of that of `x` and of itself.
pub(super) fn combine<T: Scalar>(
    x: DenseView<'_, T>,
    y: &mut DenseViewMut<'_, T>,
    value: impl Fn(T, T) -> T,
) {
    let (shape, elements): (DenseShape, &mut [T]) = (y.shape(), y.as_mut_slice());
    for row in 0..shape.rows() {
        for side in 0..shape.cols() {
            let element: &mut T = &mut elements[shape.offset(row, side)];
            *element = value(x.get(row, side), *element);
        }
    }
}
