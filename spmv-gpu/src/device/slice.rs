//! Borrowed device memory.

use std::marker::PhantomData;
use std::ops::{Bound, Index, IndexMut, RangeBounds};
use std::{fmt, ptr};

use cust::memory::DeviceCopy;

use super::DevicePointer;

/// The bits of a reference's length that count elements. Those above hold the executor's tag.
const LENGTH_BITS: u32 = 48;
/// The most elements in a slice.
pub(super) const MOST_ELEMENTS: usize = (1 << LENGTH_BITS) - 1;

/// Elements on the device, as `[E]` is on the host. It exists only behind a reference, so Rust's rules for borrowing
/// hold for it, and `&slice[2..5]` is a part of it.
///
/// It belongs to one [`Executor`](crate::Executor), and any other refuses it. So all that safe code does with it
/// happens on one stream, in the order of the calls.
// The type takes no room on the host, so a reference to it may hold any address but 0. It holds the device's plus 1.
#[repr(transparent)]
pub struct DeviceSlice<E> {
    element: PhantomData<E>,
    extent: [()],
}

impl<E> DeviceSlice<E> {
    /// # Safety
    /// The memory is valid during `'a` for the context with this tag, and is no other's to change.
    pub(super) unsafe fn at<'a>(tag: u16, address: u64, len: usize) -> &'a Self {
        // SAFETY: the pointer is not null, and its target has no size or alignment.
        unsafe { &*Self::raw(tag, address, len) }
    }

    /// # Safety
    /// As for [`at`](Self::at), and it is no other's to read.
    pub(super) unsafe fn at_mut<'a>(tag: u16, address: u64, len: usize) -> &'a mut Self {
        // SAFETY: as in `at`.
        unsafe { &mut *Self::raw(tag, address, len) }
    }

    fn raw(tag: u16, address: u64, len: usize) -> *mut Self {
        assert!(len <= MOST_ELEMENTS, "no device has room for {len} elements");
        let start: *mut () = ptr::without_provenance_mut((address as usize).saturating_add(1));
        ptr::slice_from_raw_parts_mut(start, usize::from(tag) << LENGTH_BITS | len) as *mut Self
    }

    pub(super) fn tag(&self) -> u16 {
        (self.extent.len() >> LENGTH_BITS) as u16
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.extent.len() & MOST_ELEMENTS
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device's address of the first element, for another library or a kernel of your own.
    pub fn address(&self) -> u64 {
        self.extent.as_ptr().addr() as u64 - 1
    }

    /// The same address, as cust takes it.
    pub fn as_device_ptr(&self) -> cust::memory::DevicePointer<E>
    where
        E: DeviceCopy,
    {
        cust::memory::DevicePointer::from_raw(self.address())
    }

    pub(crate) fn pointer(&self) -> DevicePointer<E> {
        DevicePointer::from_raw(self.address())
    }

    /// The elements before `middle`, and the rest. Panics if `middle` is past the end.
    pub fn split_at_mut(&mut self, middle: usize) -> (&mut Self, &mut Self) {
        let [before, rest]: [(u64, usize); 2] = [self.locate(..middle), self.locate(middle..)];
        // SAFETY: they are separate parts of what `self` borrows.
        unsafe { (Self::at_mut(self.tag(), before.0, before.1), Self::at_mut(self.tag(), rest.0, rest.1)) }
    }

    /// A part's address and length. Panics as the host's slices do.
    fn locate(&self, range: impl RangeBounds<usize>) -> (u64, usize) {
        let (all, start): (&[()], Bound<usize>) = (&self.extent[..self.len()], range.start_bound().cloned());
        let first: usize = all.len() - all[(start, Bound::Unbounded)].len();
        (self.pointer().wrapping_add(first).as_raw(), all[(start, range.end_bound().cloned())].len())
    }
}

impl<E, R: RangeBounds<usize>> Index<R> for DeviceSlice<E> {
    type Output = Self;

    fn index(&self, range: R) -> &Self {
        let (address, len): (u64, usize) = self.locate(range);
        // SAFETY: it is a part of what `self` borrows.
        unsafe { Self::at(self.tag(), address, len) }
    }
}

impl<E, R: RangeBounds<usize>> IndexMut<R> for DeviceSlice<E> {
    fn index_mut(&mut self, range: R) -> &mut Self {
        let (address, len): (u64, usize) = self.locate(range);
        // SAFETY: it is a part of what `self` borrows.
        unsafe { Self::at_mut(self.tag(), address, len) }
    }
}

impl<E> fmt::Debug for DeviceSlice<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} elements at {:#x}", self.len(), self.address())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slice(address: u64, len: usize) -> &'static mut DeviceSlice<f64> {
        // SAFETY: no device is asked to reach it.
        unsafe { DeviceSlice::at_mut(u16::MAX, address, len) }
    }

    #[test]
    fn parts_keep_their_tag_and_find_their_place() {
        let told = |part: &DeviceSlice<f64>| (part.tag(), part.address(), part.len());
        assert_eq!(told(slice(0, 0)), (u16::MAX, 0, 0));
        assert_eq!(told(&slice(4096, 1 << 40)[1 << 33..][2..=4]), (u16::MAX, 4096 + (8 << 33) + 16, 3));
        let (before, rest) = slice(4096, 10).split_at_mut(3);
        assert_eq!([told(before), told(rest)], [(u16::MAX, 4096, 3), (u16::MAX, 4120, 7)]);
    }

    #[test]
    #[should_panic = "out of range"]
    fn a_part_past_the_end_is_refused() {
        let _ = &slice(4096, 10)[5..11];
    }
}
