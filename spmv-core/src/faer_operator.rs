//! A plan on the CPU as an operator for faer's iterative solvers.

use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::{temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::matrix_free::LinOp;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::RealField;
use faer::{MatMut, MatRef, Par};

use crate::product::Problem;
use crate::{Backend, Operand, OperandMut, Plan, Scalar};

/// It takes any number of columns, as many at a time as it was prepared for, on the plan's own threads. As faer's
/// operators do, it panics on a wrong shape.
impl<B, T> LinOp<T> for Plan<'_, B, T, Problem>
where
    B: for<'v> Backend<View<'v, T> = Operand<'v, T>, ViewMut<'v, T> = OperandMut<'v, T>>,
    T: Scalar + RealField,
{
    fn apply_scratch(&self, columns: usize, _: Par) -> StackReq {
        let ((rows, cols), k) = (self.shape(), self.problem().k());
        if columns.is_multiple_of(k) {
            return StackReq::EMPTY;
        }
        temp_mat_scratch::<T>(cols, k).and(temp_mat_scratch::<T>(rows, k))
    }

    fn nrows(&self) -> usize {
        self.shape().0
    }

    fn ncols(&self) -> usize {
        self.shape().1
    }

    fn apply(&self, mut y: MatMut<'_, T>, x: MatRef<'_, T>, _: Par, stack: &mut MemStack) {
        assert_eq!(x.ncols(), y.ncols(), "X and Y need equally many columns");
        let mul = |x: MatRef<'_, T>, y: MatMut<'_, T>| {
            self.mul(Operand::from(x), OperandMut::from(y)).unwrap_or_else(|error| panic!("{error}"));
        };
        let k: usize = self.problem().k();
        let (whole, rest): (usize, usize) = (x.ncols() / k * k, x.ncols() % k);
        for first in (0..whole).step_by(k) {
            mul(x.subcols(first, k), y.rb_mut().subcols_mut(first, k));
        }
        if rest > 0 {
            let (mut wide_x, stack) = temp_mat_zeroed::<T, _, _>(x.nrows(), k, stack);
            let (mut wide_y, _) = temp_mat_zeroed::<T, _, _>(y.nrows(), k, stack);
            let (mut wide_x, mut wide_y) = (wide_x.as_mat_mut(), wide_y.as_mat_mut());
            wide_x.rb_mut().subcols_mut(0, rest).copy_from(x.subcols(whole, rest));
            mul(wide_x.rb(), wide_y.rb_mut());
            y.subcols_mut(whole, rest).copy_from(wide_y.rb().subcols(0, rest));
        }
    }

    fn conj_apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>, par: Par, stack: &mut MemStack) {
        LinOp::apply(self, y, x, par, stack);
    }
}
