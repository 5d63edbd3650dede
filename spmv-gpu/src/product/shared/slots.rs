//! The columns and values of a padded format. `slots.cuh` has the device's side.

use spmv_core::{Result, Scalar};

use crate::DeviceCsrView;
use crate::device::{DeviceBuffer, DevicePointer, bytes_of, mirror, pointer_or_null};
use crate::product::Setup;

/// `Copying` of `slots.cuh`.
#[repr(C)]
pub(crate) struct Copying<T: Scalar> {
    from_columns: DevicePointer<u32>,
    from_values: DevicePointer<T>,
    new_columns: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    values: DevicePointer<T>,
}

mirror!(Copying<T> { from_columns, from_values, new_columns, columns, values });

pub(crate) struct Slots<T: Scalar> {
    pub(crate) columns: DeviceBuffer<u32>,
    pub(crate) values: DeviceBuffer<T>,
}

impl<T: Scalar> Slots<T> {
    /// Slots that are yet to be filled.
    pub(crate) fn new(setup: Setup<'_, T>, count: usize) -> Result<Self> {
        Ok(Self { columns: setup.executor.allocate(count)?, values: setup.executor.allocate(count)? })
    }

    /// Asks for the values of `matrix`.
    pub(crate) fn values_from(&self, matrix: DeviceCsrView<'_, T>) -> Copying<T> {
        Copying { columns: DevicePointer::null(), ..self.entries_from(matrix, None) }
    }

    /// Asks for the values and columns of `matrix`. `new_columns` says what each column becomes.
    pub(crate) fn entries_from(
        &self,
        matrix: DeviceCsrView<'_, T>,
        new_columns: Option<&DeviceBuffer<u32>>,
    ) -> Copying<T> {
        Copying {
            from_columns: matrix.columns().pointer(),
            from_values: matrix.values().pointer(),
            new_columns: pointer_or_null(new_columns),
            columns: self.columns.pointer(),
            values: self.values.pointer(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.columns) + bytes_of(&self.values)
    }
}
