//! What the battery needs of a backend, beyond what plans need.

use std::ops::Range;

use spmv_core::backend::Element;
use spmv_core::product::Problem;
use spmv_core::{Backend, CsrView, DenseShape, DenseView, DenseViewMut, Kernel, Result, Scalar};

pub(crate) type Plan<'a, B, T> = spmv_core::Plan<'a, B, T, Problem>;

pub(crate) trait Device: Backend {
    /// A kernel of the product that takes any matrix.
    fn plain_kernel() -> Kernel<Self, Problem>;

    fn hold<'a, T: Scalar>(&self, matrix: CsrView<'a, T>) -> Result<Self::CsrHandle<'a, T>>;

    fn handle<T: Scalar>(matrix: Self::Csr<'_, T>) -> Self::CsrHandle<'_, T>;

    fn part<E: Element>(all: &Self::Slice<E>, range: Range<usize>) -> &Self::Slice<E>;

    fn write<E: Element>(&self, from: &[E], all: &mut Self::Slice<E>, start: usize);

    /// Multiplies operands that are in the caller's order, and waits.
    fn multiply<T: Scalar>(
        &self,
        plan: &Plan<'_, Self, T>,
        alpha_x: (T, Self::View<'_, T>),
        beta_y: (T, &mut Self::Slice<T>, DenseShape),
    ) -> Result<()>;

    /// The same for operands on the host.
    fn multiply_from_host<T: Scalar>(
        &self,
        plan: &Plan<'_, Self, T>,
        (alpha, x): (T, DenseView<'_, T>),
        (beta, mut y): (T, DenseViewMut<'_, T>),
    ) -> Result<()> {
        let (own_x, mut own_y) = (self.upload(x.as_slice())?, self.upload(y.as_mut_slice())?);
        self.multiply(plan, (alpha, Self::view(&*own_x, x.shape())?), (beta, &mut *own_y, y.shape()))?;
        self.download(&*own_y, y.as_mut_slice())
    }

    fn read<E: Element>(&self, from: &Self::Slice<E>) -> Vec<E> {
        let mut elements = vec![E::zeroed(); Self::len(from)];
        self.download(from, &mut elements).map(|()| elements).unwrap()
    }
}

impl Device for spmv_cpu::Executor {
    fn plain_kernel() -> Kernel<Self, Problem> {
        spmv_cpu::product::kernel("cpu-auto").unwrap()
    }

    fn hold<'a, T: Scalar>(&self, matrix: CsrView<'a, T>) -> Result<Self::CsrHandle<'a, T>> {
        Ok(matrix.into())
    }

    fn handle<T: Scalar>(matrix: Self::Csr<'_, T>) -> Self::CsrHandle<'_, T> {
        matrix.into()
    }

    fn part<E: Element>(all: &[E], range: Range<usize>) -> &[E] {
        &all[range]
    }

    fn write<E: Element>(&self, from: &[E], all: &mut [E], start: usize) {
        all[start..][..from.len()].copy_from_slice(from);
    }

    fn multiply<T: Scalar>(
        &self,
        plan: &Plan<'_, Self, T>,
        (alpha, x): (T, Self::View<'_, T>),
        (beta, y, shape): (T, &mut [T], DenseShape),
    ) -> Result<()> {
        plan.apply(alpha, x, beta, DenseViewMut::new(y, shape)?)
    }

    /// Without a copy, which would put right the alignment that a test has upset.
    fn multiply_from_host<T: Scalar>(
        &self,
        plan: &Plan<'_, Self, T>,
        (alpha, x): (T, DenseView<'_, T>),
        (beta, y): (T, DenseViewMut<'_, T>),
    ) -> Result<()> {
        plan.apply(alpha, x, beta, y)
    }
}

#[cfg(feature = "cuda")]
mod gpu {
    use spmv_core::VectorOrder;
    use spmv_gpu::{DeviceCsr, DeviceSlice, DeviceView, DeviceViewMut, Executor};

    use super::*;

    impl Device for Executor {
        fn plain_kernel() -> Kernel<Self, Problem> {
            spmv_gpu::product::kernel("gpu-merge-path").unwrap()
        }

        fn hold<'a, T: Scalar>(&self, matrix: CsrView<'a, T>) -> Result<Self::CsrHandle<'a, T>> {
            DeviceCsr::upload(self, matrix)
        }

        fn handle<T: Scalar>(matrix: Self::Csr<'_, T>) -> Self::CsrHandle<'_, T> {
            matrix.into()
        }

        fn part<E: Element>(all: &DeviceSlice<E>, range: Range<usize>) -> &DeviceSlice<E> {
            &all[range]
        }

        fn write<E: Element>(&self, from: &[E], all: &mut DeviceSlice<E>, start: usize) {
            self.upload_to(from, &mut all[start..][..from.len()]).unwrap();
        }

        fn multiply<T: Scalar>(
            &self,
            plan: &Plan<'_, Self, T>,
            (alpha, x): (T, DeviceView<'_, T>),
            (beta, y, shape): (T, &mut DeviceSlice<T>, DenseShape),
        ) -> Result<()> {
            let order = plan.info().order();
            assert_eq!(plan.permutation().is_some(), order != VectorOrder::Plain);
            let sorted = |vector: DeviceView<'_, T>| {
                let mut sorted = self.zeros(vector.shape().rows())?;
                plan.permutation().unwrap().permute(vector, &mut sorted).map(|()| sorted)
            };
            let sorted_x = (order != VectorOrder::Plain).then(|| sorted(x)).transpose()?;
            let x = sorted_x.as_ref().map_or(x, DeviceView::from);
            if order == VectorOrder::Permuted {
                let mut sorted_y = sorted(DeviceView::new(y, shape)?)?;
                plan.apply(alpha, x, beta, &mut sorted_y)?;
                plan.permutation().unwrap().restore(&sorted_y, DeviceViewMut::new(y, shape)?)?;
            } else {
                plan.apply(alpha, x, beta, DeviceViewMut::new(y, shape)?)?;
            }
            self.synchronize()
        }
    }
}
