//! Products that add into rows of Y named by columns: the transposed one and the symmetric one.
//!
//! So that threads cannot race, each part adds into a private window on the rows that it reaches, which
//! is narrow for a banded matrix. A second pass sums the windows into Y.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use spmv_core::product::{Partition, Refresh};
use spmv_core::{CsrView, Dense, DenseView, KernelInfo, Result, Scalar, Unsupported};

use super::mirror::imbalance;
use super::operands::{RowMajorX, SharedY, TILE_ROWS, row_major_zeros};
use super::parts::{PARTS, part_count};
use super::{Algorithm, Call, Kernel, Setup};
use crate::simd::{Element, Panel, PanelRoutine, Portable, Vector, dispatch_panels};

pub(super) fn scatter() -> Kernel {
    let info = KernelInfo::new("cpu-scatter", "the transposed product, straight from CSR");
    Kernel::new(info.with_parameter(PARTS), prepare::<f32, false>, prepare::<f64, false>)
}

pub(super) fn symmetric() -> Kernel {
    let info = KernelInfo::new("cpu-symmetric", "reads only the lower triangle, and uses it both ways");
    Kernel::new(info.with_parameter(PARTS), prepare::<f32, true>, prepare::<f64, true>)
}

struct Scatter<T, const SYMMETRIC: bool> {
    windows: Vec<Window<T>>,
    /// The second pass: each thread's rows of Y, and a tile to sum them in.
    shares: Vec<(Range<usize>, Dense<T>)>,
    x: RowMajorX<T>,
}

struct Window<T> {
    matrix_rows: Range<usize>,
    y_rows: Range<usize>,
    sums: Dense<T>,
}

fn prepare<T: Element, const SYMMETRIC: bool>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let (matrix, k, parts) = (setup.matrix, setup.problem.k(), part_count(setup, 1));
    if SYMMETRIC && !matrix.is_symmetric() {
        return Err(Unsupported::NotSymmetric.into());
    }
    if !SYMMETRIC && !setup.problem.is_transposed() {
        return Err(Unsupported::OnlyTranspose.into());
    }
    let window = |matrix_rows: Range<usize>| {
        let y_rows = reach::<T, SYMMETRIC>(matrix, matrix_rows.clone());
        Ok(Window { matrix_rows, sums: row_major_zeros(y_rows.len(), k)?, y_rows })
    };
    let boundaries = Partition::MergePath.boundaries(matrix, parts);
    let windows =
        boundaries.windows(2).map(|pair| window(pair[0].row..pair[1].row)).collect::<Result<_>>()?;
    let share = |part: usize| (matrix.cols() as u64 * part as u64 / parts as u64) as usize;
    let shares = (0..parts).map(|part| Ok((share(part)..share(part + 1), row_major_zeros(TILE_ROWS, k)?)));
    let shares = shares.collect::<Result<_>>()?;
    Ok(Box::new(Scatter::<T, SYMMETRIC> { windows, shares, x: RowMajorX::new(setup)? }))
}

/// The rows of Y that `rows` of the matrix add into.
fn reach<T: Scalar, const SYMMETRIC: bool>(matrix: CsrView<'_, T>, rows: Range<usize>) -> Range<usize> {
    let of_row = |row: usize| {
        let (columns, _) = matrix.row(row);
        if SYMMETRIC {
            Some(columns.first().map_or(row, |&first| row.min(first as usize))..row + 1)
        } else {
            Some(*columns.first()? as usize..*columns.last()? as usize + 1)
        }
    };
    rows.filter_map(of_row).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
}

