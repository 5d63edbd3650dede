//! Finds the neighbouring rows that are solved together.

use std::ops::Range;

use spmv_core::Scalar;

use crate::Executor;
use crate::triangular::Sweep;

/// The most rows of a node.
pub(in crate::triangular) const NODE: usize = 4;
/// A strip is a multiple of this many rows.
pub(in crate::triangular) const LANES: usize = 8;
/// The fewest and the most rows of a strip.
const STRIP: [usize; 2] = [2 * LANES, 32 * LANES];
/// Rows with fewer entries share too little to be worth a shape of their own.
const SHARED: usize = 4;
/// What a row costs besides its entries, in entries.
const ROW_WORK: usize = 3;
/// The steps that one thread looks at in one go.
const CHUNK: usize = 3 << 12;

/// Either a node, whose rows need the same rows and each other, or a strip, whose rows repeat one stencil.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::triangular) struct Unit {
    first: u32,
    /// The entries of the first row, off the diagonal.
    len: u32,
    rows: u16,
    /// Whether a distance to a needed row takes more than 16 bits. A strip's always does.
    pub(in crate::triangular) is_wide: bool,
}

impl Unit {
    pub(in crate::triangular) fn first(self) -> usize {
        self.first as usize
    }

    pub(in crate::triangular) fn len(self) -> usize {
        self.len as usize
    }

    pub(in crate::triangular) fn rows(self) -> usize {
        self.rows.into()
    }

    pub(in crate::triangular) fn steps(self) -> Range<usize> {
        self.first()..self.first() + self.rows()
    }

    pub(in crate::triangular) fn is_strip(self) -> bool {
        self.rows() > NODE
    }

    /// Units of one shape run through the same branches.
    pub(in crate::triangular) fn shape(self) -> (u16, bool, u32) {
        (self.rows, self.is_wide, self.len)
    }

    /// Roughly its time, in that of one entry.
    pub(super) fn work(self) -> usize {
        self.rows() * (self.len() + ROW_WORK)
    }

    /// Calls `visit` on the numbers that `table` has for the steps that it needs, and perhaps for its own.
    #[inline]
    pub(super) fn for_needs<T: Scalar>(
        self,
        sweep: &Sweep<'_, T>,
        table: &[u32],
        mut visit: impl FnMut(u32),
    ) {
        let needed = sweep.columns(self.first()).iter().map(|&column| sweep.flip(column as usize));
        match self.is_strip() {
            true => {
                needed.for_each(|step| table[step..][..self.rows()].iter().for_each(|&number| visit(number)))
            }
            false => needed.for_each(|step| visit(table[step])),
        }
    }
}

/// All steps, in their order.
pub(super) fn units<T: Scalar>(sweep: &Sweep<'_, T>, executor: &Executor) -> Vec<Unit> {
    let mut chunks: Vec<Vec<Unit>> = vec![Vec::new(); sweep.steps().div_ceil(CHUNK)];
    executor.for_each_chunk(&mut chunks, 1, |chunk, found| {
        let (mut step, end): (usize, usize) = (chunk * CHUNK, sweep.steps().min((chunk + 1) * CHUNK));
        while step < end {
            let unit: Unit = unit_at(sweep, step, end);
            found[0].push(unit);
            step += unit.rows();
        }
    });
    chunks.concat()
}

fn unit_at<T: Scalar>(sweep: &Sweep<'_, T>, first: usize, end: usize) -> Unit {
    let len: usize = sweep.columns(first).len();
    let run = |most: usize, follows: fn(&Sweep<'_, T>, usize) -> bool| {
        1 + (first + 1..end.min(first + most)).take_while(|&step| follows(sweep, step)).count()
    };
    let rows: usize = match run(STRIP[1], is_shifted) {
        shifted if shifted >= STRIP[0] => shifted / LANES * LANES,
        _ if len >= SHARED => run(NODE, is_extended),
        _ => 1,
    };
    let is_far: bool = sweep.reach(first).is_some_and(|(farthest, _)| first - farthest > i16::MAX as usize);
    Unit { first: first as u32, len: len as u32, rows: rows as u16, is_wide: is_far || rows > NODE }
}

/// Whether `step` needs rows at the same distances as the step before it.
fn is_shifted<T: Scalar>(sweep: &Sweep<'_, T>, step: usize) -> bool {
    let (before, own): (&[u32], &[u32]) = (sweep.columns(step - 1), sweep.columns(step));
    let shift: u32 = if sweep.triangle.is_upper { u32::MAX } else { 1 };
    before.len() == own.len()
        && before.iter().zip(own).all(|(before, &own)| before.wrapping_add(shift) == own)
}

/// Whether `step` needs the step before it, and just what that one needs.
fn is_extended<T: Scalar>(sweep: &Sweep<'_, T>, step: usize) -> bool {
    let (before, own): (&[u32], &[u32]) = (sweep.columns(step - 1), sweep.columns(step));
    let parts = if sweep.triangle.is_upper { own.split_first() } else { own.split_last() };
    parts.is_some_and(|(&nearest, others)| nearest as usize == sweep.flip(step - 1) && others == before)
}
