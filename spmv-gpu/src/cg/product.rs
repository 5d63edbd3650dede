//! The product, fused with the dot product that follows it.

use std::fmt;

use spmv_core::{Error, Result, Scalar};

use super::number::sums_at;
use super::passes::{Pass, Passes, Target};
use crate::product::{DottedStencil, Plan};
use crate::{DeviceCsr, DeviceSlice, Executor, IntoDeviceCsr};

/// `y = A x` and `x' y` in one step, for a square matrix.
pub struct Product<'a, T: Scalar> {
    way: Way<'a, T>,
    rows: usize,
    executor: Executor,
}

enum Way<'a, T: Scalar> {
    /// The dot product is a pass of its own, which is small beside the matrix.
    Whole(Plan<'a, T>, Passes<T>),
    /// The matrix is small beside the vectors, so each warp sums its own rows.
    Stencil(Box<DottedStencil<T>>, DeviceCsr<'a, T>, Passes<f64>),
}

impl<'a, T: Scalar> Product<'a, T> {
    /// Plans it. A matrix that is on the host is copied to the device.
    pub fn new(executor: &Executor, matrix: impl IntoDeviceCsr<'a, T>) -> Result<Self> {
        let matrix: DeviceCsr<'a, T> = matrix.into_device(executor)?;
        let (rows, cols): (usize, usize) = (matrix.rows(), matrix.cols());
        if rows != cols {
            return Err(Error::Shape(format!("`x' A x` needs a square matrix, and this is {rows} x {cols}")));
        }
        matrix.view().check_owner(executor)?;
        let way: Way<'a, T> = match DottedStencil::find(matrix.view(), executor)? {
            Some(stencil) => Way::Stencil(stencil.into(), matrix, Passes::new(executor)?),
            None => Way::Whole(crate::plan(executor, matrix)?, Passes::new(executor)?),
        };
        Ok(Self { way, rows, executor: executor.clone() })
    }

    /// Has the stream set `y = A x`, and the one element of `sum` to `x' y`.
    pub fn mul_dot(
        &mut self,
        x: &DeviceSlice<T>,
        y: &mut DeviceSlice<T>,
        sum: &mut DeviceSlice<f64>,
    ) -> Result<()> {
        let to: Target = Target::sums(sums_at(sum, 1, &self.executor)?);
        // SAFETY: the sum has been checked.
        unsafe { self.mul_to(x, y, Some(to)) }
    }

    /// # Safety
    /// The target, if the sum is wanted, is the executor's.
    pub(super) unsafe fn mul_to(
        &mut self,
        x: &DeviceSlice<T>,
        y: &mut DeviceSlice<T>,
        to: Option<Target>,
    ) -> Result<()> {
        if x.len() != self.rows || y.len() != self.rows {
            let (x, y, rows): (usize, usize, usize) = (x.len(), y.len(), self.rows);
            return Err(Error::Shape(format!("x and y have {x} and {y} elements, and must have {rows}")));
        }
        self.executor.admit(x).and(self.executor.admit(y))?;
        // SAFETY: the stencil is that matrix's, the vectors have been checked, and the caller vouches for the target.
        unsafe {
            match &mut self.way {
                Way::Whole(plan, passes) => {
                    plan.mul(x, &mut *y)?;
                    to.map_or(Ok(()), |to| passes.run(Pass::Dot(x, Some(y), to)))
                }
                Way::Stencil(stencil, matrix, passes) => {
                    let partials: &DeviceSlice<f64> =
                        stencil.multiply(matrix.view(), x, y, &self.executor)?;
                    to.map_or(Ok(()), |to| passes.run(Pass::Dot(partials, None, to)))
                }
            }
        }
    }

    /// The memory that it holds beyond the matrix.
    pub fn bytes(&self) -> usize {
        match &self.way {
            Way::Whole(plan, _) => plan.bytes(),
            Way::Stencil(stencil, ..) => stencil.bytes(),
        }
    }
}

impl<T: Scalar> fmt::Debug for Product<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Product").field("rows", &self.rows).finish_non_exhaustive()
    }
}
