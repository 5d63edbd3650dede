//! What a plan on the CPU takes as X and Y: our own views, or other libraries' arrays with any strides.
//!
//! A view is a slice, gaps and all. The gaps of another library's array may be uninitialised or somebody else's, so
//! such an array is a view only if it has none.

use std::marker::PhantomData;
use std::slice;

use super::{DenseShape, DenseView, DenseViewMut, Layout};
use crate::Scalar;

/// X for a plan on the CPU. All that converts into a [`DenseView`] converts into this, and so, with their features,
/// do ndarray's arrays of one or two dimensions, and faer's columns and matrices.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a, T> {
    place: Place<T>,
    borrowed: PhantomData<&'a [T]>,
}

/// Y for a plan on the CPU; see [`Operand`].
#[derive(Debug)]
pub struct OperandMut<'a, T> {
    place: Place<T>,
    borrowed: PhantomData<&'a mut [T]>,
}

#[derive(Clone, Copy, Debug)]
struct Place<T> {
    first: *const T,
    /// That of the view, or else of the copy.
    shape: DenseShape,
    /// For another library's array: the distances to the element below, and to the one on the right.
    steps: Option<(isize, isize)>,
}

// SAFETY: a place is used only as the reference that its holder stands for, and writes through a shared one are unsafe.
unsafe impl<T: Send + Sync> Send for Place<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send + Sync> Sync for Place<T> {}

impl<T> Place<T> {
    #[cfg(any(feature = "faer", feature = "ndarray"))]
    fn strided(first: *const T, (rows, cols): (usize, usize), steps: (isize, isize)) -> Self {
        // An array without elements may have any pointer.
        let first: *const T = if rows == 0 || cols == 0 { std::ptr::dangling() } else { first };
        Self { first, shape: DenseShape::new(rows, cols, Layout::RowMajor), steps: Some(steps) }
    }

    fn want(&mut self, layout: Layout) {
        if self.steps.is_some() {
            self.shape = DenseShape::new(self.shape.rows(), self.shape.cols(), layout);
        }
    }

    /// Whether the whole span of `shape` is the operand's own.
    fn is_view(&self) -> bool {
        let shape: DenseShape = self.shape;
        self.steps.is_none_or(|(down, right)| {
            (shape.rows() <= 1 || down == shape.row_step() as isize)
                && (shape.cols() <= 1 || right == shape.column_step() as isize)
        })
    }

    /// Calls `visit(index, address)` for `count` elements, from the one that a copy has at `start` on.
    fn for_each(&self, start: usize, count: usize, mut visit: impl FnMut(usize, *const T)) {
        let (down, right): (isize, isize) = self.steps.expect("a view needs no copy");
        assert!(start.checked_add(count).is_some_and(|end| end <= self.shape.span()));
        let (across, along): (isize, isize) =
            if self.shape.layout() == Layout::RowMajor { (down, right) } else { (right, down) };
        let length: usize = self.shape.stride();
        let (mut line, mut within, mut index): (usize, usize, usize) = (start / length, start % length, 0);
        while index < count {
            let first: *const T =
                self.first.wrapping_offset(line as isize * across + within as isize * along);
            let run: usize = (length - within).min(count - index);
            (0..run).for_each(|step| visit(index + step, first.wrapping_offset(step as isize * along)));
            (line, within, index) = (line + 1, 0, index + run);
        }
    }
}

impl<'a, T: Scalar> Operand<'a, T> {
    /// # Safety
    /// Each element that the size and steps reach can be read for `'a`, and does not change.
    #[cfg(any(feature = "faer", feature = "ndarray"))]
    pub(super) unsafe fn strided(first: *const T, size: (usize, usize), steps: (isize, isize)) -> Self {
        Self { place: Place::strided(first, size, steps), borrowed: PhantomData }
    }

    /// The shape in which a kernel gets it.
    #[doc(hidden)]
    pub fn shape(&self) -> DenseShape {
        self.place.shape
    }

    /// Makes that shape have `layout`, unless this is one of our own views.
    #[doc(hidden)]
    pub fn want(&mut self, layout: Layout) {
        self.place.want(layout);
    }

    /// The view, unless a kernel needs a copy.
    #[doc(hidden)]
    pub fn in_place(&self) -> Option<DenseView<'a, T>> {
        let Place { first, shape, .. } = self.place;
        // SAFETY: the span is that of a view, or is made of the array's elements alone.
        let elements = || unsafe { slice::from_raw_parts(first, shape.span()) };
        self.place.is_view().then(elements).map(|elements| DenseView { elements, shape })
    }

    /// Fills the part of that copy which begins at `start`.
    #[doc(hidden)]
    pub fn read(&self, start: usize, to: &mut [T]) {
        // SAFETY: the addresses are those of elements.
        self.place.for_each(start, to.len(), |index, element| to[index] = unsafe { *element });
    }
}

impl<T: Scalar> OperandMut<'_, T> {
    /// # Safety
    /// The elements that the size and steps reach are distinct, and nothing else uses them for the lifetime.
    #[cfg(any(feature = "faer", feature = "ndarray"))]
    pub(super) unsafe fn strided(first: *mut T, size: (usize, usize), steps: (isize, isize)) -> Self {
        Self { place: Place::strided(first, size, steps), borrowed: PhantomData }
    }

    /// Borrows it to read.
    #[doc(hidden)]
    pub fn as_operand(&self) -> Operand<'_, T> {
        Operand { place: self.place, borrowed: PhantomData }
    }

    /// As [`Operand::shape`].
    #[doc(hidden)]
    pub fn shape(&self) -> DenseShape {
        self.place.shape
    }

    /// As [`Operand::want`].
    #[doc(hidden)]
    pub fn want(&mut self, layout: Layout) {
        self.place.want(layout);
    }

    /// As [`Operand::in_place`].
    #[doc(hidden)]
    pub fn in_place(&mut self) -> Option<DenseViewMut<'_, T>> {
        let Place { first, shape, .. } = self.place;
        // SAFETY: the span is that of a mutable view, or is made of the array's elements alone.
        let elements = || unsafe { slice::from_raw_parts_mut(first.cast_mut(), shape.span()) };
        self.place.is_view().then(elements).map(|elements| DenseViewMut { elements, shape })
    }

    /// Takes back the part of a copy that begins at `start`.
    ///
    /// # Safety
    /// Nothing else uses those elements meanwhile.
    #[doc(hidden)]
    pub unsafe fn write(&self, start: usize, from: &[T]) {
        // SAFETY: the addresses are those of elements, which are the caller's alone.
        self.place.for_each(start, from.len(), |index, element| unsafe { *element.cast_mut() = from[index] });
    }
}

impl<'a, T, X: Into<DenseView<'a, T>>> From<X> for Operand<'a, T> {
    fn from(x: X) -> Self {
        let DenseView { elements, shape } = x.into();
        Self { place: Place { first: elements.as_ptr(), shape, steps: None }, borrowed: PhantomData }
    }
}

impl<'a, T, Y: Into<DenseViewMut<'a, T>>> From<Y> for OperandMut<'a, T> {
    fn from(y: Y) -> Self {
        let DenseViewMut { elements, shape } = y.into();
        Self { place: Place { first: elements.as_mut_ptr(), shape, steps: None }, borrowed: PhantomData }
    }
}
