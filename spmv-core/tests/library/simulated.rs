//! A backend whose kernels compute nothing, and move a clock by what their scripts say.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use spmv_core::backend::{Call, Element, Facts, Memory, Setup, Transposition};
use spmv_core::format::Buffer;
use spmv_core::{Backend, CsrView, DenseShape, Error, Operation, Refresh, Result, Scalar};

/// What a kernel does. The last of the microseconds holds for all later calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub(crate) micros: Vec<u64>,
    pub(crate) bytes: usize,
    pub(crate) refusal: Option<fn() -> Error>,
    pub(crate) name: &'static str,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Simulated {
    pub(crate) scripts: Vec<Script>,
    pub(crate) calls: Arc<Mutex<HashMap<&'static str, usize>>>,
    pub(crate) clock: Arc<Mutex<Duration>>,
}

// SAFETY: its kernels touch no memory.
unsafe impl Memory for Simulated {
    type Slice<E: Element> = [E];
    type Buffer<E: Element> = Buffer<E>;
    type Csr<'a, T: Scalar> = CsrView<'a, T>;
    type CsrHandle<'a, T: Scalar> = CsrView<'a, T>;
    type View<'a, T: Scalar> = DenseShape;
    type ViewMut<'a, T: Scalar> = DenseShape;

    fn len<E: Element>(slice: &[E]) -> usize {
        slice.len()
    }

    fn filled<E: Element>(&self, len: usize, _: u8) -> Result<Buffer<E>> {
        Buffer::zeroed(len)
    }

    fn upload<E: Element>(&self, _: &[E]) -> Result<Buffer<E>> {
        unreachable!("a choice moves no data")
    }

    fn download<E: Element>(&self, _: &[E], _: &mut [E]) -> Result<()> {
        unreachable!("a choice moves no data")
    }

    fn copy<E: Element>(&self, _: &[E], _: &mut [E]) -> Result<()> {
        unreachable!("a choice moves no data")
    }

    unsafe fn gather<T: Scalar>(&self, _: &[T], _: &[u32], _: &mut [T]) -> Result<()> {
        unreachable!("a choice moves no data")
    }

    fn view<T: Scalar>(_: &[T], shape: DenseShape) -> Result<DenseShape> {
        Ok(shape)
    }

    fn view_mut<T: Scalar>(_: &mut [T], shape: DenseShape) -> Result<DenseShape> {
        Ok(shape)
    }

    fn shapes<T: Scalar>(x: &DenseShape, y: &DenseShape) -> (DenseShape, DenseShape) {
        (*x, *y)
    }

    fn held<'s, T: Scalar>(handle: &'s CsrView<'_, T>) -> CsrView<'s, T> {
        *handle
    }

    unsafe fn csr<'a, T: Scalar>(
        &'a self,
        _: usize,
        _: &'a [u32],
        _: &'a [u32],
        _: &'a [T],
    ) -> CsrView<'a, T> {
        unreachable!("no script asks for the transpose")
    }

    fn size<T: Scalar>(matrix: CsrView<'_, T>) -> (usize, usize) {
        (matrix.rows(), matrix.cols())
    }

    fn values<'a, T: Scalar>(matrix: Self::Csr<'a, T>) -> &'a [T] {
        matrix.values()
    }

    fn with_values<'s, 'a: 's, T: Scalar>(matrix: CsrView<'a, T>, values: &'s [T]) -> Result<CsrView<'s, T>> {
        matrix.with_values(values)
    }

    fn transpose<T: Scalar>(&self, _: CsrView<'_, T>) -> Result<Transposition<Buffer<u32>>> {
        unreachable!("no script asks for the transpose")
    }
}

impl Backend for Simulated {
    type Algorithm<T: Scalar, P: Operation> = Script;
    type Mark = Duration;
    type Queue = ();

    const CLOCK_GRAIN: Duration = Duration::from_micros(10);

    fn mark(&self) -> Result<Duration> {
        Ok(*self.clock.lock().unwrap())
    }

    fn between(&self, start: &Duration, end: &Duration) -> Result<Duration> {
        Ok(*end - *start)
    }

    fn time(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<Duration> {
        let start: Duration = self.mark()?;
        work()?;
        self.between(&start, &self.mark()?)
    }

    fn apply<T: Scalar, P: Operation>(
        script: &mut Script,
        call: Call<'_, CsrView<'_, T>, Self, T, DenseShape, DenseShape>,
    ) -> Result<()> {
        let mut calls = call.executor.calls.lock().unwrap();
        let before: &mut usize = calls.entry(script.name).or_default();
        let micros: u64 = script.micros[(script.micros.len() - 1).min(*before)];
        *call.executor.clock.lock().unwrap() += Duration::from_micros(micros);
        *before += 1;
        Ok(())
    }

    fn refresh<T: Scalar, P: Operation>(
        _: &mut Script,
        _: Setup<'_, CsrView<'_, T>, Self, P>,
    ) -> Result<Refresh> {
        Ok(Refresh::Copied)
    }

    fn facts<T: Scalar, P: Operation>(script: &Script) -> Facts<'_> {
        Facts { bytes: script.bytes, padding: 0, choice: None, charged: None }
    }
}
