//! Dense operands in device memory. A slice or a buffer converts into one column.

use spmv_core::{DenseShape, Result, Scalar};

use super::{DeviceBuffer, DevicePointer, DeviceSlice};

/// A borrowed dense matrix on the device.
#[derive(Clone, Copy, Debug)]
pub struct DeviceView<'a, T> {
    elements: &'a DeviceSlice<T>,
    shape: DenseShape,
}

impl<'a, T: Scalar> DeviceView<'a, T> {
    /// Views the start of `elements` as `shape`.
    pub fn new(elements: &'a DeviceSlice<T>, shape: DenseShape) -> Result<Self> {
        shape.check_storage(elements.len())?;
        Ok(Self { elements, shape })
    }

    /// The size and arrangement.
    pub fn shape(&self) -> DenseShape {
        self.shape
    }

    /// The memory that it views, gaps included.
    pub fn as_slice(&self) -> &'a DeviceSlice<T> {
        self.elements
    }

    pub(crate) fn pointer(&self) -> DevicePointer<T> {
        self.elements.pointer()
    }
}

/// A mutably borrowed dense matrix on the device.
#[derive(Debug)]
pub struct DeviceViewMut<'a, T> {
    elements: &'a mut DeviceSlice<T>,
    shape: DenseShape,
}

impl<'a, T: Scalar> DeviceViewMut<'a, T> {
    /// Views the start of `elements` as `shape`.
    pub fn new(elements: &'a mut DeviceSlice<T>, shape: DenseShape) -> Result<Self> {
        shape.check_storage(elements.len())?;
        Ok(Self { elements, shape })
    }

    /// The size and arrangement.
    pub fn shape(&self) -> DenseShape {
        self.shape
    }

    /// The memory that it views, gaps included.
    pub fn as_slice(&self) -> &DeviceSlice<T> {
        self.elements
    }

    /// The same, to change it.
    pub fn as_mut_slice(&mut self) -> &mut DeviceSlice<T> {
        self.elements
    }

    pub(crate) fn pointer(&self) -> DevicePointer<T> {
        self.elements.pointer()
    }
}

impl<'a, T: Scalar> From<&'a DeviceSlice<T>> for DeviceView<'a, T> {
    fn from(elements: &'a DeviceSlice<T>) -> Self {
        Self { shape: DenseShape::vector(elements.len()), elements }
    }
}

impl<'a, T: Scalar> From<&'a DeviceBuffer<T>> for DeviceView<'a, T> {
    fn from(elements: &'a DeviceBuffer<T>) -> Self {
        elements.as_slice().into()
    }
}

impl<'a, T: Scalar> From<&'a mut DeviceSlice<T>> for DeviceViewMut<'a, T> {
    fn from(elements: &'a mut DeviceSlice<T>) -> Self {
        Self { shape: DenseShape::vector(elements.len()), elements }
    }
}

impl<'a, T: Scalar> From<&'a mut DeviceBuffer<T>> for DeviceViewMut<'a, T> {
    fn from(elements: &'a mut DeviceBuffer<T>) -> Self {
        (&mut **elements).into()
    }
}
