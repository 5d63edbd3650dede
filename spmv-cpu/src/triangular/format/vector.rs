//! The loops for one contiguous right-hand side.
//!
//! # Safety
//! Every function here needs what [`Format::solve`](super::Format::solve) does, and a source at its run's values.

use std::array;

use spmv_core::Scalar;

use super::Source;
use super::runs::{Body, Run, Runs};
use crate::simd::{CACHE_LINE, prefetch, prefetch_far};
use crate::triangular::schedule::{LANES, WINDOW};

/// How many bytes ahead a stream is fetched. The processor's own prefetching stalls on short tasks and runs.
const LEAD: usize = 2048;

/// Fetches what lies [`LEAD`] ahead of the `count` elements at `start`.
#[inline(always)]
fn fetch_ahead<E>(start: *const E, count: usize) {
    (0..count * size_of::<E>())
        .step_by(CACHE_LINE)
        .for_each(|byte| prefetch(start.wrapping_byte_add(LEAD + byte)));
}

/// `y = alpha inv(T) x`. The two may be the same.
#[derive(Clone, Copy)]
pub(super) struct Vector<T> {
    pub(super) alpha: T,
    pub(super) x: *const T,
    pub(super) y: *mut T,
}

impl<T: Scalar> Vector<T> {
    #[inline(always)]
    pub(super) unsafe fn solve<const SOLE: bool>(
        self,
        runs: Runs<'_>,
        mut source: Source<T, SOLE>,
        is_upper: bool,
    ) {
        let way: isize = if is_upper { -1 } else { 1 };
        for (run, body) in runs {
            // SAFETY: the module's conditions, and each loop gets the shape that it is for.
            unsafe {
                match (run.rows, run.is_wide) {
                    (1, false) => self.nodes::<1, false, SOLE>(run, body, source, way),
                    (1, true) => self.nodes::<1, true, SOLE>(run, body, source, way),
                    (2, false) => self.nodes::<2, false, SOLE>(run, body, source, way),
                    (2, true) => self.nodes::<2, true, SOLE>(run, body, source, way),
                    (3, false) => self.nodes::<3, false, SOLE>(run, body, source, way),
                    (3, true) => self.nodes::<3, true, SOLE>(run, body, source, way),
                    (4, false) => self.nodes::<4, false, SOLE>(run, body, source, way),
                    (4, true) => self.nodes::<4, true, SOLE>(run, body, source, way),
                    _ if is_upper => self.strip::<true, SOLE>(run, body, source),
                    _ => self.strip::<false, SOLE>(run, body, source),
                }
            }
            source = source.skip(run.values());
        }
    }

    #[inline(always)]
    unsafe fn nodes<const ROWS: usize, const WIDE: bool, const SOLE: bool>(
        self,
        run: Run,
        mut body: Body,
        mut source: Source<T, SOLE>,
        way: isize,
    ) {
        for _ in 0..run.count {
            // SAFETY: the module's conditions. A node's rows and distances stay within the triangle.
            unsafe {
                let (x, y): (*const T, *mut T) = (self.x.add(body.row()), self.y.add(body.row()));
                // A window's rows come in no order that the processor could follow into the next one.
                [x, y]
                    .into_iter()
                    .for_each(|vector| prefetch_far(vector.wrapping_offset(way * WINDOW as isize)));
                prefetch(body.0.wrapping_byte_add(LEAD));
                if !SOLE {
                    fetch_ahead(source.stream, ROWS * (run.len + 1));
                }
                let mut rests: [T; ROWS] = array::from_fn(|row| self.alpha * *x.offset(way * row as isize));
                for number in 0..run.len {
                    let known: T = *y.offset(body.distance(WIDE, number));
                    rests = array::from_fn(|row| rests[row] - source.entry(number * ROWS + row) * known);
                }
                source = source.skip(run.len * ROWS);
                for row in 0..ROWS {
                    let rest: T =
                        (0..row).fold(rests[row], |rest, inner| rest - source.entry(inner) * rests[inner]);
                    rests[row] = rest * source.inverse(row);
                    *y.offset(way * row as isize) = rests[row];
                    source = source.skip(row + 1);
                }
                body = Body(body.0.add(2 + (run.len << usize::from(WIDE))));
            }
        }
    }

    /// Takes the far terms of eight rows at once, and then the near ones row by row.
    #[inline(always)]
    unsafe fn strip<const UPPER: bool, const SOLE: bool>(
        self,
        Run { rows, len, .. }: Run,
        body: Body,
        mut source: Source<T, SOLE>,
    ) {
        // SAFETY: the module's conditions. Each row of a strip needs the rows at its distances, and a far one lies
        // before all eight.
        unsafe {
            let far: usize =
                (0..len).take_while(|&number| body.distance(true, number).unsigned_abs() >= LANES).count();
            let is_chain: bool = far + 1 == len && body.distance(true, far).abs() == 1;
            let mut last: T =
                if is_chain { *self.y.add(body.row()).offset(body.distance(true, far)) } else { T::ZERO };
            for done in (0..rows).step_by(LANES) {
                let lowest: usize = if UPPER { body.row() - done - (LANES - 1) } else { body.row() + done };
                let (x, y): (*const T, *mut T) = (self.x.add(lowest), self.y.add(lowest));
                let lead: isize = if UPPER { -(LEAD as isize) } else { LEAD as isize };
                [x, y].into_iter().for_each(|vector| prefetch(vector.wrapping_byte_offset(lead)));
                if !SOLE {
                    fetch_ahead(source.stream, LANES * (len + 1));
                }
                let mut rests: [T; LANES] = array::from_fn(|lane| self.alpha * *x.add(lane));
                for number in 0..far {
                    let known: [T; LANES] = y.offset(body.distance(true, number)).cast::<[T; LANES]>().read();
                    rests = array::from_fn(|lane| {
                        rests[lane] - source.entry(number * LANES + lane) * known[lane]
                    });
                }
                let lanes: [usize; LANES] =
                    array::from_fn(|place| if UPPER { LANES - 1 - place } else { place });
                if is_chain {
                    for lane in lanes {
                        last = (rests[lane] - source.entry(far * LANES + lane) * last)
                            * source.inverse(len * LANES + lane);
                        *y.add(lane) = last;
                    }
                } else {
                    for lane in lanes {
                        let term = |number: usize| {
                            source.entry(number * LANES + lane)
                                * *y.add(lane).offset(body.distance(true, number))
                        };
                        let rest: T = (far..len).fold(rests[lane], |rest, number| rest - term(number));
                        *y.add(lane) = rest * source.inverse(len * LANES + lane);
                    }
                }
                source = source.skip((len + 1) * LANES);
            }
        }
    }
}
