//! An address on the device, as a kernel's argument holds it.

use std::marker::PhantomData;

#[repr(transparent)]
pub(crate) struct DevicePointer<E>(u64, PhantomData<E>);

impl<E> DevicePointer<E> {
    pub(crate) fn null() -> Self {
        Self::from_raw(0)
    }

    pub(crate) fn from_raw(address: u64) -> Self {
        Self(address, PhantomData)
    }

    pub(crate) fn as_raw(self) -> u64 {
        self.0
    }

    pub(crate) fn wrapping_add(self, elements: usize) -> Self {
        Self::from_raw(self.0.wrapping_add((elements * size_of::<E>()) as u64))
    }

    pub(crate) fn wrapping_sub(self, elements: usize) -> Self {
        Self::from_raw(self.0.wrapping_sub((elements * size_of::<E>()) as u64))
    }

    pub(crate) fn cast<F>(self) -> DevicePointer<F> {
        DevicePointer::from_raw(self.0)
    }
}

// Deriving these would ask the same of `E`.
impl<E> Copy for DevicePointer<E> {}

impl<E> Clone for DevicePointer<E> {
    fn clone(&self) -> Self {
        *self
    }
}
