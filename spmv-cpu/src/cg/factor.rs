//! The preconditioners' numbers: the diagonal's reciprocals, or an L for `M = L L'`. They read only the lower triangle.

use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use spmv_core::cg::with_least_shift;
use spmv_core::format::Buffer;
use spmv_core::triangular::{Flaw, TriangleView, invert};
use spmv_core::{Csr, CsrView, Result, Scalar};

use super::Preconditioner;
use crate::Executor;
use crate::triangular::{Schedule, Sweep, Waiting};

/// The rows, or entries, that one thread takes in one go.
const CHUNK: usize = 1 << 13;
/// The bits of a slot in the table of a row's columns.
const TABLE_BITS: u32 = 12;
/// The place that such a slot has if several columns fall on it.
const SEVERAL: u32 = u32::MAX;

/// Jacobi's weights, unless they are all the same, which changes no iterate.
pub(super) fn jacobi<T: Scalar>(matrix: CsrView<'_, T>, executor: &Executor) -> Result<Option<Buffer<T>>> {
    let weights: Buffer<T> = inverse_diagonal(matrix, executor)?;
    Ok(weights.iter().any(|&weight| weight != weights[0]).then_some(weights))
}

/// Refuses the first diagonal entry that is not positive.
fn inverse_diagonal<T: Scalar>(matrix: CsrView<'_, T>, executor: &Executor) -> Result<Buffer<T>> {
    let triangle: TriangleView<'_, T> = TriangleView { matrix, is_upper: false, is_unit: false };
    let inverse = |row: usize| match invert(row, triangle.diagonal(row, triangle.count_others(row)))? {
        inverse if inverse.to_f64() > 0.0 => Ok(inverse),
        _ => Err(Flaw::NotPositive.at(row)),
    };
    let mut inverses: Buffer<T> = Buffer::zeroed(matrix.rows())?;
    executor.for_each_chunk(&mut inverses, CHUNK, |chunk, own| {
        (chunk * CHUNK..).zip(own).for_each(|(row, slot)| *slot = inverse(row).unwrap_or(T::ZERO));
    });
    inverses.iter().position(|&inverse| inverse == T::ZERO).map(inverse).transpose().map(|_| inverses)
}

pub(super) struct Factor<T> {
    pub(super) lower: Csr<T>,
    /// That of `lower`, if the factorisation needed one.
    pub(super) schedule: Option<Schedule>,
}

impl<T: Scalar> Factor<T> {
    pub(super) fn new(matrix: CsrView<'_, T>, kind: Preconditioner, executor: &Executor) -> Result<Self> {
        let mut inverses: Buffer<T> = inverse_diagonal(matrix, executor)?;
        let mut lower: Csr<T> = TriangleView { matrix, is_upper: false, is_unit: false }.to_csr()?;
        if kind == Preconditioner::GaussSeidel {
            // `(D + L) inv(D) (D + L')`, with a root of D on each side.
            inverses.iter_mut().for_each(|inverse| *inverse = T::from_f64(inverse.to_f64().sqrt()));
            let (_, columns, values) = lower.parts_mut();
            executor.for_each_chunk(values, CHUNK, |chunk, values| {
                let columns = &columns[chunk * CHUNK..];
                values
                    .iter_mut()
                    .zip(columns)
                    .for_each(|(value, &column)| *value = *value * inverses[column as usize]);
            });
            return Ok(Self { lower, schedule: None });
        }
        let triangle: TriangleView<'_, T> =
            TriangleView { matrix: lower.view(), is_upper: false, is_unit: false };
        let lengths: Buffer<u32> = Sweep::measure(triangle, executor)?;
        let mut schedule: Schedule =
            Schedule::new(&Sweep::new(triangle, &lengths), Waiting::ForInputs, executor)?;
        with_least_shift(|shift| Ok(factorise(matrix, shift, &mut lower, &mut schedule, executor)))?;
        Ok(Self { lower, schedule: Some(schedule) })
    }
}

