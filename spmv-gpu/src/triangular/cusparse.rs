//! `cusparseSpSV` and `cusparseSpSM`, on the whole matrix or on a copy of the triangle.

use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};

use spmv_core::{DenseShape, Departure, KernelInfo, Refresh, Result, Scalar, Unsupported};

use super::{Kernel, Problem, Setup, Side};
use crate::cusparse::descriptors::{Descriptor, Operands, data_type, describe_csr, offsets_from_zero};
use crate::cusparse::{Cusparse, Functions};
use crate::device::{CsrArrays, DeviceBuffer, bytes_of};
use crate::product::{Algorithm, Call};
use crate::{DeviceCsrView, Executor};

/// The numbers of a matrix's attributes.
const FILL_MODE: c_int = 0;
const DIAGONAL_TYPE: c_int = 1;
/// There is no other algorithm, and an update of all values has the same number.
const DEFAULT: c_int = 0;
const NOT_TRANSPOSED: c_int = 0;

pub(super) fn solve<const ON_COPY: bool>(name: &'static str) -> Kernel {
    use Departure::*;
    let summary: &str = match ON_COPY {
        false => "cuSPARSE's SpSV or SpSM on the whole matrix",
        true => "cuSPARSE's SpSV or SpSM on a copy of the triangle, or of its transpose",
    };
    let departures = [VariesBits, NeedsEntries, NeedsContiguousVectors, NeedsAlignment, LacksCases];
    Kernel::new(
        KernelInfo::new(name, summary).with_departures(departures),
        |setup| prepare(setup, ON_COPY),
        |setup| prepare(setup, ON_COPY),
    )
}

enum Stage {
    SizeBuffer(*mut c_void),
    Analyse(*mut c_void),
    Solve,
}

struct Solve<T: Scalar> {
    // First, so that they are dropped before the arrays that they point into.
    analysis: Descriptor,
    matrix: Descriptor,
    operands: Operands,
    is_transposed: bool,
    buffer: DeviceBuffer<u8>,
    copy: Option<CsrArrays<T>>,
    offsets: Option<DeviceBuffer<u32>>,
    /// Without a copy, those that replace the matrix's own.
    values: Option<DeviceBuffer<T>>,
    /// Without a copy, our check of the diagonal is no part of its work.
    charged: Option<Duration>,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>, on_copy: bool) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let Setup { matrix, problem, executor, .. } = setup;
    let cusparse @ Cusparse { functions, .. }: &Cusparse = executor.cusparse()?;
    if on_copy && problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let (side, start): (Side<'_, T>, Instant) = (Side::new(matrix, problem, executor)?, Instant::now());
    if matrix.nnz() == 0 {
        return Err(Unsupported::Empty.into());
    }
    let copy: Option<CsrArrays<T>> = on_copy.then(|| side.to_csr()).transpose()?;
    // SAFETY: a triangle's copy is a valid square matrix.
    let matrix: DeviceCsrView<'_, T> =
        copy.as_ref().map_or(matrix, |copy| unsafe { copy.as_square(executor) });
    let (offsets, operands) = (offsets_from_zero(matrix, executor)?, Operands::new(setup, false)?);
    let described: Descriptor = describe_csr(functions, matrix, offsets.as_deref())?;
    for (attribute, mut value) in [(FILL_MODE, side.is_upper.into()), (DIAGONAL_TYPE, side.is_unit.into())] {
        // SAFETY: the descriptor is live, and both attributes are C's enums.
        unsafe { (functions.set_attribute)(described.raw, attribute, &mut value, size_of::<c_int>()) }
            .check("describe the triangle")?;
    }
    let (create, destroy) = match operands.are_vectors() {
        true => (functions.spsv_create, functions.spsv_destroy),
        false => (functions.spsm_create, functions.spsm_destroy),
    };
    let mut solve: Solve<T> = Solve {
        // SAFETY: the pointer is valid for the answer.
        analysis: Descriptor::new("start an analysis", destroy, |raw| unsafe { create(raw) })?,
        matrix: described,
        operands,
        is_transposed: problem.is_transposed(),
        buffer: executor.allocate(0)?,
        copy,
        offsets,
        values: None,
        charged: None,
    };
    let mut bytes: usize = 0;
    // SAFETY: neither stage reads X or Y. The first gets a place for the size, and the second a buffer of that size.
    unsafe {
        solve.run(cusparse, Stage::SizeBuffer((&raw mut bytes).cast()), T::ONE)?;
        solve.buffer = executor.allocate(bytes)?;
        solve.run(cusparse, Stage::Analyse(cusparse.workspace(&solve.buffer)), T::ONE)?;
    }
    solve.settle(start, executor)?;
    Ok(Box::new(solve))
}

