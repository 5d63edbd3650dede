//! Borrowed dense matrices. A slice, an array or a `Vec` converts into one column.

use super::{Dense, DenseShape};
use crate::{Result, Scalar};

/// A borrowed dense matrix.
#[derive(Clone, Copy, Debug)]
pub struct DenseView<'a, T> {
    pub(super) elements: &'a [T],
    pub(super) shape: DenseShape,
}

impl<'a, T: Scalar> DenseView<'a, T> {
    /// Views the start of `elements` as `shape`.
    pub fn new(elements: &'a [T], shape: DenseShape) -> Result<Self> {
        shape.check_storage(elements.len())?;
        Ok(Self { elements: &elements[..shape.span()], shape })
    }

    /// The size and arrangement.
    pub fn shape(&self) -> DenseShape {
        self.shape
    }

    /// The storage, from the first element to the last.
    pub fn as_slice(&self) -> &'a [T] {
        self.elements
    }

    /// One element.
    ///
    /// # Panics
    /// If there is no such element.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> T {
        assert!(row < self.shape.rows() && column < self.shape.cols(), "no element ({row}, {column})");
        self.elements[self.shape.offset(row, column)]
    }
}

/// A mutably borrowed dense matrix.
#[derive(Debug)]
pub struct DenseViewMut<'a, T> {
    pub(super) elements: &'a mut [T],
    pub(super) shape: DenseShape,
}

impl<'a, T: Scalar> DenseViewMut<'a, T> {
    /// Views the start of `elements` as `shape`.
    pub fn new(elements: &'a mut [T], shape: DenseShape) -> Result<Self> {
        shape.check_storage(elements.len())?;
        Ok(Self { elements: &mut elements[..shape.span()], shape })
    }

    /// The size and arrangement.
    pub fn shape(&self) -> DenseShape {
        self.shape
    }

    /// The storage, from the first element to the last, with any gaps that the stride leaves.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.elements
    }
}

impl<'a, T> From<&'a [T]> for DenseView<'a, T> {
    fn from(elements: &'a [T]) -> Self {
        Self { elements, shape: DenseShape::vector(elements.len()) }
    }
}

impl<'a, T, const N: usize> From<&'a [T; N]> for DenseView<'a, T> {
    fn from(elements: &'a [T; N]) -> Self {
        elements.as_slice().into()
    }
}

impl<'a, T> From<&'a Vec<T>> for DenseView<'a, T> {
    fn from(elements: &'a Vec<T>) -> Self {
        elements.as_slice().into()
    }
}

impl<'a, T: Scalar> From<&'a Dense<T>> for DenseView<'a, T> {
    fn from(dense: &'a Dense<T>) -> Self {
        dense.view()
    }
}

impl<'a, T> From<&'a mut [T]> for DenseViewMut<'a, T> {
    fn from(elements: &'a mut [T]) -> Self {
        Self { shape: DenseShape::vector(elements.len()), elements }
    }
}

impl<'a, T, const N: usize> From<&'a mut [T; N]> for DenseViewMut<'a, T> {
    fn from(elements: &'a mut [T; N]) -> Self {
        elements.as_mut_slice().into()
    }
}

impl<'a, T> From<&'a mut Vec<T>> for DenseViewMut<'a, T> {
    fn from(elements: &'a mut Vec<T>) -> Self {
        elements.as_mut_slice().into()
    }
}

impl<'a, T: Scalar> From<&'a mut Dense<T>> for DenseViewMut<'a, T> {
    fn from(dense: &'a mut Dense<T>) -> Self {
        dense.view_mut()
    }
}
