//! The order of rows in which a permuted kernel takes its vectors.

use std::fmt;
use std::sync::Arc;

use spmv_core::{DenseShape, Error, Result, Scalar};

use super::{Direction, Index};
use crate::device::DeviceBuffer;
use crate::{DeviceView, DeviceViewMut, Executor};

/// Takes vectors to and from the order that a plan works in; see [`VectorOrder`](spmv_core::VectorOrder).
///
/// Both ways put a copy on the plan's stream and return without waiting.
///
/// ```no_run
/// # use spmv_core::{Csr, product::Problem};
/// # use spmv_gpu::{DeviceCsr, Executor, product};
/// # let gpu = Executor::open(0)?;
/// # let a = DeviceCsr::upload(&gpu, Csr::from_triplets(2, 2, [(1, 0, 1.0)])?.view())?;
/// # let vector = || gpu.upload(&[1.0, 2.0]);
/// # let (x, mut y, mut sorted_x, mut sorted_y) = (vector()?, vector()?, vector()?, vector()?);
/// let plan = product::kernel("gpu-ell-warp-permuted")?.prepare(&a, &Problem::new(1), &gpu)?;
/// plan.permutation().unwrap().permute(&x, &mut sorted_x)?;
/// plan.apply(1.0, &sorted_x, 0.0, &mut sorted_y)?; // as often as the solver needs
/// plan.permutation().unwrap().restore(&sorted_y, &mut y)?;
/// # Ok::<(), spmv_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Permutation<T> {
    index: Arc<Index<T>>,
    executor: Executor,
}

impl<T: Scalar> Permutation<T> {
    /// `order` has each number below its length once.
    pub(super) fn new(executor: &Executor, order: &[u32]) -> Result<Self> {
        Ok(Self { index: Arc::new(Index::new(executor, order)?), executor: executor.clone() })
    }

    /// Copies a vector in the caller's order to one in the plan's.
    pub fn permute<'a, 'b>(
        &self,
        from: impl Into<DeviceView<'a, T>>,
        to: impl Into<DeviceViewMut<'b, T>>,
    ) -> Result<()> {
        self.apply(Direction::Gather, from.into(), to.into())
    }

    /// Copies a vector in the plan's order to one in the caller's.
    pub fn restore<'a, 'b>(
        &self,
        from: impl Into<DeviceView<'a, T>>,
        to: impl Into<DeviceViewMut<'b, T>>,
    ) -> Result<()> {
        self.apply(Direction::Spread, from.into(), to.into())
    }

    fn apply(&self, direction: Direction, from: DeviceView<'_, T>, to: DeviceViewMut<'_, T>) -> Result<()> {
        let rows: usize = self.order().len();
        let is_wrong = |shape: &DenseShape| (shape.rows(), shape.cols()) != (rows, 1);
        if let Some(shape) = [from.shape(), to.shape()].into_iter().find(is_wrong) {
            return Err(Error::Shape(format!(
                "a vector is {} x {}, and must be {rows} x 1",
                shape.rows(),
                shape.cols()
            )));
        }
        self.executor.admit(from.as_slice()).and(self.executor.admit(to.as_slice()))?;
        // SAFETY: both vectors are as long as the order, whose numbers are below that length.
        unsafe { self.index.apply(direction, from, to) }
    }

    pub(super) fn order(&self) -> &DeviceBuffer<u32> {
        &self.index.index
    }
}

impl<T> fmt::Debug for Permutation<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Permutation").field("rows", &self.index.index.len()).finish_non_exhaustive()
    }
}
