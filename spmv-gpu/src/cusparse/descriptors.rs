//! Owners of cuSPARSE's descriptors. A descriptor records addresses, and reads nothing.

use std::ffi::c_int;
use std::ptr::null_mut;

use spmv_core::{DenseShape, Layout, Operation, Precision, Result, Scalar, Unsupported};

use super::{Cusparse, Functions, Opaque, Status};
use crate::given::{Call, Setup};
use crate::{DeviceBuffer, DeviceCsrView, DeviceSlice, Executor};

pub(crate) const INDEX_32_BIT: c_int = 2;
pub(crate) const BASE_ZERO: c_int = 0;
pub(crate) const COLUMN_MAJOR: c_int = 1;
pub(crate) const ROW_MAJOR: c_int = 2;

/// CUDA's number for the element type.
pub(crate) fn data_type<T: Scalar>() -> c_int {
    c_int::from(T::PRECISION == Precision::F64)
}

pub(crate) struct Descriptor {
    pub(crate) raw: Opaque,
    destroy: unsafe extern "C" fn(Opaque) -> Status,
}

// SAFETY: a descriptor is host memory that is tied to no thread.
unsafe impl Send for Descriptor {}

impl Descriptor {
    /// Owns what `create` leaves at the pointer, which is of the kind that `destroy` takes.
    pub(crate) fn new(
        action: &str,
        destroy: unsafe extern "C" fn(Opaque) -> Status,
        create: impl FnOnce(*mut Opaque) -> Status,
    ) -> Result<Self> {
        let mut raw: Opaque = null_mut();
        create(&raw mut raw).check(action)?;
        Ok(Self { raw, destroy })
    }

    /// Points a sparse matrix's descriptor at a call's values.
    pub(crate) fn point_at_values<T: Scalar>(
        &mut self,
        functions: &Functions,
        values: &DeviceSlice<T>,
    ) -> Result<()> {
        // SAFETY: the descriptor is live, and the call only records the address.
        unsafe { (functions.point_sparse)(self.raw, values.pointer().as_raw()) }.check("take the values")
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: `raw` is live and of the kind that `destroy` takes, and the library is never unloaded.
        let _ = unsafe { (self.destroy)(self.raw) };
    }
}

/// `None` if the matrix's own offsets count from 0.
pub(crate) fn offsets_from_zero<T: Scalar>(
    matrix: DeviceCsrView<'_, T>,
    executor: &Executor,
) -> Result<Option<DeviceBuffer<u32>>> {
    let moved = || {
        let offsets: Vec<u32> =
            matrix.host_offsets()?.iter().map(|offset| offset - matrix.first_offset()).collect();
        executor.store(&offsets)
    };
    (matrix.first_offset() != 0).then(moved).transpose()
}

/// Describes a matrix, with what [`offsets_from_zero`] gave for it.
pub(crate) fn describe_csr<T: Scalar>(
    functions: &Functions,
    matrix: DeviceCsrView<'_, T>,
    offsets: Option<&DeviceSlice<u32>>,
) -> Result<Descriptor> {
    let [rows, cols, nnz]: [i64; 3] = [matrix.rows(), matrix.cols(), matrix.nnz()].map(|size| size as i64);
    let (offsets, columns) = (offsets.unwrap_or(matrix.offsets()).address(), matrix.columns().address());
    let (values, index, data): (u64, c_int, c_int) =
        (matrix.values().address(), INDEX_32_BIT, data_type::<T>());
    // SAFETY: the pointer is valid for the answer, and the rest are plain numbers.
    Descriptor::new("describe the matrix", functions.destroy_sparse, |raw: *mut Opaque| unsafe {
        (functions.create_csr)(raw, rows, cols, nnz, offsets, columns, values, index, index, BASE_ZERO, data)
    })
}

/// A vector has no stride. SpMM picks 16-byte loads by k alone, and would fault on lines that are less
/// aligned than they are without gaps.
fn is_supported<T>(address: u64, shape: DenseShape) -> bool {
    let gap = shape.stride() - DenseShape::new(shape.rows(), shape.cols(), shape.layout()).stride();
    match shape.cols() {
        1 => shape.row_step() == 1,
        _ => address.is_multiple_of(16) && (gap * size_of::<T>()).is_multiple_of(16),
    }
}

