//! A transposed copy that cuSPARSE makes itself, on the device.

use std::ffi::{c_int, c_void};

use spmv_core::product::Problem;
use spmv_core::{Refresh, Result, Scalar};

use super::storage::address;
use crate::DeviceCsrView;
use crate::Executor;
use crate::cusparse::Cusparse;
use crate::cusparse::descriptors::{BASE_ZERO, data_type, offsets_from_zero};
use crate::device::{DeviceBuffer, bytes_of};
use crate::product::{Algorithm, Call, Setup};

const WITH_VALUES: c_int = 1;
const ALGORITHM: c_int = 1;

struct Csc<T: Scalar> {
    offsets: DeviceBuffer<u32>,
    rows: DeviceBuffer<u32>,
    values: DeviceBuffer<T>,
    /// Kept once the values have changed, since they are then likely to change again.
    workspace: Option<DeviceBuffer<u8>>,
}

impl<T: Scalar> Csc<T> {
    fn new(setup: Setup<'_, T>) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        let mut copy = Self {
            offsets: executor.allocate(matrix.cols() + 1)?,
            rows: executor.allocate(matrix.nnz())?,
            values: executor.allocate(matrix.nnz())?,
            workspace: None,
        };
        copy.refresh(setup)?;
        copy.workspace = None;
        Ok(copy)
    }

    /// The transpose of a matrix with so many `rows`.
    fn matrix<'a>(&'a self, executor: &'a Executor, rows: usize) -> DeviceCsrView<'a, T> {
        // SAFETY: the CSC of a valid matrix is the CSR of its transpose, with offsets from 0.
        unsafe { DeviceCsrView::new(executor, rows, &self.offsets, &self.rows, &self.values) }
    }

    /// cuSPARSE has no call that moves only the values, so this writes the same pattern again.
    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<()> {
        let Setup { matrix, executor, .. } = setup;
        let (cusparse, moved): (&Cusparse, Option<DeviceBuffer<u32>>) =
            (executor.cusparse()?, offsets_from_zero(setup.matrix, setup.executor)?);
        let run = |function: unsafe extern "C" fn(_, _, _, _, _, _, _, _, _, _, _, _, _, _, _) -> _,
                   last: *mut c_void| {
            // SAFETY: the arrays have the matrix's sizes, and both calls below give the `last` that their function takes.
            unsafe {
                function(
                    cusparse.handle,
                    matrix.rows() as c_int,
                    matrix.cols() as c_int,
                    matrix.nnz() as c_int,
                    address(matrix.values()),
                    address(moved.as_deref().unwrap_or(matrix.offsets())),
                    address(matrix.columns()),
                    address(&self.values),
                    address(&self.offsets),
                    address(&self.rows),
                    data_type::<T>(),
                    WITH_VALUES,
                    BASE_ZERO,
                    ALGORITHM,
                    last,
                )
            }
        };
        let workspace: &DeviceBuffer<u8> = match &mut self.workspace {
            Some(workspace) => workspace,
            none => {
                let mut bytes: usize = 0;
                run(cusparse.functions.transpose_size, (&raw mut bytes).cast())
                    .check("size a transposition")?;
                none.insert(executor.allocate(bytes)?)
            }
        };
        run(cusparse.functions.transpose, cusparse.workspace(workspace)).check("transpose")?;
        // The offsets and the workspace are in use until then.
        executor.synchronize()
    }

    fn bytes(&self) -> usize {
        bytes_of(&self.offsets)
            + bytes_of(&self.rows)
            + bytes_of(&self.values)
            + self.workspace.as_ref().map_or(0, bytes_of)
    }
}

/// The plain product on the copy.
struct OnCsc<T: Scalar> {
    // First, so that it is dropped before the arrays that its descriptors point into.
    plain: Box<dyn Algorithm<T>>,
    copy: Csc<T>,
}

pub(super) fn on_csc<T: Scalar>(
    setup: Setup<'_, T>,
    plain: impl FnOnce(Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>>,
) -> Result<Box<dyn Algorithm<T>>> {
    let (copy, problem): (Csc<T>, Problem) = (Csc::new(setup)?, setup.problem.with_transpose(false));
    let matrix: DeviceCsrView<'_, T> = copy.matrix(setup.executor, setup.matrix.rows());
    Ok(Box::new(OnCsc { plain: plain(Setup { matrix, problem: &problem, ..setup })?, copy }))
}

impl<T: Scalar> Algorithm<T> for OnCsc<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        self.plain.apply(Call { matrix: self.copy.matrix(call.executor, call.matrix.rows()), ..call })
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.copy.refresh(setup)?;
        let matrix: DeviceCsrView<'_, T> = self.copy.matrix(setup.executor, setup.matrix.rows());
        let problem: Problem = setup.problem.with_transpose(false);
        let answer: Refresh = self.plain.refresh(Setup { matrix, problem: &problem, ..setup })?;
        Ok(if answer == Refresh::ReadsMatrix { Refresh::Copied } else { answer })
    }

    fn bytes(&self) -> usize {
        self.plain.bytes() + self.copy.bytes()
    }

    fn padding(&self) -> usize {
        self.plain.padding()
    }
}
