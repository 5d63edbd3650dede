//! ndarray's arrays as operands. One of one dimension is a column.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Ix1, Ix2};

use super::{Operand, OperandMut};
use crate::Scalar;

/// The first of `values`, and the second or else 1.
fn pair<N: Copy + From<bool>>(values: &[N]) -> (N, N) {
    (values[0], values.get(1).copied().unwrap_or(true.into()))
}

macro_rules! convert {
    ($dimension:ty) => {
        impl<'a, T: Scalar> From<ArrayView<'a, T, $dimension>> for Operand<'a, T> {
            fn from(x: ArrayView<'a, T, $dimension>) -> Self {
                // SAFETY: the view borrows those elements for `'a`.
                unsafe { Self::strided(x.as_ptr(), pair(x.shape()), pair(x.strides())) }
            }
        }

        impl<'a, T: Scalar> From<ArrayViewMut<'a, T, $dimension>> for OperandMut<'a, T> {
            fn from(mut y: ArrayViewMut<'a, T, $dimension>) -> Self {
                // SAFETY: the view borrows those elements mutably for `'a`, and none twice.
                unsafe { Self::strided(y.as_mut_ptr(), pair(y.shape()), pair(y.strides())) }
            }
        }

        impl<'a, T: Scalar> From<&'a ArrayRef<T, $dimension>> for Operand<'a, T> {
            fn from(x: &'a ArrayRef<T, $dimension>) -> Self {
                x.view().into()
            }
        }

        impl<'a, T: Scalar> From<&'a mut ArrayRef<T, $dimension>> for OperandMut<'a, T> {
            fn from(y: &'a mut ArrayRef<T, $dimension>) -> Self {
                y.view_mut().into()
            }
        }

        impl<'a, T: Scalar, S: Data<Elem = T>> From<&'a ArrayBase<S, $dimension>> for Operand<'a, T> {
            fn from(x: &'a ArrayBase<S, $dimension>) -> Self {
                x.view().into()
            }
        }

        impl<'a, T: Scalar, S: DataMut<Elem = T>> From<&'a mut ArrayBase<S, $dimension>>
            for OperandMut<'a, T>
        {
            fn from(y: &'a mut ArrayBase<S, $dimension>) -> Self {
                y.view_mut().into()
            }
        }
    };
}

convert!(Ix1);
convert!(Ix2);
