//! What a solver keeps of its preconditioner.

use std::time::Duration;

use spmv_core::{Result, Scalar};

use super::factor::jacobi;
use super::{Preconditioner, Setup};
use crate::device::bytes_of;
use crate::triangular::{self, Problem, Side, Triangle};
use crate::{DeviceBuffer, DeviceCsr, DeviceSlice};

pub(super) enum Preconditioning<T: Scalar> {
    /// Jacobi's. Without them it is the identity.
    Weights(Option<DeviceBuffer<T>>),
    Solves(Box<Solves<T>>),
}

pub(super) struct Solves<T: Scalar> {
    forward: triangular::Plan<'static, T>,
    backward: triangular::Plan<'static, T>,
    between: DeviceBuffer<T>,
    factor_bytes: usize,
}

impl<T: Scalar> Preconditioning<T> {
    /// If it has a factor, `factor` computes that, and the kernels with these ids solve with it and its transpose.
    pub(super) fn new(
        Setup { matrix, problem: settings, executor, .. }: Setup<'_, '_, T>,
        factor: impl FnOnce(&Side<'_, T>, Preconditioner) -> Result<DeviceCsr<'static, T>>,
        [forward, backward]: [&str; 2],
    ) -> Result<Self> {
        let lower = || Side::of_definite(matrix, executor);
        let factor: DeviceCsr<'static, T> = match settings.preconditioner() {
            Preconditioner::None => return Ok(Self::Weights(None)),
            Preconditioner::Jacobi => return jacobi(&lower()?).map(Self::Weights),
            kind => factor(&lower()?, kind)?,
        };
        let problem: Problem = Problem::new(Triangle::Lower);
        Ok(Self::Solves(Box::new(Solves {
            forward: triangular::kernel(forward)?.prepare(&factor, &problem, executor)?,
            backward: triangular::kernel(backward)?.prepare(
                &factor,
                &problem.with_transpose(true),
                executor,
            )?,
            between: executor.allocate(matrix.rows())?,
            factor_bytes: 4 * factor.offsets().len() + (4 + size_of::<T>()) * factor.nnz(),
        })))
    }

    /// What of its set-up is no part of a rival's work.
    pub(super) fn uncharged(&self) -> Duration {
        match self {
            Self::Weights(_) => Duration::ZERO,
            Self::Solves(own) => own.forward.uncharged() + own.backward.uncharged(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Weights(weights) => weights.as_ref().map_or(0, bytes_of),
            Self::Solves(own) => {
                own.forward.bytes() + own.backward.bytes() + bytes_of(&own.between) + own.factor_bytes
            }
        }
    }
}

impl<T: Scalar> Solves<T> {
    /// Sets `z = inv(L L') r`. It returns `inv(L) r`, whose square is `r' z` from one vector and not from two.
    pub(super) fn apply(&mut self, r: &DeviceSlice<T>, z: &mut DeviceSlice<T>) -> Result<&DeviceSlice<T>> {
        self.forward.mul(r, &mut self.between)?;
        self.backward.mul(&self.between, z).map(|()| &*self.between)
    }
}
