//! A Krylov method's vector work, in as few passes as it allows.

use std::fmt;

use spmv_core::{Result, Scalar};

use super::Number;
use super::number::sums_at;
use super::passes::{Pass, Passes, Target};
use crate::{DeviceSlice, Executor};

/// Passes over vectors, which only go on the executor's stream. Their sums are in `f64`, stay on the device for a
/// later pass's [`Number`], and have the same bits on every call. Vectors that differ in length are an error.
pub struct Vectors<T>(Passes<T>);

impl<T: Scalar> Vectors<T> {
    /// For passes on `executor`.
    pub fn new(executor: &Executor) -> Result<Self> {
        Passes::new(executor).map(Self)
    }

    /// Sets the one element of `sum` to `x' y`.
    pub fn dot(&mut self, x: &DeviceSlice<T>, y: &DeviceSlice<T>, sum: &mut DeviceSlice<f64>) -> Result<()> {
        let to: Target = Target::sums(sums_at(sum, 1, &self.0.executor)?);
        // SAFETY: the sum has been checked.
        unsafe { self.0.run(Pass::Dot(x, Some(y), to)) }
    }

    /// Sets `r -= step q`, and the two `sums` to `r' r` and `r' W r`. W is the diagonal of `weights`, or else the
    /// identity.
    pub fn descend(
        &mut self,
        (step, q): (Number<'_>, &DeviceSlice<T>),
        r: &mut DeviceSlice<T>,
        weights: Option<&DeviceSlice<T>>,
        sums: &mut DeviceSlice<f64>,
    ) -> Result<()> {
        let (step, to) = (step.raw(&self.0.executor)?, Target::sums(sums_at(sums, 2, &self.0.executor)?));
        // SAFETY: the number and the sums have been checked.
        unsafe { self.0.run(Pass::Descend { step, q, r, weights, to }) }
    }

    /// Sets `x += step p`, and then `p = W z + turn p`, with W as in [`descend`](Self::descend).
    pub fn advance(
        &mut self,
        (step, x): (Number<'_>, &mut DeviceSlice<T>),
        (turn, p): (Number<'_>, &mut DeviceSlice<T>),
        z: &DeviceSlice<T>,
        weights: Option<&DeviceSlice<T>>,
    ) -> Result<()> {
        let (x, p) = ((step.raw(&self.0.executor)?, x), (turn.raw(&self.0.executor)?, p));
        // SAFETY: the numbers have been checked.
        unsafe { self.0.run(Pass::Advance { x, p, z, weights }) }
    }

    /// Sets `y = factor x`.
    pub fn scale(&mut self, factor: Number<'_>, x: &DeviceSlice<T>, y: &mut DeviceSlice<T>) -> Result<()> {
        let factor = factor.raw(&self.0.executor)?;
        // SAFETY: the number has been checked.
        unsafe { self.0.run(Pass::Scale(factor, x, y)) }
    }

    pub(super) fn passes(&mut self) -> &mut Passes<T> {
        &mut self.0
    }
}

impl<T> fmt::Debug for Vectors<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Vectors").finish_non_exhaustive()
    }
}
