//! One triangle of a whole matrix, where it lies or as a copy. `side.cu` has the device's side.

use spmv_core::memory::within_limit;
use spmv_core::triangular::Flaw;
use spmv_core::{Result, Scalar};

use super::{Problem, Triangle};
use crate::cub::Cub;
use crate::device::{CsrArrays, DeviceBuffer, DevicePointer, Function, Image, image, mirror};
use crate::product::Pattern;
use crate::{DeviceCsrView, Executor};

const IMAGE: Image = image!("side");
const THREADS: usize = 512;
/// As `Flaw` in `side.cu`.
const FLAWS: [Flaw; 4] = [Flaw::Missing, Flaw::Zero, Flaw::Tiny, Flaw::NotPositive];

/// `Side` of `side.cuh`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct RawSide {
    pattern: Pattern,
    counts: DevicePointer<u32>,
    is_upper: u32,
    is_unit: u32,
}

mirror!(RawSide { pattern, counts, is_upper, is_unit });

/// `Counting` of `side.cu`.
#[repr(C)]
struct Counting<T: Scalar> {
    side: RawSide,
    values: DevicePointer<T>,
    findings: DevicePointer<u64>,
    must_be_positive: u32,
}

mirror!(Counting<T> { side, values, findings, must_be_positive } for "side": "count_");

/// `Extracting` of `side.cu`.
#[repr(C)]
struct Extracting<T: Scalar> {
    side: RawSide,
    from: DevicePointer<T>,
    others_before: DevicePointer<u32>,
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    values: DevicePointer<T>,
}

mirror!(Extracting<T> { side, from, others_before, offsets, columns, values } for "side": "extract_");

/// The stored triangle of a square matrix, whose diagonal has been checked.
pub(crate) struct Side<'a, T> {
    pub(crate) matrix: DeviceCsrView<'a, T>,
    pub(crate) executor: &'a Executor,
    pub(super) is_upper: bool,
    pub(super) is_unit: bool,
    /// Its entries off the diagonal.
    pub(super) others: usize,
    /// Those of each row, and a zero.
    counts: DeviceBuffer<u32>,
}

impl<'a, T: Scalar> Side<'a, T> {
    /// The one that `problem` is about. Refuses the first row that has no diagonal entry to divide by.
    pub(super) fn new(
        matrix: DeviceCsrView<'a, T>,
        problem: &Problem,
        executor: &'a Executor,
    ) -> Result<Self> {
        Self::checked(matrix, problem, false, executor)
    }

    /// The lower one of a matrix whose diagonal must also be positive.
    pub(crate) fn of_definite(matrix: DeviceCsrView<'a, T>, executor: &'a Executor) -> Result<Self> {
        Self::checked(matrix, &Problem::new(Triangle::Lower), true, executor)
    }

    fn checked(
        matrix: DeviceCsrView<'a, T>,
        problem: &Problem,
        must_be_positive: bool,
        executor: &'a Executor,
    ) -> Result<Self> {
        assert_eq!(matrix.rows(), matrix.cols());
        let side: Self = Self {
            matrix,
            executor,
            is_upper: problem.triangle() == Triangle::Upper,
            is_unit: problem.has_unit_diagonal(),
            others: 0,
            counts: executor.filled(matrix.rows() + 1, 0)?,
        };
        let findings: DeviceBuffer<u64> = executor.filled(2, 0)?;
        let job: Counting<T> = Counting {
            side: side.raw(),
            values: matrix.values().pointer(),
            findings: findings.pointer(),
            must_be_positive: must_be_positive.into(),
        };
        // SAFETY: the matrix is valid, and each row has a count.
        unsafe { side.function("count")?.launch_for(matrix.rows(), THREADS, &job) }?;
        let found: Vec<u64> = executor.to_vec(&findings)?;
        match !found[0] as usize {
            usize::MAX => Ok(Self { others: found[1] as usize, ..side }),
            key => Err(FLAWS[key % FLAWS.len()].at(key / FLAWS.len())),
        }
    }

    fn function(&self, name: &str) -> Result<Function> {
        self.executor.function_for::<T>(&IMAGE, name)
    }

    pub(crate) fn raw(&self) -> RawSide {
        RawSide {
            pattern: Pattern::of(self.matrix),
            counts: self.counts.pointer(),
            is_upper: self.is_upper.into(),
            is_unit: self.is_unit.into(),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.matrix.rows()
    }

    /// The mean entries of a row off the diagonal, rounded up.
    pub(super) fn mean(&self) -> usize {
        self.others.div_ceil(self.rows().max(1))
    }

    /// The triangle alone, with its whole diagonal stored.
    pub(crate) fn to_csr(&self) -> Result<CsrArrays<T>> {
        let entries: usize = self.others + self.rows();
        within_limit(entries as u128, "entries")?;
        let mut copy: CsrArrays<T> = CsrArrays::allocate(self.executor, self.rows(), entries)?;
        self.copy_to(&mut copy).map(|()| copy)
    }

    /// Overwrites the copy of a triangle with the same pattern.
    pub(crate) fn copy_to(&self, copy: &mut CsrArrays<T>) -> Result<()> {
        assert_eq!((copy.offsets.len(), copy.values.len()), (self.rows() + 1, self.others + self.rows()));
        let mut others_before: DeviceBuffer<u32> = self.executor.duplicate(&self.counts)?;
        Cub::new(self.executor).accumulate(&mut others_before)?;
        let job: Extracting<T> = Extracting {
            side: self.raw(),
            from: self.matrix.values().pointer(),
            others_before: others_before.pointer(),
            offsets: copy.offsets.pointer(),
            columns: copy.columns.pointer(),
            values: copy.values.pointer(),
        };
        let threads: usize = job.side.pattern.entry_threads().max(self.rows() + 1);
        // SAFETY: the copy has room for each row's count and diagonal.
        unsafe { self.function("extract")?.launch_for(threads, THREADS, &job) }
    }
}
