//! A matrix in one of the ELL family's layouts, on the device.

use spmv_core::product::Refresh;
use spmv_core::{Result, Scalar, VectorOrder};

use super::{Copying, Permutation, Slots};
use crate::DeviceCsrView;
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, bytes_of, image, mirror, pointer_or_null};
use crate::format::{Sliced, positions};
use crate::product::Setup;

const IMAGE: Image = image!("sliced");
const THREADS: usize = 128;

/// `Slices` of `sliced.cuh`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Slices {
    slices: DevicePointer<[u32; 4]>,
    pub(crate) order: DevicePointer<u32>,
    pub(crate) count: u32,
    pub(crate) height: u32,
}

mirror!(Slices { slices, order, count, height });

/// `Filling` of `sliced.cu`.
#[repr(C)]
struct Filling<T: Scalar> {
    copying: Copying<T>,
    slices: Slices,
    offsets: DevicePointer<u32>,
    rows: u32,
}

mirror!(Filling<T> { copying, slices, offsets, rows } for "sliced": "fill_");

pub(crate) struct DeviceSliced<T: Scalar> {
    pub(crate) slots: Slots<T>,
    pub(crate) order: Option<Permutation<T>>,
    slices: DeviceBuffer<[u32; 4]>,
    height: usize,
    fill: Function,
}

impl<T: Scalar> DeviceSliced<T> {
    /// Fills `layout`, which is that of the set-up's matrix. If the kernel takes x permuted, the columns are
    /// renumbered to match.
    pub(crate) fn new(setup: Setup<'_, T>, layout: &Sliced) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        let slices: Vec<[u32; 4]> = layout
            .slices
            .iter()
            .map(|slice| [slice.start, slice.depth, slice.first, slice.lane_bits])
            .collect();
        let sliced = Self {
            slots: Slots::new(setup, layout.slots())?,
            order: layout.order.as_deref().map(|order| Permutation::new(executor, order)).transpose()?,
            slices: executor.store(&slices)?,
            height: layout.height,
            fill: executor.function_for::<T>(&IMAGE, "fill")?,
        };
        let is_renumbered: bool = setup.info.order() != VectorOrder::Plain;
        let positions: Option<DeviceBuffer<u32>> =
            is_renumbered.then(|| executor.store(&positions(layout, matrix.cols())?)).transpose()?;
        sliced.copy(matrix, sliced.slots.entries_from(matrix, positions.as_ref()))?;
        Ok(sliced)
    }

    pub(crate) fn slices(&self) -> Slices {
        Slices {
            slices: self.slices.pointer(),
            order: pointer_or_null(self.order.as_ref().map(Permutation::order)),
            count: self.slices.len() as u32,
            height: self.height as u32,
        }
    }

    pub(crate) fn refresh(&mut self, matrix: DeviceCsrView<'_, T>) -> Result<Refresh> {
        self.copy(matrix, self.slots.values_from(matrix)).map(|()| Refresh::Copied)
    }

    fn copy(&self, matrix: DeviceCsrView<'_, T>, copying: Copying<T>) -> Result<()> {
        let job = Filling {
            copying,
            slices: self.slices(),
            offsets: matrix.offsets().pointer(),
            rows: matrix.rows() as u32,
        };
        // SAFETY: the layout is that of this matrix's pattern, and there is a slot for each of its steps.
        unsafe { self.fill.launch_for(self.slices.len() * self.height, THREADS, &job) }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.slots.bytes()
            + bytes_of(&self.slices)
            + self.order.as_ref().map_or(0, |order| bytes_of(order.order()))
    }
}
