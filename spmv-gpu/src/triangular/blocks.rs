//! The recursive blocks of Lu, Niu and Liu (ICPP 2020). In the order of its levels, the triangle is cut into small ones
//! down the diagonal, and into the squares between them, which `gpu-long-row` subtracts from the right-hand side.

use std::ops::Range;

use spmv_core::{KernelInfo, Parameter, Refresh, Result, Scalar};

use super::levels::Levels;
use super::operands::Operands;
use super::sync_free::SyncFree;
use super::{Depths, Kernel, Problem, Setup, Side, Triangle, stored_side};
use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, Function, Image, bytes_of, image, mirror};
use crate::format::{Block, LevelOrdered, recursive_blocks};
use crate::product::{self, Algorithm, Call, DeviceRearranged, prepare_long_row};
use crate::{DeviceCsrView, Executor};

const IMAGE: Image = image!("blocks");
const THREADS: usize = 256;
/// The triangles are halved until they have fewer rows than this.
const ROWS: Parameter = Parameter::choice("rows", &[64, 1 << 12, 1 << 16, 1 << 18, 1 << 20]);
/// The paper's limit is twice 20 rows for each CUDA core, of which a multiprocessor has 128.
const ROWS_PER_MULTIPROCESSOR: usize = 2 * 20 * 128;
/// Its rule for a triangle that takes level sets: at most so many levels, and so many entries in a mean row.
const FEW_LEVELS: usize = 20;
const SHORT_ROW: usize = 15;

pub(super) fn blocks(name: &'static str) -> Kernel {
    let info =
        KernelInfo::new(name, "small triangles down the diagonal, and products with the squares between");
    Kernel::new(info.with_parameter(ROWS), prepare, prepare)
}

/// `Sorting` of `blocks.cu`.
#[repr(C)]
struct Sorting<T: Scalar> {
    operands: Operands<T>,
    order: DevicePointer<u32>,
    sorted: DevicePointer<T>,
    column: u32,
}

mirror!(Sorting<T> { operands, order, sorted, column } for "blocks": "sort_");

struct Blocks<T: Scalar> {
    pieces: Vec<Piece<T>>,
    order: DeviceBuffer<u32>,
    /// What is left of the right-hand side, and the solution, both in that order.
    rest: DeviceBuffer<T>,
    solved: DeviceBuffer<T>,
    sort_in: Function,
    sort_out: Function,
}

struct Piece<T: Scalar> {
    block: Block,
    entries: DeviceRearranged<T>,
    work: Work<T>,
}

enum Work<T> {
    Solve(Box<dyn Algorithm<T, Problem>>),
    Subtract(Box<dyn Algorithm<T>>),
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let (Setup { matrix, executor, info, .. }, side): (_, Side<'_, T>) = (setup, stored_side(setup)?);
    let order: DeviceBuffer<u32> = Depths::of(&side)?.order;
    let ordered: LevelOrdered = matrix
        .with_host_pattern(|pattern| LevelOrdered::new(pattern, side.is_upper, &executor.to_vec(&order)?))?;
    let limit: usize = info.setting(&ROWS).unwrap_or(executor.multiprocessors()? * ROWS_PER_MULTIPROCESSOR);
    let mut pieces: Vec<Piece<T>> = Vec::new();
    for block in recursive_blocks(side.rows(), limit) {
        let layout = ordered.cut(&block)?;
        if block.is_triangle() || !layout.columns.is_empty() {
            pieces.push(Piece::new(setup, block, DeviceRearranged::new(executor, matrix, &layout)?)?);
        }
    }
    Ok(Box::new(Blocks {
        pieces,
        order,
        rest: executor.allocate(side.rows())?,
        solved: executor.allocate(side.rows())?,
        sort_in: executor.function_for::<T>(&IMAGE, "sort_in")?,
        sort_out: executor.function_for::<T>(&IMAGE, "sort_out")?,
    }))
}

fn matrix_of<'a, T: Scalar>(
    entries: &'a DeviceRearranged<T>,
    block: &Block,
    executor: &'a Executor,
) -> DeviceCsrView<'a, T> {
    // SAFETY: a block's layout is one of entries, whose columns count from the block's first.
    unsafe { entries.as_csr(executor, block.cols.len()) }
}