/// X or Y: a vector if it has one column, and a matrix otherwise.
struct Operand {
    descriptor: Descriptor,
    shape: DenseShape,
}

impl Operand {
    fn new<T: Scalar>(functions: &Functions, address: u64, shape: DenseShape) -> Result<Self> {
        let (mut raw, rows, k) = (null_mut(), shape.rows() as i64, shape.cols() as i64);
        let order = if shape.layout() == Layout::RowMajor { ROW_MAJOR } else { COLUMN_MAJOR };
        // SAFETY: the pointer is valid for the answer, and the rest are plain numbers.
        let (status, destroy) = unsafe {
            match k {
                1 => (
                    (functions.create_vector)(&mut raw, rows, address, data_type::<T>()),
                    functions.destroy_vector,
                ),
                _ => (
                    (functions.create_matrix)(
                        &mut raw,
                        rows,
                        k,
                        shape.stride() as i64,
                        address,
                        data_type::<T>(),
                        order,
                    ),
                    functions.destroy_matrix,
                ),
            }
        };
        status.check("describe an operand")?;
        Ok(Self { descriptor: Descriptor { raw, destroy }, shape })
    }

    /// Points the descriptor at a call's operand. Only a change of stride needs a new one.
    fn point_at<T: Scalar>(&mut self, functions: &Functions, address: u64, shape: DenseShape) -> Result<()> {
        if !is_supported::<T>(address, shape) {
            return Err(Unsupported::Layout.into());
        }
        if shape != self.shape {
            *self = Self::new::<T>(functions, address, shape)?;
        }
        let point = if shape.cols() == 1 { functions.point_vector } else { functions.point_matrix };
        // SAFETY: the descriptor is live and of the kind that `point` takes.
        unsafe { point(self.descriptor.raw, address) }.check("take an operand")
    }
}

/// X and Y of a plan, whole or one column at a time.
pub(crate) struct Operands {
    x: Operand,
    y: Operand,
    by_column: bool,
}

impl Operands {
    /// Set-up wants their descriptors but not their contents, so they point at a stand-in.
    pub(crate) fn new<T: Scalar, P: Operation>(setup: Setup<'_, T, P>, by_column: bool) -> Result<Self> {
        let cusparse: &Cusparse = setup.executor.cusparse()?;
        let (x, y) = setup.problem.operand_shapes(setup.matrix.rows(), setup.matrix.cols())?;
        let operand =
            |shape| Operand::new::<T>(&cusparse.functions, cusparse.stand_in(), part(shape, by_column));
        Ok(Self { x: operand(x)?, y: operand(y)?, by_column })
    }

    pub(crate) fn are_vectors(&self) -> bool {
        self.x.shape.cols() == 1
    }

    pub(crate) fn raw(&self) -> (Opaque, Opaque) {
        (self.x.descriptor.raw, self.y.descriptor.raw)
    }

    /// Points at each part of the call's operands in turn, and has `multiply` work on it.
    pub(crate) fn for_each<T: Scalar>(
        &mut self,
        functions: &Functions,
        call: &Call<'_, T>,
        mut multiply: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        let (x, y) = ((call.x.pointer(), call.x.shape()), (call.y.pointer(), call.y.shape()));
        for column in 0..if self.by_column { call.x.shape().cols() } else { 1 } {
            for (operand, (start, shape)) in [(&mut self.x, x), (&mut self.y, y)] {
                let address: u64 = start.wrapping_add(shape.offset(0, column)).as_raw();
                operand.point_at::<T>(functions, address, part(shape, self.by_column))?;
            }
            multiply(self)?;
        }
        Ok(())
    }
}

/// What one call of cuSPARSE takes of an operand, which is column-major if that is a column.
fn part(shape: DenseShape, by_column: bool) -> DenseShape {
    if by_column { DenseShape::vector(shape.rows()) } else { shape }
}
