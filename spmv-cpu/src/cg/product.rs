//! The product, fused with the dot product that follows it.

use std::ops::Range;

use rayon::prelude::*;
use spmv_core::{CsrHandle, CsrView, Error, Result, Scalar};

use super::vectors::{Vectors, dot};
use crate::{Executor, Plan, Problem, product};

/// From this many rows on, the vectors leave the caches between two passes.
const LONG: usize = 1 << 20;
/// With longer rows, the vectors are a small part of the traffic.
const SHORT_ROW: usize = 32;
/// The rows of a panel. Its parts of both vectors fit a core's own cache.
const PANEL: usize = 1 << 14;

/// `y = A x` and `x' y` in one step, for a square matrix.
#[derive(Debug)]
pub struct Product<'a, T> {
    executor: Executor,
    rows: usize,
    plans: Plans<'a, T>,
}

#[derive(Debug)]
enum Plans<'a, T> {
    /// The dot product is a pass of its own.
    Whole(Box<Plan<'a, T>>, Vectors),
    Panels(Vec<Panel<'a, T>>),
}

/// Rows that one thread multiplies, and sums while they are in its cache.
#[derive(Debug)]
struct Panel<'a, T> {
    rows: Range<usize>,
    plan: Plan<'a, T>,
    sum: Result<f64>,
}

impl<'a, T: Scalar> Product<'a, T> {
    /// Plans it for `executor`.
    pub fn new(matrix: impl Into<CsrView<'a, T>>, executor: &Executor) -> Result<Self> {
        let matrix: CsrView<'a, T> = matrix.into();
        let (rows, cols): (usize, usize) = (matrix.rows(), matrix.cols());
        if rows != cols {
            return Err(Error::Shape(format!("`x' A x` needs a square matrix, and this is {rows} x {cols}")));
        }
        let needs_all_rows = || product::is_scattered(matrix, 1) || product::gains_by_symmetry(matrix);
        if rows < LONG || matrix.nnz() / rows >= SHORT_ROW || needs_all_rows() {
            return Self::whole(matrix.into(), executor);
        }
        let (auto, alone) = (product::auto(), Executor::unpinned(1)?.with_isa(executor.isa())?);
        let panel = |first: usize| {
            let rows: Range<usize> = first..rows.min(first + PANEL);
            Ok(Panel {
                plan: auto.prepare(matrix.row_range(rows.clone())?, &Problem::new(1), &alone)?,
                rows,
                sum: Ok(0.0),
            })
        };
        let panels: Vec<Panel<'a, T>> =
            (0..rows).into_par_iter().step_by(PANEL).map(panel).collect::<Result<_>>()?;
        Ok(Self { executor: executor.clone(), rows, plans: Plans::Panels(panels) })
    }

    /// With one plan for a square matrix.
    pub(super) fn whole(matrix: CsrHandle<'a, T>, executor: &Executor) -> Result<Self> {
        let plan: Plan<'a, T> = product::auto().prepare(matrix, &Problem::new(1), executor)?;
        Ok(Self {
            executor: executor.clone(),
            rows: plan.shape().0,
            plans: Plans::Whole(plan.into(), Vectors::new(executor)),
        })
    }

    /// Sets `y = A x`, and returns `x' y`.
    pub fn mul_dot(&mut self, x: &[T], y: &mut [T]) -> Result<f64> {
        if x.len() != self.rows || y.len() != self.rows {
            let (x, y, rows): (usize, usize, usize) = (x.len(), y.len(), self.rows);
            return Err(Error::Shape(format!("x and y have {x} and {y} elements, and must have {rows}")));
        }
        match &mut self.plans {
            Plans::Whole(plan, vectors) => plan.mul(x, &mut *y).map(|()| vectors.dot(x, y)),
            Plans::Panels(panels) => {
                let isa = self.executor.isa();
                // SAFETY: the panels' rows follow each other up to the length of y, and the instruction set is the
                // processor's.
                unsafe {
                    self.executor.for_each_piece(
                        panels,
                        y,
                        |panel| panel.rows.clone(),
                        |Panel { rows, plan, sum }, y| {
                            *sum = plan.mul(x, &mut *y).map(|()| {
                                isa.widen(
                                    #[inline(always)]
                                    || dot(&x[rows.clone()], y),
                                )
                            });
                        },
                    );
                }
                panels.iter_mut().map(|panel| std::mem::replace(&mut panel.sum, Ok(0.0))).sum()
            }
        }
    }

    /// The memory that it holds beyond the caller's matrix.
    pub fn bytes(&self) -> usize {
        match &self.plans {
            Plans::Whole(plan, _) => plan.bytes(),
            Plans::Panels(panels) => panels.iter().map(|panel| panel.plan.bytes()).sum(),
        }
    }
}
