//! One product by `cusparseSpMV` or `cusparseSpMM`, from sizing its buffer to its calls.

use std::ffi::{c_int, c_void};

use spmv_core::product::Refresh;
use spmv_core::{Result, Scalar};

use super::storage::Storage;
use crate::cusparse::Cusparse;
use crate::cusparse::descriptors::{Descriptor, Operands, data_type};
use crate::device::DeviceBuffer;
use crate::product::{Algorithm, Call, Setup};

#[derive(Clone, Copy)]
enum Stage {
    SizeBuffer,
    Preprocess,
    Multiply,
}

/// What is the same in every stage.
struct Operation {
    matrix: Descriptor,
    transposed: bool,
    algorithm: c_int,
}

impl Operation {
    /// The three stages differ only in their last argument.
    ///
    /// # Safety
    /// `last` suits the stage, and so do the operands' descriptors.
    unsafe fn run<T: Scalar>(
        &self,
        cusparse: &Cusparse,
        stage: Stage,
        operands: &Operands,
        (alpha, beta): (T, T),
        last: *mut c_void,
    ) -> Result<()> {
        let (functions, handle) = (&cusparse.functions, cusparse.handle);
        let (spmv, spmm, action) = match stage {
            Stage::SizeBuffer => (functions.spmv_size, functions.spmm_size, "size its buffer"),
            Stage::Preprocess => (functions.spmv_preprocess, functions.spmm_preprocess, "preprocess"),
            Stage::Multiply => (functions.spmv, functions.spmm, "multiply"),
        };
        let (alpha, beta) = ((&raw const alpha).cast(), (&raw const beta).cast());
        let (operation, a, (x, y)) = (c_int::from(self.transposed), self.matrix.raw, operands.raw());
        // SAFETY: the handle and descriptors are live, and cuSPARSE reads the factors before it returns.
        unsafe {
            if operands.are_vectors() {
                spmv(handle, operation, alpha, a, x, beta, y, data_type::<T>(), self.algorithm, last)
            } else {
                spmm(handle, operation, 0, alpha, a, x, beta, y, data_type::<T>(), self.algorithm, last)
            }
        }
        .check(action)
    }
}

pub(super) struct Product<T: Scalar> {
    operation: Operation,
    operands: Operands,
    buffer: DeviceBuffer<u8>,
    storage: Storage<T>,
    padding: usize,
}

impl<T: Scalar> Product<T> {
    pub(super) fn new(
        setup: Setup<'_, T>,
        storage: Storage<T>,
        operands: Operands,
        algorithm: c_int,
    ) -> Result<Self> {
        let Setup { matrix, problem, executor, .. } = setup;
        let cusparse = executor.cusparse()?;
        let operation = Operation {
            matrix: storage.describe(&cusparse.functions, matrix)?,
            transposed: problem.is_transposed(),
            algorithm,
        };
        let (mut bytes, factors): (usize, (T, T)) = (0, (T::ONE, T::ZERO));
        // SAFETY: the stage reads neither X nor Y, and gets a place for the size.
        unsafe { operation.run(cusparse, Stage::SizeBuffer, &operands, factors, (&raw mut bytes).cast()) }?;
        let buffer: DeviceBuffer<u8> = executor.allocate(bytes)?;
        // SAFETY: the stage reads neither X nor Y, and gets a buffer of that size.
        unsafe {
            operation.run(cusparse, Stage::Preprocess, &operands, factors, cusparse.workspace(&buffer))
        }?;
        executor.synchronize()?;
        Ok(Self {
            operation,
            operands,
            buffer,
            padding: storage.values(matrix).len() - matrix.nnz(),
            storage,
        })
    }
}

impl<T: Scalar> Algorithm<T> for Product<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let cusparse = call.executor.cusparse()?;
        self.operation.matrix.point_at_values(&cusparse.functions, self.storage.values(call.matrix))?;
        let (factors, buffer) = ((call.alpha, call.beta), cusparse.workspace(&self.buffer));
        // SAFETY: the descriptors now give the operands that the plan checked, and the buffer is the sized one.
        self.operands.for_each(&cusparse.functions, &call, |operands| unsafe {
            self.operation.run(cusparse, Stage::Multiply, operands, factors, buffer)
        })
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.storage.refresh(setup)
    }

    fn bytes(&self) -> usize {
        self.buffer.len() + self.storage.bytes()
    }

    fn padding(&self) -> usize {
        self.padding
    }
}
