//! Writes and reads the stream of halfwords.

use spmv_core::Scalar;

use crate::triangular::Sweep;
use crate::triangular::schedule::{LANES, NODE, Unit};

/// The halfwords of a header: the rows of a unit and its width, the count, and the length in two.
const HEADER: usize = 4;

/// Nodes of one shape, or one strip.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// Those of each unit.
    pub(super) rows: usize,
    pub(super) is_wide: bool,
    /// The distances of each unit.
    pub(super) len: usize,
    pub(super) count: usize,
}

impl Run {
    pub(super) fn of(units: &[Unit]) -> Self {
        Self { rows: units[0].rows(), is_wide: units[0].is_wide, len: units[0].len(), count: units.len() }
    }

    #[inline(always)]
    pub(super) fn is_strip(self) -> bool {
        self.rows > NODE
    }

    #[inline(always)]
    pub(super) fn unit_words(self) -> usize {
        2 + (self.len << usize::from(self.is_wide))
    }

    #[inline(always)]
    pub(super) fn unit_values(self) -> usize {
        self.rows * self.len + if self.is_strip() { self.rows } else { self.rows * (self.rows + 1) / 2 }
    }

    #[inline(always)]
    pub(super) fn words(self) -> usize {
        HEADER + self.count * self.unit_words()
    }

    #[inline(always)]
    pub(super) fn values(self) -> usize {
        self.count * self.unit_values()
    }
}

/// The units of each run.
pub(super) fn group(units: &[Unit]) -> impl Iterator<Item = &[Unit]> {
    let alike = units.chunk_by(|left, right| left.shape() == right.shape() && !left.is_strip());
    alike.flat_map(|alike| alike.chunks(u16::MAX.into()))
}

/// Fills `words`, which has just the room.
pub(super) fn encode<T: Scalar>(sweep: &Sweep<'_, T>, units: &[Unit], mut words: &mut [u16]) {
    let halves = |number: u32| bytemuck::cast::<u32, [u16; 2]>(number);
    for units in group(units) {
        let run: Run = Run::of(units);
        let (header, bodies) =
            words.split_off_mut(..run.words()).expect("it has the room").split_at_mut(HEADER);
        let [low, high]: [u16; 2] = halves(run.len as u32);
        header.copy_from_slice(&[
            (run.rows as u16) << 1 | u16::from(run.is_wide),
            run.count as u16,
            low,
            high,
        ]);
        for (unit, body) in units.iter().zip(bodies.chunks_exact_mut(run.unit_words())) {
            let (row, columns): (u32, &[u32]) =
                (sweep.flip(unit.first()) as u32, sweep.columns(unit.first()));
            let distances = (0..run.len).map(|number| sweep.nth(columns, number).wrapping_sub(row));
            body[..2].copy_from_slice(&halves(row));
            match run.is_wide {
                true => body[2..]
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(distances)
                    .for_each(|(to, distance)| *to = halves(distance)),
                false => body[2..].iter_mut().zip(distances).for_each(|(to, distance)| *to = distance as u16),
            }
        }
    }
}

/// A unit's halfwords.
#[derive(Clone, Copy)]
pub(super) struct Body(pub(super) *const u16);

impl Body {
    /// # Safety
    /// The pointer is that of a unit.
    #[inline(always)]
    pub(super) unsafe fn row(self) -> usize {
        // SAFETY: a unit starts with its row.
        unsafe { self.0.cast::<u32>().read_unaligned() as usize }
    }

    /// From the unit's first row to one that it needs.
    ///
    /// # Safety
    /// The pointer is that of a unit, which has that width and that many distances.
    #[inline(always)]
    pub(super) unsafe fn distance(self, is_wide: bool, number: usize) -> isize {
        // SAFETY: the distances follow the row.
        unsafe {
            match is_wide {
                true => self.0.add(2).cast::<i32>().add(number).read_unaligned() as isize,
                false => self.0.add(2).cast::<i16>().add(number).read() as isize,
            }
        }
    }
}

/// One row of any unit.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) row: usize,
    /// The row that its distances are from.
    pub(super) anchor: usize,
    pub(super) body: Body,
    pub(super) is_wide: bool,
    pub(super) len: usize,
    /// The slot of the value for its first distance, and the step to the next.
    pub(super) slot: usize,
    pub(super) stride: usize,
    /// How many earlier rows of its own node it needs. Their values start at `tail`, and the reciprocal follows.
    pub(super) inner: usize,
    pub(super) tail: usize,
}

/// The runs that `encode` wrote, each with its first unit.
#[derive(Clone)]
pub(super) struct Runs<'a>(&'a [u16]);

impl<'a> Runs<'a> {
    pub(super) fn new(words: &'a [u16]) -> Self {
        Self(words)
    }

    /// In the order of solving.
    #[inline(always)]
    pub(super) fn for_each_row(self, is_upper: bool, mut visit: impl FnMut(Row)) {
        let mut start: usize = 0;
        for (run @ Run { rows, is_wide, len, .. }, Body(first_body)) in self {
            for unit in 0..run.count {
                let body: Body = Body(first_body.wrapping_add(unit * run.unit_words()));
                // SAFETY: the iterator has checked that the stream holds the run.
                let first: usize = unsafe { body.row() };
                for place in 0..rows {
                    let row: usize = if is_upper { first - place } else { first + place };
                    let (anchor, slot, stride, inner, tail) = if run.is_strip() {
                        let lane: usize = if is_upper { LANES - 1 - place % LANES } else { place % LANES };
                        let slot: usize = start + place / LANES * LANES * (len + 1) + lane;
                        (row, slot, LANES, 0, slot + LANES * len)
                    } else {
                        (first, start + place, rows, place, start + rows * len + place * (place + 1) / 2)
                    };
                    visit(Row { row, anchor, body, is_wide, len, slot, stride, inner, tail });
                }
                start += run.unit_values();
            }
        }
    }
}

impl Iterator for Runs<'_> {
    type Item = (Run, Body);

    #[inline(always)]
    fn next(&mut self) -> Option<(Run, Body)> {
        let (&[shape, count, low, high], bodies) = self.0.split_first_chunk::<HEADER>()?;
        let len: usize = bytemuck::cast::<[u16; 2], u32>([low, high]) as usize;
        let run: Run = Run { rows: (shape >> 1).into(), is_wide: shape & 1 == 1, len, count: count.into() };
        self.0 = &self.0[run.words()..];
        Some((run, Body(bodies.as_ptr())))
    }
}
