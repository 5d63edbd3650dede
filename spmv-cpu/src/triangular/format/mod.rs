//! A triangle's entries in the order of its schedule, as two streams that a task reads from start to end.
//!
//! The stream of halfwords is a list of runs. Each has a header, and then for each of its units the first row and the
//! distances from that to the rows that it needs, farthest first. The stream of values has, for a node of g rows, g
//! values for each distance and then the node's own small triangle by rows; and for each eight rows of a strip, eight
//! values for each distance and eight for the diagonal. The diagonal is stored as reciprocals.

mod columns;
mod runs;
mod vector;

use std::ops::Range;

pub(super) use columns::Columns;
use runs::{Run, Runs};
use spmv_core::format::Buffer;
use spmv_core::{Result, Scalar};

use super::Sweep;
use super::schedule::{Schedule, Unit};
use crate::{Executor, Isa};

pub(super) struct Format<T> {
    words: Buffer<u16>,
    values: Values<T>,
    parts: Vec<Part>,
    is_upper: bool,
}

enum Values<T> {
    Stream(Buffer<T>),
    /// The one value off the diagonal, and the one reciprocal on it.
    Sole([T; 2]),
}

/// A task's ranges of the two streams.
#[derive(Clone, Default)]
struct Part {
    words: Range<usize>,
    values: Range<usize>,
}

impl<T: Scalar> Format<T> {
    /// The diagonal has been checked.
    pub(super) fn new(
        sweep: &Sweep<'_, T>,
        Schedule { units, tasks, .. }: &Schedule,
        executor: &Executor,
    ) -> Result<Self> {
        let mut parts: Vec<(&[Unit], Part)> =
            tasks.iter().map(|task| (&units[task.clone()], Part::default())).collect();
        executor.for_each(&mut parts, |(units, part)| {
            for run in runs::group(units).map(Run::of) {
                (part.words.end, part.values.end) =
                    (part.words.end + run.words(), part.values.end + run.values());
            }
        });
        let mut all: Part = Part::default();
        for (_, part) in &mut parts {
            part.words = all.words.end..all.words.end + part.words.end;
            part.values = all.values.end..all.values.end + part.values.end;
            all = part.clone();
        }
        let mut words: Buffer<u16> = Buffer::zeroed(all.words.end)?;
        // SAFETY: the parts follow each other, up to that length.
        unsafe {
            let encode = |(units, _): &mut (&[Unit], Part), own: &mut [u16]| runs::encode(sweep, units, own);
            executor.for_each_piece(&mut parts, &mut words, |(_, part)| part.words.clone(), encode);
        }
        let parts: Vec<Part> = parts.into_iter().map(|(_, part)| part).collect();
        let mut format: Self =
            Self { words, values: Values::Sole([T::ZERO; 2]), parts, is_upper: sweep.triangle.is_upper };
        format.fill(sweep, executor).map(|()| format)
    }

    /// Takes the values of `sweep`, which has the same pattern and a checked diagonal. On an error it is unchanged.
    pub(super) fn fill(&mut self, sweep: &Sweep<'_, T>, executor: &Executor) -> Result<()> {
        if let Some(sole) = sweep.sole_values(executor) {
            self.values = Values::Sole(sole);
            return Ok(());
        }
        if let Values::Sole(_) = self.values {
            self.values =
                Values::Stream(Buffer::zeroed(self.parts.last().map_or(0, |part| part.values.end))?);
        }
        let Self { words, values: Values::Stream(values), parts, is_upper } = self else { unreachable!() };
        let fill = |part: &mut Part, slots: &mut [T]| {
            Runs::new(&words[part.words.clone()]).for_each_row(*is_upper, |row| {
                let own: &[T] = &sweep.triangle.matrix.values()[sweep.others(row.row)];
                (0..row.len)
                    .for_each(|number| slots[row.slot + number * row.stride] = sweep.nth(own, number));
                (0..row.inner).for_each(|number| slots[row.tail + number] = sweep.nth(own, row.len + number));
                slots[row.tail + row.inner] = sweep.inverse(row.row).expect("the diagonal has been checked");
            });
        };
        // SAFETY: the parts follow each other, up to the stream's length.
        unsafe { executor.for_each_piece(parts, values, |part| part.values.clone(), fill) };
        Ok(())
    }

    /// Solves the rows of one task.
    ///
    /// # Safety
    /// The processor has `isa`. The operands have a row for each of the triangle's. Those that the task needs have been
    /// solved, and no other thread uses its own meanwhile.
    pub(super) unsafe fn solve(&self, task: usize, operands: &Columns<T>, isa: Isa) {
        let part: &Part = &self.parts[task];
        let runs: Runs<'_> = Runs::new(&self.words[part.words.clone()]);
        // SAFETY: the caller's conditions, and these are the values of those runs.
        unsafe {
            match self.values {
                Values::Sole(sole) => solve(
                    runs,
                    Source::<T, true> { stream: sole.as_ptr(), sole },
                    operands,
                    self.is_upper,
                    isa,
                ),
                Values::Stream(ref stream) => {
                    let source: Source<T, false> =
                        Source { stream: stream[part.values.clone()].as_ptr(), sole: [T::ZERO; 2] };
                    solve(runs, source, operands, self.is_upper, isa);
                }
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let values: usize =
            if let Values::Stream(stream) = &self.values { size_of_val(&**stream) } else { 0 };
        size_of_val(&*self.words) + size_of_val(&*self.parts) + values
    }
}

/// # Safety
/// As for [`Format::solve`], and `source` has the values of `runs`.
unsafe fn solve<T: Scalar, const SOLE: bool>(
    runs: Runs<'_>,
    source: Source<T, SOLE>,
    operands: &Columns<T>,
    is_upper: bool,
    isa: Isa,
) {
    // SAFETY: the caller's conditions.
    unsafe {
        match operands.as_vectors() {
            // The task's streams stay in the cache from one column to the next.
            Some(vectors) => vectors.for_each(|vector| {
                isa.widen(
                    #[inline(always)]
                    || vector.solve(runs.clone(), source, is_upper),
                );
            }),
            None => isa.widen(
                #[inline(always)]
                || operands.solve(runs, source, is_upper),
            ),
        }
    }
}

/// A place in the stream of values, or the sole values.
#[derive(Clone, Copy)]
struct Source<T, const SOLE: bool> {
    stream: *const T,
    sole: [T; 2],
}

impl<T: Scalar, const SOLE: bool> Source<T, SOLE> {
    /// # Safety
    /// The stream has that slot.
    #[inline(always)]
    unsafe fn entry(self, slot: usize) -> T {
        // SAFETY: the caller's condition.
        if SOLE { self.sole[0] } else { unsafe { *self.stream.add(slot) } }
    }

    /// # Safety
    /// The stream has that slot.
    #[inline(always)]
    unsafe fn inverse(self, slot: usize) -> T {
        // SAFETY: the caller's condition.
        if SOLE { self.sole[1] } else { unsafe { *self.stream.add(slot) } }
    }

    #[inline(always)]
    fn skip(self, slots: usize) -> Self {
        Self { stream: self.stream.wrapping_add(slots), ..self }
    }
}