impl<T: Element, const SYMMETRIC: bool> Algorithm<T> for Scatter<T, SYMMETRIC> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { matrix, executor, alpha, beta, .. } = call;
        let x = self.x.of(call.x, executor, self.windows.len());
        let k = x.shape().cols();
        executor.for_each(&mut self.windows, |window| {
            window.sums.as_mut_slice().fill(T::ZERO);
            let sums = window.sums.as_mut_slice().as_mut_ptr().wrapping_sub(window.y_rows.start * k);
            let routine = AddRows::<T, SYMMETRIC> { matrix, rows: &window.matrix_rows, x, sums };
            // SAFETY: the window covers what its rows reach, the plan checked X, and an executor has its
            // instruction set.
            unsafe {
                match k {
                    1 => routine.run::<Portable<T, 1>, 1, false>(0, 1),
                    _ => dispatch_panels(executor.isa(), routine, k),
                }
            }
        });

        let y = SharedY::new(&mut call.y);
        executor.for_each(&mut self.shares, |(rows, tile)| {
            for first in rows.clone().step_by(TILE_ROWS) {
                let tile = &mut tile.as_mut_slice()[..TILE_ROWS.min(rows.end - first) * k];
                tile.fill(T::ZERO);
                self.windows.iter().for_each(|window| window.add_to(tile, first, k));
                // SAFETY: the shares divide the rows of Y among them.
                unsafe { y.update(first, alpha, tile, beta) };
            }
        });
        Ok(())
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        let total = AtomicU64::new(0);
        if SYMMETRIC {
            setup.executor.for_each(&mut self.windows, |window| {
                total.fetch_add(imbalance(setup.matrix, window.matrix_rows.clone()), Relaxed);
            });
        }
        // Zeros of opposite signs are equal, although their hashes are not.
        if total.into_inner() != 0 && !setup.matrix.is_symmetric() {
            return Err(Unsupported::NotSymmetric.into());
        }
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        let buffers =
            self.windows.iter().map(|window| &window.sums).chain(self.shares.iter().map(|(_, tile)| tile));
        let records = size_of_val(&self.windows[..]) + size_of_val(&self.shares[..]);
        records + buffers.map(|buffer| size_of_val(buffer.as_slice())).sum::<usize>() + self.x.bytes()
    }
}

impl<T: Scalar> Window<T> {
    /// Adds whatever the window has of the rows in `tile`, which start at `first`.
    fn add_to(&self, tile: &mut [T], first: usize, k: usize) {
        let common = first.max(self.y_rows.start);
        if let Some(totals) = tile.get_mut((common - first) * k..)
            && let Some(sums) = self.sums.as_slice().get((common - self.y_rows.start) * k..)
        {
            totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += sum);
        }
    }
}

/// The first pass over one window. `sums` is where row 0 of Y would be, and is valid at every row that
/// `rows` reach; `x` has contiguous rows, one for each row of the matrix.
#[derive(Clone, Copy)]
struct AddRows<'a, T, const SYMMETRIC: bool> {
    matrix: CsrView<'a, T>,
    rows: &'a Range<usize>,
    x: DenseView<'a, T>,
    sums: *mut T,
}

impl<T: Scalar, const SYMMETRIC: bool> PanelRoutine<T> for AddRows<'_, T, SYMMETRIC> {
    const MAX_REGISTERS: usize = if SYMMETRIC { 4 } else { 8 };

    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        self,
        first: usize,
        width: usize,
    ) {
        let (k, x_step) = (self.x.shape().cols(), self.x.shape().row_step());
        let x_row = |row: usize| self.x.as_slice().as_ptr().wrapping_add(row * x_step + first);
        let y_row = |row: usize| self.sums.wrapping_add(row * k + first);
        // SAFETY: the rows of Y used are those that `reach` counts. X is read at rows of the matrix, and at
        // its columns only if it is symmetric, and so square.
        unsafe {
            let zero = Panel::<V, REGISTERS, PARTIAL>::splat(T::ZERO, width);
            for row in self.rows.clone() {
                let (columns, values) = self.matrix.row(row);
                let (own_x, mut own_sum) = (zero.load(x_row(row)), zero);
                for (&column, &value) in columns.iter().zip(values) {
                    let column = column as usize;
                    if SYMMETRIC && column >= row {
                        if column == row {
                            own_sum = own_sum.add_scaled(value, own_x);
                        }
                        break;
                    }
                    if SYMMETRIC {
                        own_sum = own_sum.add_scaled(value, zero.load(x_row(column)));
                    }
                    zero.load(y_row(column)).add_scaled(value, own_x).store(y_row(column));
                }
                // Only later rows add into this one, so it is still zero.
                if SYMMETRIC {
                    own_sum.store(y_row(row));
                }
            }
        }
    }
}