/// Gives `lower`, which has the pattern of `matrix`'s lower triangle and the schedule's, the values of IC(0). Returns
/// the first row without a positive pivot, if there is one.
fn factorise<T: Scalar>(
    matrix: CsrView<'_, T>,
    shift: f64,
    lower: &mut Csr<T>,
    schedule: &mut Schedule,
    executor: &Executor,
) -> Option<usize> {
    let (offsets, columns, values) = lower.parts_mut();
    let (values, failed): (AtomicPtr<T>, AtomicUsize) = (values.as_mut_ptr().into(), usize::MAX.into());
    let entries = |row: usize| offsets[row] as usize..offsets[row + 1] as usize;
    schedule.run(executor, |rows| {
        let mut table: [u32; 1 << TABLE_BITS] = [0; _];
        // A row after one that has failed is of no use, and an earlier one needs only earlier ones.
        for row in rows.filter(|&row| row < failed.load(Relaxed)) {
            let earlier = |row: usize| {
                // SAFETY: this is asked only for rows that `row` needs, which the schedule has had finished.
                (&columns[entries(row)], unsafe {
                    slice::from_raw_parts(values.load(Relaxed).add(entries(row).start), entries(row).len())
                })
            };
            // SAFETY: each row is in one task, and no other reads it before that is finished.
            let own: &mut [T] = unsafe {
                slice::from_raw_parts_mut(values.load(Relaxed).add(entries(row).start), entries(row).len())
            };
            own.copy_from_slice(&matrix.row(row).1[..own.len()]);
            if !factorise_row((&columns[entries(row)], own), shift, earlier, &mut table) {
                failed.fetch_min(row, Relaxed);
            }
        }
    });
    Some(failed.into_inner()).filter(|&row| row != usize::MAX)
}

/// Turns a row of the matrix into that of the factor, and tells whether its pivot is positive. The table is all zeros
/// before and after. In between, it gives the place of each of the row's columns, counted from 1.
fn factorise_row<'f, T: Scalar>(
    (columns, values): (&[u32], &mut [T]),
    shift: f64,
    earlier: impl Fn(usize) -> (&'f [u32], &'f [T]),
    table: &mut [u32; 1 << TABLE_BITS],
) -> bool {
    let slot = |column: u32| (column.wrapping_mul(0x9e37_79b1) >> (u32::BITS - TABLE_BITS)) as usize;
    let others: usize = columns.len() - 1;
    let mut pivot: f64 = (1.0 + shift) * values[others].to_f64();
    for (place, &column) in columns[..others].iter().enumerate() {
        let (their_columns, their_values) = earlier(column as usize);
        let theirs: usize = their_columns.len() - 1;
        let mut rest: f64 = values[place].to_f64();
        if theirs > 8 * place {
            // A hub's row must not be walked for each of its many neighbours.
            for (own, value) in columns[..place].iter().zip(&*values) {
                rest -= their_columns
                    .binary_search(own)
                    .map_or(0.0, |at| value.to_f64() * their_values[at].to_f64());
            }
        } else {
            let entries = their_columns[..theirs].iter().zip(their_values).rev();
            for (&their_column, their_value) in
                entries.take_while(|&(&their_column, _)| their_column >= columns[0])
            {
                let at: usize = match table[slot(their_column)] {
                    SEVERAL => columns.binary_search(&their_column).unwrap_or(0),
                    counted => counted.saturating_sub(1) as usize,
                };
                rest -= f64::from(u8::from(columns[at] == their_column))
                    * values[at].to_f64()
                    * their_value.to_f64();
            }
        }
        values[place] = T::from_f64(rest / their_values[theirs].to_f64());
        pivot -= values[place].to_f64().powi(2);
        table[slot(column)] = if table[slot(column)] == 0 { place as u32 + 1 } else { SEVERAL };
    }
    columns.iter().for_each(|&column| table[slot(column)] = 0);
    // What is left of the diagonal must be more than its rounding.
    let is_positive: bool = pivot > 4.0 * T::EPSILON * values[others].to_f64();
    values[others] = T::from_f64(pivot.sqrt());
    is_positive
}
