//! One product by `cusparseSpMVOp`, without an epilogue.

use std::ffi::c_int;
use std::ptr::null;

use spmv_core::product::Refresh;
use spmv_core::{DenseShape, Result, Scalar, Unsupported};

use super::storage::{Storage, address};
use crate::cusparse::descriptors::{Descriptor, Operands, data_type};
use crate::device::{DeviceBuffer, DeviceSlice, bytes_of};
use crate::product::{Algorithm, Call, Setup};
use crate::{DeviceCsrView, Executor};

const NOT_TRANSPOSED: c_int = 0;
/// The algorithm that reads the values in each call. The other may keep a copy in its buffer.
const READS_VALUES: c_int = 1;

/// Each field is dropped before those that it points into.
struct Analysed {
    plan: Descriptor,
    _analysis: Descriptor,
    _matrix: Descriptor,
    buffer: DeviceBuffer<u8>,
    /// The address of the values, which the analysis has taken.
    values: u64,
}

impl Analysed {
    fn new<T: Scalar>(
        executor: &Executor,
        matrix: DeviceCsrView<'_, T>,
        storage: &Storage<T>,
        operands: &Operands,
        algorithm: c_int,
    ) -> Result<Self> {
        let cusparse = executor.cusparse()?;
        let (functions, handle, data) = (cusparse.op_functions()?, cusparse.handle, data_type::<T>());
        let (a, (x, y)) = (storage.describe(&cusparse.functions, matrix)?, operands.raw());
        let mut bytes: usize = 0;
        // SAFETY: the descriptors are live, and the pointer is valid for the answer.
        unsafe { (functions.size)(handle, NOT_TRANSPOSED, a.raw, x, y, y, data, algorithm, &mut bytes) }
            .check("size its buffer")?;
        let buffer: DeviceBuffer<u8> = executor.allocate(bytes)?;
        // SAFETY: the buffer has that size, and the call reads neither X nor Y.
        let analysis = Descriptor::new("analyse the matrix", functions.destroy_analysis, |raw| unsafe {
            let buffer = cusparse.workspace(&buffer);
            (functions.create_analysis)(handle, raw, NOT_TRANSPOSED, a.raw, x, y, y, data, algorithm, buffer)
        })?;
        // SAFETY: the analysis is live, and no code stands for no epilogue.
        let plan = Descriptor::new("make a plan", functions.destroy_plan, |raw| unsafe {
            (functions.create_plan)(handle, analysis.raw, raw, null(), 0)
        })?;
        executor.synchronize()?;
        Ok(Self { plan, _analysis: analysis, _matrix: a, buffer, values: address(matrix.values()) })
    }
}

pub(super) struct OpProduct<T: Scalar> {
    analysed: Analysed,
    operands: Operands,
    algorithm: c_int,
    storage: Storage<T>,
    /// New values, at an address that stays.
    values: Option<DeviceBuffer<T>>,
}

impl<T: Scalar> OpProduct<T> {
    pub(super) fn new(
        setup: Setup<'_, T>,
        storage: Storage<T>,
        operands: Operands,
        algorithm: c_int,
    ) -> Result<Self> {
        let analysed = Analysed::new(setup.executor, setup.matrix, &storage, &operands, algorithm)?;
        Ok(Self { analysed, operands, algorithm, storage, values: None })
    }
}

/// cuSPARSE would refuse such a column too, but only after the earlier ones had been written.
fn check_alignment<T>(start: u64, shape: DenseShape) -> Result<(), Unsupported> {
    let step: usize = if shape.cols() == 1 { 0 } else { shape.column_step() * size_of::<T>() };
    (start.is_multiple_of(16) && step.is_multiple_of(16))
        .then_some(())
        .ok_or_else(|| Unsupported::Other("SpMVOp needs each column of X and Y aligned to 16 bytes".into()))
}

impl<T: Scalar> Algorithm<T> for OpProduct<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        check_alignment::<T>(call.x.pointer().as_raw(), call.x.shape())?;
        check_alignment::<T>(call.y.pointer().as_raw(), call.y.shape())?;
        let cusparse = call.executor.cusparse()?;
        let (multiply, plan) = (cusparse.op_functions()?.multiply, self.analysed.plan.raw);
        let (alpha, beta) = ((&raw const call.alpha).cast(), (&raw const call.beta).cast());
        self.operands.for_each(&cusparse.functions, &call, |operands| {
            let (x, y) = operands.raw();
            // SAFETY: the descriptors now give the operands that the plan checked, the result may replace Y, and
            // cuSPARSE reads the factors before it returns.
            unsafe { multiply(cusparse.handle, plan, alpha, beta, x, y, y) }.check("multiply")
        })
    }

    fn refresh(&mut self, Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Refresh> {
        // A transposed copy gets its new values in place.
        let has_moved: bool = self.analysed.values != address(matrix.values());
        let values: &DeviceSlice<T> = if has_moved {
            let own: &mut DeviceBuffer<T> = match &mut self.values {
                Some(own) => own,
                none => none.insert(executor.allocate(matrix.nnz())?),
            };
            executor.copy(matrix.values(), own)?;
            own
        } else {
            matrix.values()
        };
        if self.algorithm != READS_VALUES || self.analysed.values != address(values) {
            self.analysed = Analysed::new(
                executor,
                matrix.with_values(values)?,
                &self.storage,
                &self.operands,
                self.algorithm,
            )?;
        }
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.analysed.buffer.len() + self.storage.bytes() + self.values.as_ref().map_or(0, bytes_of)
    }
}
