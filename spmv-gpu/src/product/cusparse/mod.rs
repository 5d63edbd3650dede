//! NVIDIA cuSPARSE in each of its formats, with conversion, descriptors, buffer and preprocessing all done in
//! set-up.

mod blocks;
mod op;
mod product;
mod storage;
mod transpose;

use std::ffi::c_int;

use spmv_core::{Departure, KernelInfo, Layout, Parameter, Result, Scalar, Unsupported};
use storage::Storage;

use super::{Algorithm, Kernel, Setup};
use crate::Executor;
use crate::cusparse::Cusparse;
use crate::cusparse::descriptors::Operands;

const HEIGHT: Parameter = Parameter::choice("height", &[32, 64, 128, 256]);
const BLOCK: Parameter = Parameter::range("block", 2, 8);

/// cuSPARSE's numbers for an algorithm in SpMV and in SpMM, where it has one.
type Algorithms = (Option<c_int>, Option<c_int>);

const CSR: [Algorithms; 3] = [(Some(2), Some(4)), (Some(3), Some(6)), (None, Some(12))];
/// In SpMVOp.
const OP: [Algorithms; 2] = [(Some(1), None), (Some(2), None)];
const COO: [Algorithms; 4] = [(Some(1), Some(1)), (Some(4), Some(2)), (None, Some(3)), (None, Some(5))];
const SELL: Algorithms = (Some(5), None);
const BSR: Algorithms = (Some(6), Some(14));

#[derive(Clone, Copy)]
enum Mode {
    Csr(usize),
    /// CSR, with cuSPARSE's own transposed operation.
    Transpose(usize),
    /// CSR, by SpMVOp.
    Op(usize),
    Coo(usize),
    Sell,
    Bsr,
}

impl Mode {
    fn algorithms(self) -> Algorithms {
        match self {
            Self::Csr(number) | Self::Transpose(number) => CSR[number - 1],
            Self::Op(number) => OP[number - 1],
            Self::Coo(number) => COO[number - 1],
            Self::Sell => SELL,
            Self::Bsr => BSR,
        }
    }
}

/// `$by_column` makes it a kernel for column-major operands, which calls SpMV once for each column.
macro_rules! kernel {
    ($name:expr, $summary:literal, $mode:expr, $by_column:expr $(, $parameter:expr)?) => {{
        let summary = if $by_column { concat!($summary, "; one SpMV for each column") } else { $summary };
        Kernel::new(
            info($name, summary, $mode, $by_column)$(.with_parameter($parameter))?,
            |setup| prepare(setup, $mode, $by_column),
            |setup| prepare(setup, $mode, $by_column),
        )
    }};
}

fn info(name: &'static str, summary: &'static str, mode: Mode, by_column: bool) -> KernelInfo {
    use Departure::*;
    KernelInfo::new(name, summary)
        .with_departures([MultipliesPadding, VariesBits, NeedsEntries])
        .with_departures(matches!(mode, Mode::Bsr).then_some(NeedsBlocks))
        .with_departures((by_column || mode.algorithms().0.is_none()).then_some(NeedsSeveralColumns))
        .with_departures([NeedsContiguousVectors, NeedsAlignment, LacksCases])
}

pub(super) fn csr<const NUMBER: usize, const BY_COLUMN: bool>(name: &'static str) -> Kernel {
    kernel!(name, "cuSPARSE on CSR, preprocessed", Mode::Csr(NUMBER), BY_COLUMN)
}

pub(super) fn op<const NUMBER: usize, const BY_COLUMN: bool>(name: &'static str) -> Kernel {
    kernel!(name, "cuSPARSE's SpMVOp on CSR", Mode::Op(NUMBER), BY_COLUMN)
}

pub(super) fn transpose<const NUMBER: usize, const BY_COLUMN: bool>(name: &'static str) -> Kernel {
    kernel!(name, "cuSPARSE's transposed product, straight from CSR", Mode::Transpose(NUMBER), BY_COLUMN)
}

pub(super) fn coo<const NUMBER: usize, const BY_COLUMN: bool>(name: &'static str) -> Kernel {
    kernel!(name, "cuSPARSE on COO", Mode::Coo(NUMBER), BY_COLUMN)
}

pub(super) fn sell<const BY_COLUMN: bool>(name: &'static str) -> Kernel {
    kernel!(name, "cuSPARSE on sliced ELL", Mode::Sell, BY_COLUMN, HEIGHT)
}

pub(super) fn bsr<const BY_COLUMN: bool>(name: &'static str) -> Kernel {
    kernel!(name, "cuSPARSE on dense blocks", Mode::Bsr, BY_COLUMN, BLOCK)
}

/// Fails if the kernel is cuSPARSE's, and this machine lacks the library or has one that is too old for it.
pub fn require_library(info: &KernelInfo, executor: &Executor) -> Result<()> {
    if info.backend() != "cusparse" {
        return Ok(());
    }
    let cusparse: &Cusparse = executor.cusparse()?;
    match info.name().split('-').skip(1).collect::<Vec<&str>>()[..] {
        ["cg"] => executor.cublas().map(drop),
        ["op", ..] => cusparse.op_functions().map(drop),
        ["transpose", _, "columns"] => cusparse.require_sound_transpose(),
        _ => Ok(()),
    }
}

/// Declines what it can before any copy is made.
fn prepare<T: Scalar>(setup: Setup<'_, T>, mode: Mode, by_column: bool) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    require_library(info, executor)?;
    let (spmv, spmm): Algorithms = mode.algorithms();
    let algorithm: c_int = match (problem.k(), by_column) {
        (1, true) => None,
        (1, false) | (_, true) => spmv,
        (_, false) => spmm,
    }
    .ok_or(Unsupported::Columns(problem.k()))?;
    if by_column && [problem.x_layout(), problem.y_layout()] != [Layout::ColumnMajor; 2] {
        return Err(Unsupported::Layout.into());
    }
    let transposes: bool = matches!(mode, Mode::Transpose(_));
    if transposes && !problem.is_transposed() {
        return Err(Unsupported::OnlyTranspose.into());
    }
    if matrix.nnz() == 0 {
        return Err(Unsupported::Empty.into());
    }
    if let (Mode::Bsr, Some(size)) = (mode, info.setting(&BLOCK)) {
        blocks::check_division(matrix.rows(), matrix.cols(), size)?;
    }
    if problem.is_transposed() && !transposes {
        return transpose::on_csc(setup, |setup| build(setup, mode, by_column, algorithm));
    }
    build(setup, mode, by_column, algorithm)
}

fn build<T: Scalar>(
    setup: Setup<'_, T>,
    mode: Mode,
    by_column: bool,
    algorithm: c_int,
) -> Result<Box<dyn Algorithm<T>>> {
    let operands: Operands = Operands::new(setup, by_column)?;
    let storage: Storage<T> = match mode {
        Mode::Csr(_) | Mode::Op(_) | Mode::Transpose(_) => Storage::csr(setup),
        Mode::Coo(_) => Storage::coo(setup),
        Mode::Sell => Storage::sell(setup, setup.info.setting(&HEIGHT)),
        Mode::Bsr => {
            blocks::Blocks::new(setup, setup.info.setting(&BLOCK), operands.are_vectors()).map(Storage::Bsr)
        }
    }?;
    Ok(match mode {
        Mode::Op(_) => Box::new(op::OpProduct::new(setup, storage, operands, algorithm)?),
        _ => Box::new(product::Product::new(setup, storage, operands, algorithm)?),
    })
}
