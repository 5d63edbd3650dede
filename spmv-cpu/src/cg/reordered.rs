//! Solves in an order of its own, in which neighbours lie near each other, if the caller's order misses the cache.

use spmv_core::backend::{Facts, Memory};
use spmv_core::cg::Iterate;
use spmv_core::format::{Buffer, with_capacity};
use spmv_core::{Csr, CsrView, Result, Scalar};

use super::{Hooks, Outcome};
use crate::Executor;
use crate::product::{gains_by_symmetry, miss_rate};

/// From this many misses on x for each entry on, another order is tried,
const MISSES: f64 = 0.1;
/// and it is kept if it leaves at most this share of them.
const LEFT: f64 = 0.5;

/// A symmetric permutation.
pub(super) struct Order {
    /// The caller's row for each of ours,
    old: Vec<u32>,
    /// and ours for each of the caller's.
    new: Vec<u32>,
}

impl Order {
    /// A better order, with the matrix in it. It depends on the matrix alone.
    pub(super) fn find<T: Scalar>(matrix: CsrView<'_, T>) -> Result<Option<(Self, Csr<T>)>> {
        let misses: f64 = miss_rate(matrix, size_of::<T>());
        // That product has an order of its own.
        if misses < MISSES || gains_by_symmetry(matrix) {
            return Ok(None);
        }
        let order: Self = Self::breadth_first(matrix)?;
        let reordered: Csr<T> = order.apply(matrix)?;
        Ok((miss_rate(reordered.view(), size_of::<T>()) <= LEFT * misses).then_some((order, reordered)))
    }

    fn breadth_first<T: Scalar>(matrix: CsrView<'_, T>) -> Result<Self> {
        let rows: usize = matrix.rows();
        let (mut old, mut new): (Vec<u32>, Vec<u32>) = (with_capacity(rows)?, with_capacity(rows)?);
        new.resize(rows, u32::MAX);
        let mut visited: usize = 0;
        for root in 0..rows as u32 {
            let mut neighbours: &[u32] = &[root];
            loop {
                for &row in neighbours {
                    if new[row as usize] == u32::MAX {
                        new[row as usize] = old.len() as u32;
                        old.push(row);
                    }
                }
                let Some(&next) = old.get(visited) else { break };
                (neighbours, visited) = (matrix.row(next as usize).0, visited + 1);
            }
        }
        Ok(Self { old, new })
    }

    fn apply<T: Scalar>(&self, matrix: CsrView<'_, T>) -> Result<Csr<T>> {
        let (rows, entries): (usize, usize) = (matrix.rows(), matrix.nnz());
        let (mut offsets, mut columns, mut values) =
            (with_capacity(rows + 1)?, with_capacity(entries)?, with_capacity(entries)?);
        let mut sorted: Vec<(u32, T)> = Vec::new();
        offsets.push(0);
        for (own_columns, own_values) in self.old.iter().map(|&row| matrix.row(row as usize)) {
            sorted.extend(
                own_columns.iter().map(|&column| self.new[column as usize]).zip(own_values.iter().copied()),
            );
            sorted.sort_unstable_by_key(|entry| entry.0);
            columns.extend(sorted.iter().map(|entry| entry.0));
            values.extend(sorted.drain(..).map(|entry| entry.1));
            offsets.push(columns.len() as u32);
        }
        Csr::new(rows, rows, offsets, columns, values)
    }

    /// Takes a vector from the caller's order into ours.
    fn inward<T: Scalar>(&self, from: &[T], to: &mut [T]) {
        to.iter_mut().zip(&self.old).for_each(|(to, &row)| *to = from[row as usize]);
    }

    pub(super) fn copy_inward<T: Scalar>(&self, from: &[T]) -> Result<Buffer<T>> {
        let mut copy: Buffer<T> = Buffer::zeroed(from.len())?;
        self.inward(from, &mut copy);
        Ok(copy)
    }

    fn outward<T: Scalar>(&self, from: &[T], to: &mut [T]) {
        to.iter_mut().zip(&self.new).for_each(|(to, &row)| *to = from[row as usize]);
    }
}

/// `inner` solves with the matrix in that order.
pub(super) struct Reordered<T, I> {
    inner: I,
    order: Order,
    b: Buffer<T>,
    x: Buffer<T>,
    matrix_bytes: usize,
}

impl<T: Scalar, I> Reordered<T, I> {
    pub(super) fn new(inner: I, order: Order, matrix_bytes: usize, executor: &Executor) -> Result<Self> {
        let rows: usize = order.old.len();
        Ok(Self { inner, order, b: executor.filled(rows, 0)?, x: executor.filled(rows, 0)?, matrix_bytes })
    }
}

impl<T: Scalar, I: Iterate<Executor, T>> Iterate<Executor, T> for Reordered<T, I> {
    fn solve(&mut self, b: &[T], x: &mut [T], hooks: Hooks<'_, [T]>) -> Result<Outcome> {
        let Self { inner, order, .. } = self;
        let (order, mut inward): (&Order, Hooks<'_, [T]>) = (order, Hooks::default());
        if let Some(watch) = hooks.watch {
            inward = inward.with_watcher(watch);
        }
        if let Some(mut precondition) = hooks.precondition {
            let (mut own_r, mut own_z): (Buffer<T>, Buffer<T>) =
                (Buffer::zeroed(b.len())?, Buffer::zeroed(b.len())?);
            inward = inward.with_preconditioner(move |r, z| {
                order.outward(r, &mut own_r);
                precondition(&own_r, &mut own_z).map(|()| order.inward(&own_z, z))
            });
        }
        order.inward(b, &mut self.b);
        order.inward(x, &mut self.x);
        let solved: Result<Outcome> = inner.solve(&self.b, &mut self.x, inward);
        order.outward(&self.x, x);
        solved
    }

    fn facts(&self) -> Facts<'_> {
        let (inner, own): (Facts<'_>, usize) =
            (self.inner.facts(), size_of_val(&*self.order.old) + size_of_val(&*self.b));
        Facts { bytes: inner.bytes + self.matrix_bytes + 2 * own, ..inner }
    }
}
