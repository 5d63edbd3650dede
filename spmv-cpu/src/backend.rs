//! The CPU as a [`Backend`]: its buffers are the host's, and a call is done when it returns.

use std::time::{Duration, Instant};

use spmv_core::backend::{Call, Element, Facts, Memory, Setup, Transposition};
use spmv_core::format::{Buffer, Rearranged, Workers};
use spmv_core::{
    Backend, CsrHandle, CsrView, DenseShape, DenseView, DenseViewMut, Error, Operand, OperandMut, Operation,
    Refresh, Result, Scalar,
};

use crate::algorithm::Algorithm;
use crate::{Executor, staging};

/// The elements that one thread copies at a time.
const CHUNK: usize = 1 << 16;

// SAFETY: every `CsrView` has been validated or vouched for, and the functions do as the trait says.
unsafe impl Memory for Executor {
    type Slice<E: Element> = [E];
    type Buffer<E: Element> = Buffer<E>;
    type Csr<'a, T: Scalar> = CsrView<'a, T>;
    type CsrHandle<'a, T: Scalar> = CsrHandle<'a, T>;
    type View<'a, T: Scalar> = Operand<'a, T>;
    type ViewMut<'a, T: Scalar> = OperandMut<'a, T>;

    fn len<E: Element>(slice: &[E]) -> usize {
        slice.len()
    }

    fn filled<E: Element>(&self, len: usize, byte: u8) -> Result<Buffer<E>> {
        let mut buffer: Buffer<E> = Buffer::zeroed_on(self, len)?;
        if byte != 0 {
            self.for_each_chunk(&mut buffer, CHUNK, |_, chunk| bytemuck::cast_slice_mut(chunk).fill(byte));
        }
        Ok(buffer)
    }

    fn upload<E: Element>(&self, elements: &[E]) -> Result<Buffer<E>> {
        let mut buffer: Buffer<E> = Buffer::zeroed(elements.len())?;
        self.copy(elements, &mut buffer).map(|()| buffer)
    }

    fn download<E: Element>(&self, from: &[E], to: &mut [E]) -> Result<()> {
        self.copy(from, to)
    }

    fn copy<E: Element>(&self, from: &[E], to: &mut [E]) -> Result<()> {
        if from.len() != to.len() {
            return Err(Error::Shape(format!("cannot copy {} elements over {}", from.len(), to.len())));
        }
        self.for_each_chunk(to, CHUNK, |chunk, to| to.copy_from_slice(&from[chunk * CHUNK..][..to.len()]));
        Ok(())
    }

    unsafe fn gather<T: Scalar>(&self, from: &[T], sources: &[u32], to: &mut [T]) -> Result<()> {
        self.for_each_chunk(to, CHUNK, |chunk, to| {
            to.iter_mut()
                .zip(&sources[chunk * CHUNK..])
                .for_each(|(to, &source)| *to = from[source as usize]);
        });
        Ok(())
    }

    fn view<T: Scalar>(elements: &[T], shape: DenseShape) -> Result<Operand<'_, T>> {
        DenseView::new(elements, shape).map(Operand::from)
    }

    fn view_mut<T: Scalar>(elements: &mut [T], shape: DenseShape) -> Result<OperandMut<'_, T>> {
        DenseViewMut::new(elements, shape).map(OperandMut::from)
    }

    fn shapes<T: Scalar>(x: &Operand<'_, T>, y: &OperandMut<'_, T>) -> (DenseShape, DenseShape) {
        (x.shape(), y.shape())
    }

    fn want<T: Scalar>(x: &mut Operand<'_, T>, y: &mut OperandMut<'_, T>, shapes: (DenseShape, DenseShape)) {
        x.want(shapes.0.layout());
        y.want(shapes.1.layout());
    }

    fn reorder<T: Scalar>(matrix: &CsrHandle<'_, T>, values: &[T]) -> Result<Option<Buffer<T>>> {
        matrix.reorder(values)
    }

    fn held<'s, T: Scalar>(handle: &'s CsrHandle<'_, T>) -> CsrView<'s, T> {
        handle.view()
    }

    unsafe fn csr<'a, T: Scalar>(
        &'a self,
        cols: usize,
        offsets: &'a [u32],
        columns: &'a [u32],
        values: &'a [T],
    ) -> CsrView<'a, T> {
        // SAFETY: the conditions are the same.
        unsafe { CsrView::new_unchecked(cols, offsets, columns, values) }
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

    fn transpose<T: Scalar>(&self, matrix: CsrView<'_, T>) -> Result<Transposition<Buffer<u32>>> {
        let Rearranged { offsets, columns, sources } = Rearranged::transpose_on(self, matrix.into())?;
        Ok(Transposition { offsets: offsets.into(), columns: columns.into(), sources: sources.into() })
    }
}

// SAFETY: `for_each` returns when all items are done.
unsafe impl Workers for Executor {
    fn count(&self) -> usize {
        self.threads()
    }

    fn each<I: Send>(&self, items: &mut [I], work: impl Fn(&mut I) + Sync) {
        self.for_each(items, work);
    }
}

impl Backend for Executor {
    type Algorithm<T: Scalar, P: Operation> = dyn Algorithm<T, P>;
    type Mark = Instant;
    type Queue = ();

    const CLOCK_GRAIN: Duration = Duration::from_micros(1);

    fn mark(&self) -> Result<Instant> {
        Ok(Instant::now())
    }

    fn between(&self, start: &Instant, end: &Instant) -> Result<Duration> {
        Ok(*end - *start)
    }

    fn time(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<Duration> {
        let start: Instant = Instant::now();
        work().map(|()| start.elapsed())
    }

    fn apply<T: Scalar, P: Operation>(
        algorithm: &mut Self::Algorithm<T, P>,
        call: Call<'_, CsrView<'_, T>, Self, T, Operand<'_, T>, OperandMut<'_, T>>,
    ) -> Result<()> {
        let Call { matrix, executor, alpha, x, beta, y } = call;
        staging::with_views(executor, x, y, beta != T::ZERO, |x, y| {
            algorithm.apply(Call { matrix, executor, alpha, x, beta, y })
        })
    }

    fn refresh<T: Scalar, P: Operation>(
        algorithm: &mut Self::Algorithm<T, P>,
        setup: Setup<'_, CsrView<'_, T>, Self, P>,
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
