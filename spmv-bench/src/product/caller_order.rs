//! One GPU product with x and y in the caller's order, whatever order the plan works in.

use spmv_core::{DenseShape, Result, VectorOrder};
use spmv_gpu::product::Plan;
use spmv_gpu::{DeviceBuffer, DeviceSlice, DeviceView, DeviceViewMut, Executor};

use crate::device::{Element, nans};

/// Permutes and restores through the plan's own permutation, and waits for the stream.
pub(crate) fn apply_in_caller_order<T: Element>(
    plan: &mut Plan<'_, T>,
    executor: &Executor,
    alpha: T,
    x: DeviceView<'_, T>,
    beta: T,
    (y, y_shape): (&mut DeviceSlice<T>, DenseShape),
) -> Result<()> {
    let sorted = |plan: &Plan<'_, T>, vector: DeviceView<'_, T>| -> Result<Option<DeviceBuffer<T>>> {
        let Some(permutation) = plan.permutation() else { return Ok(None) };
        let mut sorted: DeviceBuffer<T> = nans(executor, vector.shape().rows())?;
        permutation.permute(vector, &mut sorted).map(|()| Some(sorted))
    };
    let sorted_x: Option<DeviceBuffer<T>> = sorted(plan, x)?;
    let permutes_y: bool = plan.info().order() == VectorOrder::Permuted;
    let mut sorted_y: Option<DeviceBuffer<T>> =
        if permutes_y { sorted(plan, DeviceView::new(y, y_shape)?)? } else { None };
    let (x, y) = (sorted_x.as_ref().map_or(x, Into::into), DeviceViewMut::new(y, y_shape)?);
    match &mut sorted_y {
        None => plan.apply(alpha, x, beta, y)?,
        Some(sorted_y) => {
            plan.apply(alpha, x, beta, &mut *sorted_y)?;
            plan.permutation().map(|permutation| permutation.restore(&*sorted_y, y)).transpose()?;
        }
    }
    executor.synchronize()
}