/// That of each small triangle.
fn lower(whole: &Problem) -> Problem {
    Problem::new(Triangle::Lower).with_unit_diagonal(whole.has_unit_diagonal())
}

impl<T: Scalar> Piece<T> {
    fn new(whole: Setup<'_, T>, block: Block, entries: DeviceRearranged<T>) -> Result<Self> {
        let (Setup { executor, info, .. }, matrix) = (whole, matrix_of(&entries, &block, whole.executor));
        let work: Work<T> = if block.is_triangle() {
            let setup: Setup<'_, T> = Setup { matrix, problem: &lower(whole.problem), info, executor };
            let side: Side<'_, T> = stored_side(setup)?;
            Work::Solve(match Depths::of(&side)? {
                few if few.count() <= FEW_LEVELS && side.mean() <= SHORT_ROW => {
                    Box::new(Levels::new(setup, &side, few)?)
                }
                many => Box::new(SyncFree::new(setup, &side, &many)?),
            })
        } else {
            Work::Subtract(prepare_long_row(product::Setup {
                matrix,
                problem: &crate::Problem::new(1),
                info,
                executor,
            })?)
        };
        Ok(Self { block, entries, work })
    }

    fn apply(
        &mut self,
        rest: &mut DeviceSlice<T>,
        solved: &mut DeviceSlice<T>,
        executor: &Executor,
    ) -> Result<()> {
        let matrix: DeviceCsrView<'_, T> = matrix_of(&self.entries, &self.block, executor);
        let (rows, cols): (Range<usize>, Range<usize>) = (self.block.rows.clone(), self.block.cols.clone());
        let (rest, solved): (&mut DeviceSlice<T>, &mut DeviceSlice<T>) = (&mut rest[rows], &mut solved[cols]);
        match &mut self.work {
            Work::Solve(solve) => solve.apply(Call {
                matrix,
                executor,
                alpha: T::ONE,
                x: (&*rest).into(),
                beta: T::ZERO,
                y: solved.into(),
            }),
            Work::Subtract(product) => {
                let alpha: T = T::ZERO - T::ONE;
                product.apply(Call {
                    matrix,
                    executor,
                    alpha,
                    x: (&*solved).into(),
                    beta: T::ONE,
                    y: rest.into(),
                })
            }
        }
    }
}

impl<T: Scalar> Algorithm<T, Problem> for Blocks<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let Self { pieces, order, rest, solved, sort_in, sort_out } = self;
        (0..call.y.shape().cols() as u32).try_for_each(|column| {
            let sort = |function: &Function, sorted: &DeviceSlice<T>| {
                let job = Sorting {
                    operands: Operands::of(&call),
                    order: order.pointer(),
                    sorted: sorted.pointer(),
                    column,
                };
                // SAFETY: the order has each row once, `sorted` is as long, and the plan checked the operands.
                unsafe { function.launch_for(order.len(), THREADS, &job) }
            };
            sort(sort_in, rest)?;
            pieces.iter_mut().try_for_each(|piece| piece.apply(rest, solved, call.executor))?;
            sort(sort_out, solved)
        })
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        // First, so that a bad diagonal changes nothing, and is named in the caller's order.
        stored_side(setup)?;
        for Piece { block, entries, work } in &mut self.pieces {
            entries.refresh(setup.matrix)?;
            // The products read the entries in each call.
            if let Work::Solve(solve) = work {
                let matrix: DeviceCsrView<'_, T> = matrix_of(entries, block, setup.executor);
                solve.refresh(Setup { matrix, problem: &lower(setup.problem), ..setup })?;
            }
        }
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let of_piece = |Piece { entries, work, .. }: &Piece<T>| match work {
            Work::Solve(solve) => entries.bytes() + solve.bytes(),
            Work::Subtract(product) => entries.bytes() + product.bytes(),
        };
        self.pieces.iter().map(of_piece).sum::<usize>() + bytes_of(&self.order) + 2 * bytes_of(&self.rest)
    }
}
