//! faer's columns and matrices as operands.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef};

use super::{Operand, OperandMut};
use crate::Scalar;

impl<'a, T: Scalar> From<MatRef<'a, T>> for Operand<'a, T> {
    fn from(x: MatRef<'a, T>) -> Self {
        // SAFETY: the view borrows those elements for `'a`.
        unsafe { Self::strided(x.as_ptr(), x.shape(), (x.row_stride(), x.col_stride())) }
    }
}

impl<'a, T: Scalar> From<MatMut<'a, T>> for OperandMut<'a, T> {
    fn from(y: MatMut<'a, T>) -> Self {
        // SAFETY: the view borrows those elements mutably for `'a`, and none twice.
        unsafe { Self::strided(y.as_ptr_mut(), y.shape(), (y.row_stride(), y.col_stride())) }
    }
}

macro_rules! convert {
    ($operand:ident: $($source:ty => |$name:ident| $matrix:expr,)*) => {
        $(impl<'a, T: Scalar> From<$source> for $operand<'a, T> {
            fn from($name: $source) -> Self {
                $matrix.into()
            }
        })*
    };
}

convert!(Operand:
    &'a Mat<T> => |x| x.as_ref(),
    &'a MatRef<'_, T> => |x| *x,
    &'a MatMut<'_, T> => |x| x.rb(),
    ColRef<'a, T> => |x| x.as_mat(),
    &'a Col<T> => |x| x.as_ref(),
    &'a ColRef<'_, T> => |x| *x,
    &'a ColMut<'_, T> => |x| x.rb(),
);

convert!(OperandMut:
    &'a mut Mat<T> => |y| y.as_mut(),
    &'a mut MatMut<'_, T> => |y| y.rb_mut(),
    ColMut<'a, T> => |y| y.as_mat_mut(),
    &'a mut Col<T> => |y| y.as_mut(),
    &'a mut ColMut<'_, T> => |y| y.rb_mut(),
);
