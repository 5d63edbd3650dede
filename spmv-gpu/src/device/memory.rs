//! Allocations and copies, in order with the executor's stream.

use cust::sys::CUstream;
use spmv_core::backend::Element;
use spmv_core::{Error, Result};

use super::buffer::Origin;
use super::driver::{self, Status};
use super::{DeviceBuffer, DevicePointer, DeviceSlice, Executor};

impl Executor {
    /// Copies `elements` to a new buffer, and waits for the copy.
    pub fn upload<E: Element>(&self, elements: &[E]) -> Result<DeviceBuffer<E>> {
        let mut buffer = DeviceBuffer::new(&self.0.context, elements.len(), Origin::Device)?;
        self.upload_to(elements, &mut buffer).map(|()| buffer)
    }

    /// A new buffer of `len` zeros.
    pub fn zeros<E: Element>(&self, len: usize) -> Result<DeviceBuffer<E>> {
        let mut buffer = DeviceBuffer::new(&self.0.context, len, Origin::Device)?;
        self.fill(&mut buffer, 0).map(|()| buffer)
    }

    /// Copies `from` over `to`, which has the same length, and waits for the copy.
    pub fn upload_to<E: Element>(&self, from: &[E], to: &mut DeviceSlice<E>) -> Result<()> {
        // SAFETY: `transfer` checks the lengths, and `from` stays borrowed until the stream has finished.
        self.transfer(to, from.len(), to.len(), |bytes, stream| unsafe {
            driver::cuMemcpyHtoDAsync_v2(to.address(), from.as_ptr().cast(), bytes, stream)
        })?;
        self.synchronize()
    }

    /// Waits for the stream's work, and copies `from` over `to`, which has the same length.
    pub fn download<E: Element>(&self, from: &DeviceSlice<E>, to: &mut [E]) -> Result<()> {
        // SAFETY: `transfer` checks the lengths, `to` stays borrowed until the stream has finished, and any bytes
        // make an element.
        self.transfer(from, from.len(), to.len(), |bytes, stream| unsafe {
            driver::cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from.address(), bytes, stream)
        })?;
        self.synchronize()
    }

    /// Waits for the stream's work, and copies `from` to the host.
    pub fn to_vec<E: Element>(&self, from: &DeviceSlice<E>) -> Result<Vec<E>> {
        let mut elements: Vec<E> = bytemuck::allocation::try_zeroed_vec(from.len())
            .map_err(|()| Error::OutOfMemory(format!("the host cannot allocate {} elements", from.len())))?;
        self.download(from, &mut elements).map(|()| elements)
    }

    /// Has the stream copy `from` over `to`, which has the same length.
    pub fn copy<E: Element>(&self, from: &DeviceSlice<E>, to: &mut DeviceSlice<E>) -> Result<()> {
        self.admit(from)?;
        // SAFETY: both are this executor's, and `transfer` checks the lengths.
        self.transfer(to, from.len(), to.len(), |bytes, stream| unsafe {
            driver::cuMemcpyDtoDAsync_v2(to.address(), from.address(), bytes, stream)
        })
    }

    /// Has the stream set every byte of `elements` to `byte`.
    pub fn fill<E: Element>(&self, elements: &mut DeviceSlice<E>, byte: u8) -> Result<()> {
        // SAFETY: `transfer` gives the slice's own size.
        self.transfer(elements, elements.len(), elements.len(), |bytes, stream| unsafe {
            driver::cuMemsetD8Async(elements.address(), byte, bytes, stream)
        })
    }

    /// Borrows `len` elements of another library's memory, from the device's address `address` on.
    ///
    /// # Safety
    /// The elements are aligned and initialised, and this executor's context can reach them. They stay allocated, and
    /// nothing changes them, during `'a` and until the device has run all that was given them. Any work that wrote them
    /// comes before that on the device.
    pub unsafe fn slice_from_raw<'a, E: Element>(&self, address: u64, len: usize) -> &'a DeviceSlice<E> {
        // SAFETY: the caller's conditions.
        unsafe { DeviceSlice::at(self.0.context.tag.0, address, len) }
    }

    /// Borrows another library's memory to change it.
    ///
    /// # Safety
    /// As for [`slice_from_raw`](Self::slice_from_raw), and nothing else reads the elements in that time either.
    pub unsafe fn slice_from_raw_mut<'a, E: Element>(
        &self,
        address: u64,
        len: usize,
    ) -> &'a mut DeviceSlice<E> {
        // SAFETY: the caller's conditions.
        unsafe { DeviceSlice::at_mut(self.0.context.tag.0, address, len) }
    }

    /// A buffer from the pool, with undefined contents for a kernel or a copy to fill.
    pub(crate) fn allocate<E: Element>(&self, len: usize) -> Result<DeviceBuffer<E>> {
        DeviceBuffer::new(&self.0.context, len, Origin::Pool)
    }

    /// [`upload`](Self::upload) to a buffer from the pool.
    pub(crate) fn store<E: Element>(&self, elements: &[E]) -> Result<DeviceBuffer<E>> {
        let mut buffer: DeviceBuffer<E> = self.allocate(elements.len())?;
        self.upload_to(elements, &mut buffer).map(|()| buffer)
    }

    /// A buffer from the pool that the stream fills with a copy of `elements`.
    pub(crate) fn duplicate<E: Element>(&self, elements: &DeviceSlice<E>) -> Result<DeviceBuffer<E>> {
        let mut buffer: DeviceBuffer<E> = self.allocate(elements.len())?;
        self.copy(elements, &mut buffer).map(|()| buffer)
    }

    /// A buffer from the pool that the stream fills with `byte`.
    #[doc(hidden)]
    pub fn filled<E: Element>(&self, len: usize, byte: u8) -> Result<DeviceBuffer<E>> {
        let mut buffer: DeviceBuffer<E> = self.allocate(len)?;
        self.fill(&mut buffer, byte).map(|()| buffer)
    }

    /// Refuses another executor's memory: it may be in another context, and that stream does not wait for this one.
    pub(crate) fn admit<E>(&self, elements: &DeviceSlice<E>) -> Result<()> {
        (elements.tag() == self.0.context.tag.0)
            .then_some(())
            .ok_or_else(|| Error::InvalidArgument("the device memory belongs to another GPU executor".into()))
    }

    /// Has `enqueue` put so many bytes on the stream, of which one end is `on_device`.
    fn transfer<E>(
        &self,
        on_device: &DeviceSlice<E>,
        from: usize,
        to: usize,
        enqueue: impl FnOnce(usize, CUstream) -> Status,
    ) -> Result<()> {
        self.admit(on_device)?;
        if from != to {
            return Err(Error::Shape(format!("cannot copy {from} elements over {to}")));
        }
        if from * size_of::<E>() == 0 {
            return Ok(());
        }
        let _current = self.enter()?;
        enqueue(from * size_of::<E>(), self.current_stream()).check("copy memory")
    }
}

pub(crate) fn bytes_of<E>(buffer: &DeviceBuffer<E>) -> usize {
    buffer.len() * size_of::<E>()
}

pub(crate) fn pointer_or_null<E>(buffer: Option<&DeviceBuffer<E>>) -> DevicePointer<E> {
    buffer.map_or(DevicePointer::null(), |buffer| buffer.pointer())
}
