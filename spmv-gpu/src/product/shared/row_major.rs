//! Brings a column-major X to the row-major form that SpMM kernels read.

use spmv_core::{DenseShape, Layout, Result, Scalar};

use crate::DeviceView;
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::product::Setup;

const IMAGE: Image = image!("row_major");
const THREADS: usize = 128;

/// `Transposition` of `row_major.cu`.
#[repr(C)]
struct Transposition<T: Scalar> {
    from: DevicePointer<T>,
    to: DevicePointer<T>,
    rows: u32,
    k: u32,
    from_column_step: u32,
}

mirror!(Transposition<T> { from, to, rows, k, from_column_step } for "row_major": "transpose_");

/// Room for a row-major copy of X, if X is column-major.
pub(crate) struct RowMajorX<T: Scalar>(Option<(DeviceBuffer<T>, Function)>);

impl<T: Scalar> RowMajorX<T> {
    pub(crate) fn new(setup: Setup<'_, T>) -> Result<Self> {
        let (x, _) = setup.problem.operand_shapes(setup.matrix.rows(), setup.matrix.cols())?;
        if x.layout() == Layout::RowMajor {
            return Ok(Self(None));
        }
        let function = setup.executor.function_for::<T>(&IMAGE, "transpose")?;
        Ok(Self(Some((setup.executor.allocate(x.span())?, function))))
    }

    /// `x` with each row contiguous. Any copy is put on the stream.
    pub(crate) fn of<'a>(&'a mut self, x: DeviceView<'a, T>) -> Result<DeviceView<'a, T>> {
        let Some((buffer, function)) = &self.0 else { return Ok(x) };
        let shape = x.shape();
        let copy = DeviceView::new(buffer, DenseShape::new(shape.rows(), shape.cols(), Layout::RowMajor))?;
        let job = Transposition {
            from: x.pointer(),
            to: copy.pointer(),
            rows: shape.rows() as u32,
            k: shape.cols() as u32,
            from_column_step: shape.column_step() as u32,
        };
        // SAFETY: both views hold rows x k elements, and the plan checked that `x` is column-major.
        unsafe { function.launch((shape.rows().div_ceil(WARP), 1), THREADS, &job) }?;
        Ok(copy)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |(buffer, _)| bytes_of(buffer))
    }
}
