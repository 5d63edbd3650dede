//! Copies another library's array for a call, if kernels cannot take it where it is.

use spmv_core::format::Buffer;
use spmv_core::{DenseView, DenseViewMut, Operand, OperandMut, Result, Scalar};

use crate::Executor;

/// The elements that one thread copies at a time.
const CHUNK: usize = 1 << 15;

/// Runs `call` on views of `x` and `y`, or of copies. It sees Y's elements only if it `reads_y`.
pub(crate) fn with_views<T: Scalar>(
    executor: &Executor,
    x: Operand<'_, T>,
    mut y: OperandMut<'_, T>,
    reads_y: bool,
    call: impl FnOnce(DenseView<'_, T>, DenseViewMut<'_, T>) -> Result<()>,
) -> Result<()> {
    let x_copy: Buffer<T>;
    let x: DenseView<'_, T> = match x.in_place() {
        Some(view) => view,
        None => {
            x_copy = copy(executor, x)?;
            DenseView::new(&x_copy, x.shape())?
        }
    };
    if let Some(y) = y.in_place() {
        return call(x, y);
    }
    let mut y_copy: Buffer<T> =
        if reads_y { copy(executor, y.as_operand())? } else { Buffer::zeroed(y.shape().span())? };
    call(x, DenseViewMut::new(&mut y_copy, y.shape())?)?;
    // SAFETY: the chunks are disjoint, and nothing else uses Y meanwhile.
    executor.for_each_chunk(&mut y_copy, CHUNK, |chunk, from| unsafe { y.write(chunk * CHUNK, from) });
    Ok(())
}

fn copy<T: Scalar>(executor: &Executor, operand: Operand<'_, T>) -> Result<Buffer<T>> {
    let mut copy: Buffer<T> = Buffer::zeroed(operand.shape().span())?;
    executor.for_each_chunk(&mut copy, CHUNK, |chunk, to| operand.read(chunk * CHUNK, to));
    Ok(copy)
}
