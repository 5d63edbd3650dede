//! A beam's eight arrays on the device.

use spmv_core::Result;
use spmv_core::particles::Beam;
use spmv_core::particles::internal::Arrays;

use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, mirror};

pub(super) struct DeviceBeam {
    labels: DeviceBuffer<i32>,
    ids: DeviceBuffer<u32>,
    reals: [DeviceBuffer<f64>; 6],
}

/// `Beam` in `beam.cuh` mirrors it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Pointers {
    labels: DevicePointer<i32>,
    ids: DevicePointer<u32>,
    reals: [DevicePointer<f64>; 6],
}

mirror!(Pointers { labels, ids, reals });

impl DeviceBeam {
    pub(super) fn allocate(count: usize, executor: &Executor) -> Result<Self> {
        let real = || executor.allocate(count);
        Ok(Self {
            labels: executor.allocate(count)?,
            ids: executor.allocate(count)?,
            reals: [real()?, real()?, real()?, real()?, real()?, real()?],
        })
    }

    pub(super) fn len(&self) -> usize {
        self.labels.len()
    }

    pub(super) fn pointers(&self) -> Pointers {
        let reals: [DevicePointer<f64>; 6] = self.reals.each_ref().map(|array| array.pointer());
        Pointers { labels: self.labels.pointer(), ids: self.ids.pointer(), reals }
    }

    pub(super) fn upload(&mut self, beam: &Beam, executor: &Executor) -> Result<()> {
        executor.upload_to(beam.labels(), &mut self.labels)?;
        executor.upload_to(beam.ids(), &mut self.ids)?;
        beam.reals().into_iter().zip(&mut self.reals).try_for_each(|(from, to)| executor.upload_to(from, to))
    }

    pub(super) fn download(&self, beam: &mut Beam, executor: &Executor) -> Result<()> {
        let Arrays { labels, ids, reals } = beam.resize(self.len())?;
        executor.download(&self.labels, labels)?;
        executor.download(&self.ids, ids)?;
        self.reals.iter().zip(reals).try_for_each(|(from, to)| executor.download(from, to))
    }

    pub(super) fn copy_to(&self, other: &mut Self, executor: &Executor) -> Result<()> {
        executor.copy(&self.labels, &mut other.labels)?;
        executor.copy(&self.ids, &mut other.ids)?;
        self.reals.iter().zip(&mut other.reals).try_for_each(|(from, to)| executor.copy(from, to))
    }
}
