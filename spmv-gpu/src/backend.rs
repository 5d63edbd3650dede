//! The GPU as a [`Backend`]: its buffers are the device's, and a call only goes on a stream.

use std::ffi::c_void;
use std::time::Duration;

use spmv_core::backend::{self, Accelerator, Element, Facts, Memory, Transposition};
use spmv_core::{Backend, DenseShape, KernelInfo, Operation, Refresh, Result, Scalar};

use crate::device::{
    DeviceBuffer, DeviceCsr, DeviceCsrView, DeviceSlice, DeviceView, DeviceViewMut, Event, Executor, Queue,
};
use crate::product::{self, Algorithm, Permutation};
use crate::triangular;

// SAFETY: every `DeviceCsrView` has been validated or vouched for, and the functions do as the trait says.
unsafe impl Memory for Executor {
    type Slice<E: Element> = DeviceSlice<E>;
    type Buffer<E: Element> = DeviceBuffer<E>;
    type Csr<'a, T: Scalar> = DeviceCsrView<'a, T>;
    type CsrHandle<'a, T: Scalar> = DeviceCsr<'a, T>;
    type View<'a, T: Scalar> = DeviceView<'a, T>;
    type ViewMut<'a, T: Scalar> = DeviceViewMut<'a, T>;

    fn len<E: Element>(slice: &DeviceSlice<E>) -> usize {
        slice.len()
    }

    fn filled<E: Element>(&self, len: usize, byte: u8) -> Result<DeviceBuffer<E>> {
        Self::filled(self, len, byte)
    }

    fn upload<E: Element>(&self, elements: &[E]) -> Result<DeviceBuffer<E>> {
        Self::upload(self, elements)
    }

    fn download<E: Element>(&self, from: &DeviceSlice<E>, to: &mut [E]) -> Result<()> {
        Self::download(self, from, to)
    }

    fn copy<E: Element>(&self, from: &DeviceSlice<E>, to: &mut DeviceSlice<E>) -> Result<()> {
        Self::copy(self, from, to)
    }

    unsafe fn gather<T: Scalar>(
        &self,
        from: &DeviceSlice<T>,
        sources: &DeviceSlice<u32>,
        to: &mut DeviceSlice<T>,
    ) -> Result<()> {
        self.admit(from).and(self.admit(sources)).and(self.admit(to))?;
        // SAFETY: the conditions are the same.
        unsafe { product::gather(self, from, sources, to) }
    }

    fn view<T: Scalar>(elements: &DeviceSlice<T>, shape: DenseShape) -> Result<DeviceView<'_, T>> {
        DeviceView::new(elements, shape)
    }

    fn view_mut<T: Scalar>(elements: &mut DeviceSlice<T>, shape: DenseShape) -> Result<DeviceViewMut<'_, T>> {
        DeviceViewMut::new(elements, shape)
    }

    fn shapes<T: Scalar>(x: &DeviceView<'_, T>, y: &DeviceViewMut<'_, T>) -> (DenseShape, DenseShape) {
        (x.shape(), y.shape())
    }

    fn reorder<T: Scalar>(
        matrix: &DeviceCsr<'_, T>,
        values: &DeviceSlice<T>,
    ) -> Result<Option<DeviceBuffer<T>>> {
        matrix.reorder(values)
    }

    fn held<'s, T: Scalar>(handle: &'s DeviceCsr<'_, T>) -> DeviceCsrView<'s, T> {
        handle.view()
    }

    unsafe fn csr<'a, T: Scalar>(
        &'a self,
        cols: usize,
        offsets: &'a DeviceSlice<u32>,
        columns: &'a DeviceSlice<u32>,
        values: &'a DeviceSlice<T>,
    ) -> DeviceCsrView<'a, T> {
        // SAFETY: the conditions are the same.
        unsafe { DeviceCsrView::new(self, cols, offsets, columns, values) }
    }

    fn size<T: Scalar>(matrix: DeviceCsrView<'_, T>) -> (usize, usize) {
        (matrix.rows(), matrix.cols())
    }

    fn values<'a, T: Scalar>(matrix: Self::Csr<'a, T>) -> &'a DeviceSlice<T> {
        matrix.values()
    }

    fn with_values<'s, 'a: 's, T: Scalar>(
        matrix: DeviceCsrView<'a, T>,
        values: &'s DeviceSlice<T>,
    ) -> Result<DeviceCsrView<'s, T>> {
        matrix.with_values(values)
    }

    fn transpose<T: Scalar>(&self, matrix: DeviceCsrView<'_, T>) -> Result<Transposition<DeviceBuffer<u32>>> {
        matrix.check_owner(self)?;
        product::transpose(self, matrix)
    }
}

impl Backend for Executor {
    type Algorithm<T: Scalar, P: Operation> = dyn Algorithm<T, P>;
    type Mark = Event;
    type Queue = Queue;

    /// The events around a sample cost a few microseconds.
    const CLOCK_GRAIN: Duration = Duration::from_micros(400);

    fn enter<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let _current = Self::enter(self)?;
        work()
    }

    fn check_matrix<T: Scalar>(&self, matrix: DeviceCsrView<'_, T>) -> Result<()> {
        matrix.check_owner(self)
    }

    fn synchronize(&self) -> Result<()> {
        Self::synchronize(self)
    }

    fn mark(&self) -> Result<Event> {
        Self::mark(self)
    }

    fn between(&self, start: &Event, end: &Event) -> Result<Duration> {
        Self::between(self, start, end)
    }

    fn time(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<Duration> {
        Self::time(self, work)
    }

    fn apply<T: Scalar, P: Operation>(
        algorithm: &mut Self::Algorithm<T, P>,
        call: backend::Call<'_, DeviceCsrView<'_, T>, Self, T, DeviceView<'_, T>, DeviceViewMut<'_, T>>,
    ) -> Result<()> {
        call.executor.admit(call.x.as_slice())?;
        call.executor.admit(call.y.as_slice())?;
        algorithm.apply(call)
    }

    fn refresh<T: Scalar, P: Operation>(
        algorithm: &mut Self::Algorithm<T, P>,
        setup: backend::Setup<'_, DeviceCsrView<'_, T>, Self, P>,
    ) -> Result<Refresh> {
        algorithm.refresh(setup)
    }

    fn facts<T: Scalar, P: Operation>(algorithm: &Self::Algorithm<T, P>) -> Facts<'_> {
        Facts {
            bytes: algorithm.bytes(),
            padding: algorithm.padding(),
            choice: algorithm.choice(),
            charged: algorithm.charged(),
        }
    }
}

impl backend::Queue<Executor> for Queue {
    fn new(executor: &Executor, kernel: &KernelInfo) -> Self {
        let is_listed: bool =
            [product::NAMES, triangular::NAMES].iter().any(|names| names.contains(&kernel.name()));
        // A vendor's kernel, or one from another crate, knows only the executor's own stream.
        Self::new(executor, is_listed && !kernel.is_rival())
    }

    fn resume(&mut self) -> Result<()> {
        self.come_home()
    }
}

impl Accelerator for Executor {
    type Permutation<T: Scalar> = Permutation<T>;

    unsafe fn on_stream(
        queue: &mut Queue,
        stream: *mut c_void,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        // SAFETY: the conditions are the same.
        unsafe { queue.visit(stream.cast(), work) }
    }

    fn permutation<T: Scalar, P: Operation>(algorithm: &Self::Algorithm<T, P>) -> Option<Permutation<T>> {
        algorithm.permutation().cloned()
    }
}