impl<T: Scalar> Solve<T> {
    /// # Safety
    /// The stage's pointer suits it, and so do the operands' descriptors.
    unsafe fn run(
        &self,
        Cusparse { functions, handle, .. }: &Cusparse,
        stage: Stage,
        alpha: T,
    ) -> Result<()> {
        let (handle, operation, alpha) =
            (*handle, c_int::from(self.is_transposed), (&raw const alpha).cast());
        let (a, (x, y), data, own) =
            (self.matrix.raw, self.operands.raw(), data_type::<T>(), self.analysis.raw);
        let Functions { spsv_size, spsv_analyse, spsv, spsm_size, spsm_analyse, spsm, .. } = *functions;
        let (vector, matrix, last) = match stage {
            Stage::SizeBuffer(size) => (spsv_size, spsm_size, Some(size)),
            Stage::Analyse(buffer) => (spsv_analyse, spsm_analyse, Some(buffer)),
            Stage::Solve => (spsv_analyse, spsm_analyse, None),
        };
        // SAFETY: the handle and descriptors are live, and cuSPARSE reads the factor before it returns.
        unsafe {
            match (self.operands.are_vectors(), last) {
                (true, Some(last)) => vector(handle, operation, alpha, a, x, y, data, DEFAULT, own, last),
                (true, None) => spsv(handle, operation, alpha, a, x, y, data, DEFAULT, own),
                (false, Some(last)) => {
                    matrix(handle, operation, NOT_TRANSPOSED, alpha, a, x, y, data, DEFAULT, own, last)
                }
                (false, None) => spsm(handle, operation, NOT_TRANSPOSED, alpha, a, x, y, data, DEFAULT, own),
            }
        }
        .check(if last.is_some() { "analyse a triangle" } else { "solve" })
    }

    /// Waits for its own work, which began at `start`.
    fn settle(&mut self, start: Instant, executor: &Executor) -> Result<()> {
        executor.synchronize().map(|()| self.charged = self.copy.is_none().then(|| start.elapsed()))
    }
}

impl<T: Scalar> Algorithm<T, Problem> for Solve<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let has_gaps = |shape: DenseShape| shape.span() != shape.rows() * shape.cols();
        // Its analysis has seen the operands without gaps.
        if call.beta != T::ZERO || has_gaps(call.x.shape()) || has_gaps(call.y.shape()) {
            return Err(
                Unsupported::Other("cuSPARSE's solve does not support a beta or a stride".into()).into()
            );
        }
        let cusparse: &Cusparse = call.executor.cusparse()?;
        self.operands.for_each(&cusparse.functions, &call, |_| Ok(()))?;
        // SAFETY: the descriptors now give the operands that the plan checked.
        unsafe { self.run(cusparse, Stage::Solve, call.alpha) }
    }

    fn refresh(&mut self, Setup { matrix, problem, executor, .. }: Setup<'_, T>) -> Result<Refresh> {
        let (side, start): (Side<'_, T>, Instant) = (Side::new(matrix, problem, executor)?, Instant::now());
        let values: &DeviceBuffer<T> = match (&mut self.copy, &mut self.values) {
            (Some(copy), _) => side.copy_to(copy).map(|()| &copy.values)?,
            (None, Some(values)) => executor.copy(matrix.values(), values).map(|()| values)?,
            (None, none) => none.insert(executor.duplicate(matrix.values())?),
        };
        let Cusparse { functions, handle, .. } = executor.cusparse()?;
        self.matrix.point_at_values(functions, values)?;
        let update = if self.operands.are_vectors() { functions.spsv_update } else { functions.spsm_update };
        // SAFETY: the analysis is live, and there is a value for each entry of its matrix.
        unsafe { update(*handle, self.analysis.raw, values.address(), DEFAULT) }.check("take new values")?;
        self.settle(start, executor).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.buffer.len()
            + self.copy.as_ref().map_or(0, CsrArrays::bytes)
            + self.offsets.as_ref().map_or(0, bytes_of)
            + self.values.as_ref().map_or(0, bytes_of)
    }

    fn charged(&self) -> Option<Duration> {
        self.charged
    }
}
