//! MKL's triangular solve, in each of its modes.

use std::ffi::c_int;
use std::time::Duration;

use spmv_core::format::block_size;
use spmv_core::triangular::TriangleView;
use spmv_core::{Csr, CsrView, DenseView, DenseViewMut, Departure, KernelInfo, Layout, Result, Unsupported};

use super::MKL_NAMES;
use crate::algorithm::{Algorithm, Call};
use crate::mkl::ffi::{self, Description, MklScalar};
use crate::mkl::{Cost, Handle, hinted};
use crate::mkl_threads::{set_up, with_threads};
use crate::offsets::OffsetsFromZero;
use crate::triangular::substitute::{Substitute, boxed, combine};
use crate::triangular::{Kernel, Problem, Setup, Triangle};

const READS_Y: &str = "reads Y, so a call first clears that";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Plain,
    Optimized,
    /// On a copy of the triangle alone, which is transposed if the problem is.
    Stored,
    /// The same, in blocks of this size.
    Blocks(usize),
}

pub(super) fn kernels() -> [Kernel; 4] {
    let info = |name: &'static str, summary: &'static str| {
        use Departure::*;
        KernelInfo::new(name, summary).with_departures([
            Allocates,
            VariesBits,
            NeedsEntries,
            NeedsContiguousVectors,
            LacksCases,
        ])
    };
    let [plain, optimized, stored, blocks] = MKL_NAMES;
    [
        Kernel::new(
            info(plain, "MKL on the CSR as it is"),
            |setup| prepare(setup, Mode::Plain),
            |setup| prepare(setup, Mode::Plain),
        ),
        Kernel::new(
            info(optimized, "MKL after its hints and mkl_sparse_optimize").with_departure(READS_Y),
            |setup| prepare(setup, Mode::Optimized),
            |setup| prepare(setup, Mode::Optimized),
        ),
        Kernel::new(
            info(stored, "MKL, optimized, on a copy of the triangle or of its transpose")
                .with_departure(READS_Y),
            |setup| prepare(setup, Mode::Stored),
            |setup| prepare(setup, Mode::Stored),
        ),
        Kernel::new(
            info(blocks, "the same in dense blocks")
                .with_departures([Departure::NeedsBlocks, Departure::MultipliesPadding]),
            prepare_blocks,
            prepare_blocks,
        ),
    ]
}

fn prepare_blocks<T: MklScalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T, Problem>>> {
    prepare(setup, Mode::Blocks(block_size(setup.matrix.into(), None, size_of::<T>())?))
}

fn prepare<T: MklScalar>(setup: Setup<'_, T>, mode: Mode) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let Setup { matrix, problem, executor, .. } = setup;
    let triangle: TriangleView<'_, T> = TriangleView::new(matrix, problem);
    triangle.check_diagonal()?;
    if matrix.nnz() == 0 {
        return Err(Unsupported::Empty.into());
    }
    if problem.layouts().0 != problem.layouts().1 {
        return Err(Unsupported::Layout.into());
    }
    let ((solver, copy), cost) = set_up(executor, || {
        let copy: Option<Csr<T>> =
            matches!(mode, Mode::Stored | Mode::Blocks(_)).then(|| triangle.to_csr()).transpose()?;
        Ok((Solver::new(copy.as_ref().map_or(matrix, Csr::view), problem, mode)?, copy))
    })?;
    boxed(Mkl { solver, copy, cost, reads_y: matches!(mode, Mode::Optimized | Mode::Stored) })
}

/// A handle with all that a call tells MKL besides.
pub(crate) struct Solver {
    handle: Handle,
    operation: c_int,
    description: Description,
    layout: c_int,
}

impl Solver {
    /// It points into `matrix`.
    pub(crate) fn new<T: MklScalar>(matrix: CsrView<'_, T>, problem: &Problem, mode: Mode) -> Result<Self> {
        let block: Option<usize> = if let Mode::Blocks(size) = mode { Some(size) } else { None };
        let transposes: bool = problem.is_transposed() && (mode == Mode::Stored || block.is_some());
        let operation: c_int =
            if problem.is_transposed() && !transposes { ffi::TRANSPOSE } else { ffi::NON_TRANSPOSE };
        let description: Description = Description::triangular(
            (problem.triangle() == Triangle::Upper) != transposes,
            problem.has_unit_diagonal(),
        );
        let layout: c_int =
            if problem.layouts().0 == Layout::RowMajor { ffi::ROW_MAJOR } else { ffi::COLUMN_MAJOR };
        // SAFETY: the matrix is borrowed throughout, and the handle is live.
        unsafe {
            let mut handle: Handle =
                Handle::new(matrix, OffsetsFromZero::new(matrix))?.converted(block, transposes)?;
            if mode != Mode::Plain {
                let (k, calls): (c_int, c_int) = (problem.k() as c_int, hinted(problem.expected_calls()));
                match k {
                    1 => ffi::mkl_sparse_set_sv_hint(handle.raw, operation, description, calls),
                    _ => ffi::mkl_sparse_set_sm_hint(handle.raw, operation, description, layout, k, calls),
                }
                .check("the solve's hint")?;
                handle.optimize()?;
            }
            Ok(Self { handle, operation, description, layout })
        }
    }

    /// # Safety
    /// The matrix is still in place, and the operands suit it and the problem.
    pub(crate) unsafe fn solve<T: MklScalar>(
        &mut self,
        alpha: T,
        x: DenseView<'_, T>,
        mut y: DenseViewMut<'_, T>,
    ) -> Result<()> {
        let Self { handle: Handle { raw, .. }, operation, description, layout } = *self;
        let [x_stride, y_stride]: [c_int; 2] = [x.shape(), y.shape()].map(
            |shape| if layout == ffi::ROW_MAJOR { shape.row_step() } else { shape.column_step() } as c_int,
        );
        let (k, x, y) = (x.shape().cols() as c_int, x.as_slice().as_ptr(), y.as_mut_slice().as_mut_ptr());
        // SAFETY: the caller's conditions, and k and the strides fit `c_int`.
        unsafe {
            match (k, x_stride, y_stride) {
                (1, 1, 1) => T::TRSV(operation, alpha, raw, description, x, y).check("mkl_sparse_trsv"),
                (1, ..) => Err(Unsupported::Layout.into()),
                _ => T::TRSM(operation, alpha, raw, description, layout, x, k, x_stride, y, y_stride)
                    .check("mkl_sparse_trsm"),
            }
        }
    }
}

struct Mkl<T> {
    // First, so that it is dropped before the copy that it points into.
    solver: Solver,
    copy: Option<Csr<T>>,
    cost: Cost,
    /// On some matrices, the optimized solve spreads a NaN from the old Y.
    reads_y: bool,
}

impl<T: MklScalar> Substitute<T> for Mkl<T> {
    fn solve(&mut self, mut call: Call<'_, T>) -> Result<()> {
        match call.y.shape() {
            _ if !self.reads_y => {}
            shape if shape.span() == shape.rows() * shape.cols() => call.y.as_mut_slice().fill(T::ZERO),
            _ => combine(call.x, &mut call.y, |_, _| T::ZERO),
        }
        // SAFETY: the plan keeps its matrix in place, and has checked the operands.
        with_threads(call.executor, || unsafe { self.solver.solve(call.alpha, call.x, call.y) })
    }

    fn bytes(&self) -> usize {
        self.cost.bytes
            + self.solver.handle.bytes()
            + self.copy.as_ref().map_or(0, |copy| copy.view().bytes())
    }

    fn charged(&self) -> Option<Duration> {
        Some(self.cost.time)
    }
}
