//! NVIDIA cuSPARSE's CSR algorithms, with descriptors, buffer and preprocessing all done in set-up.

mod descriptors;
mod library;

use std::ffi::{c_int, c_void};

use cust::memory::DeviceBuffer;
use descriptors::{Descriptor, Operand, data_type};
pub(crate) use library::Cusparse;
use spmv_core::{KernelInfo, Result, Unsupported};

use super::{Algorithm, Call, Kernel, Setup};
use crate::DeviceScalar;

/// `CUSPARSE_SPMV_CSR_ALG1` and `2`.
const SPMV_ALGORITHMS: [c_int; 2] = [2, 3];
/// `CUSPARSE_SPMM_CSR_ALG1` to `3`.
const SPMM_ALGORITHMS: [c_int; 3] = [4, 6, 12];

pub(super) fn csr<const NUMBER: usize>(name: &'static str) -> Kernel {
    let summaries = [
        "cuSPARSE's CSR_ALG1, preprocessed",
        "cuSPARSE's CSR_ALG2, preprocessed",
        "cuSPARSE's CSR_ALG3 (SpMM only), preprocessed",
    ];
    let info = KernelInfo::new(name, summaries[NUMBER - 1]).with_departure(
        "may give other bits from call to call, and refuses vectors with a stride and matrices not aligned to 16 bytes",
    );
    Kernel::new(info, |setup| prepare(setup, NUMBER), |setup| prepare(setup, NUMBER))
}

#[derive(Clone, Copy)]
enum Stage {
    SizeBuffer,
    Preprocess,
    Multiply,
}

struct CusparseCsr {
    matrix: Descriptor,
    x: Operand,
    y: Operand,
    is_spmv: bool,
    transposed: bool,
    algorithm: c_int,
    buffer: DeviceBuffer<u8>,
    /// Offsets from 0, if the matrix is a range of rows.
    offsets: Option<DeviceBuffer<u32>>,
}

fn prepare<T: DeviceScalar>(setup: Setup<'_, T>, number: usize) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, executor, .. } = setup;
    let cusparse = executor.cusparse()?;
    let is_spmv = problem.k() == 1;
    let algorithms: &[c_int] = if is_spmv { &SPMV_ALGORITHMS } else { &SPMM_ALGORITHMS };
    let algorithm = *algorithms.get(number - 1).ok_or(Unsupported::Columns(problem.k()))?;
    // cuSPARSE would say so too, but on standard error.
    if number == 3 && problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    if matrix.nnz() == 0 {
        return Err(Unsupported::Empty.into());
    }
    let from_zero = || {
        let offsets: Vec<u32> = executor.to_vec(matrix.offsets())?;
        executor.upload(&offsets.iter().map(|offset| offset - matrix.first_offset()).collect::<Vec<u32>>())
    };
    let offsets = (matrix.first_offset() != 0).then(from_zero).transpose()?;

    // Set-up wants operands' descriptors but not their contents, so they point at a stand-in.
    let stand_in: DeviceBuffer<T> = executor.allocate(1)?;
    let operand = |shape| Operand::new::<T>(&cusparse.functions, stand_in.as_device_ptr().as_raw(), shape);
    let (x_shape, y_shape) = problem.operand_shapes(matrix.rows(), matrix.cols())?;
    let mut plan = CusparseCsr {
        matrix: Descriptor::csr(&cusparse.functions, matrix, offsets.as_deref().unwrap_or(matrix.offsets()))?,
        x: operand(x_shape)?,
        y: operand(y_shape)?,
        is_spmv,
        transposed: problem.is_transposed(),
        algorithm,
        buffer: executor.allocate(0)?,
        offsets,
    };
    let mut bytes: usize = 0;
    // SAFETY: neither stage reads X or Y; the first gets a place for the size, the second a buffer of it.
    unsafe {
        plan.run(cusparse, Stage::SizeBuffer, T::ONE, T::ZERO, (&raw mut bytes).cast())?;
        plan.buffer = executor.allocate(bytes.max(1))?;
        plan.run(cusparse, Stage::Preprocess, T::ONE, T::ZERO, plan.buffer_address())?;
    }
    executor.synchronize()?;
    Ok(Box::new(plan))
}

impl CusparseCsr {
    fn buffer_address(&self) -> *mut c_void {
        self.buffer.as_device_ptr().as_raw() as *mut c_void
    }

    /// The three stages differ only in their last argument.
    ///
    /// # Safety
    /// `last` suits the stage, and so do the operands' descriptors. `T` is the type that they describe.
    unsafe fn run<T: DeviceScalar>(
        &self,
        cusparse: &Cusparse,
        stage: Stage,
        alpha: T,
        beta: T,
        last: *mut c_void,
    ) -> Result<()> {
        let (functions, handle) = (&cusparse.functions, cusparse.handle);
        let (spmv, spmm, action) = match stage {
            Stage::SizeBuffer => (functions.spmv_size, functions.spmm_size, "size its buffer"),
            Stage::Preprocess => (functions.spmv_preprocess, functions.spmm_preprocess, "preprocess"),
            Stage::Multiply => (functions.spmv, functions.spmm, "multiply"),
        };
        let (alpha, beta) = ((&raw const alpha).cast(), (&raw const beta).cast());
        let (operation, a, x, y) =
            (c_int::from(self.transposed), self.matrix.raw, self.x.descriptor.raw, self.y.descriptor.raw);
        // SAFETY: the handle and descriptors are live, and cuSPARSE reads the factors before it returns.
        unsafe {
            if self.is_spmv {
                spmv(handle, operation, alpha, a, x, beta, y, data_type::<T>(), self.algorithm, last)
            } else {
                spmm(handle, operation, 0, alpha, a, x, beta, y, data_type::<T>(), self.algorithm, last)
            }
        }
        .check(action)
    }
}

impl<T: DeviceScalar> Algorithm<T> for CusparseCsr {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let cusparse = call.executor.cusparse()?;
        self.x.point_at::<T>(&cusparse.functions, call.x.as_device_ptr().as_raw(), call.x.shape())?;
        self.y.point_at::<T>(&cusparse.functions, call.y.as_device_ptr().as_raw(), call.y.shape())?;
        // SAFETY: the descriptors now give the operands that the plan checked, and the buffer is the sized one.
        unsafe { self.run(cusparse, Stage::Multiply, call.alpha, call.beta, self.buffer_address()) }
    }

    fn bytes(&self) -> usize {
        self.buffer.len() + self.offsets.as_ref().map_or(0, |offsets| offsets.len() * size_of::<u32>())
    }
}
