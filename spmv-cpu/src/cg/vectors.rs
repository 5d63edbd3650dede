//! A Krylov method's vector work, in as few passes as it allows.

use std::array;
use std::ops::Range;
use std::slice::from_raw_parts_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use spmv_core::Scalar;

use crate::Executor;

/// The elements of one partial sum. It is fixed, so that the threads change no bit.
const CHUNK: usize = 1 << 13;
/// The sums that run side by side within it.
const LANES: usize = 16;

/// Threaded passes over vectors. Sums are in `f64`, and have the same bits on any threads and processor.
///
/// # Panics
/// Each method does, if its vectors differ in length.
#[derive(Clone, Debug)]
pub struct Vectors {
    executor: Executor,
    sums: Vec<[f64; 2]>,
}

impl Vectors {
    /// For passes on `executor`.
    pub fn new(executor: &Executor) -> Self {
        Self { executor: executor.clone(), sums: Vec::new() }
    }

    /// Returns `x' y`.
    pub fn dot<T: Scalar>(&mut self, x: &[T], y: &[T]) -> f64 {
        assert_eq!(x.len(), y.len());
        self.pass::<T, 0>(
            x.len(),
            [],
            #[inline(always)]
            |own, []| [dot(&x[own.clone()], &y[own]), 0.0],
        )[0]
    }

    /// Sets `r -= step q`, and returns `r' r` and `r' W r`. W is the diagonal of `weights`, or else the identity.
    pub fn descend<T: Scalar>(&mut self, step: T, q: &[T], r: &mut [T], weights: Option<&[T]>) -> (f64, f64) {
        assert!(q.len() == r.len() && weights.is_none_or(|weights| weights.len() == r.len()));
        let sums: [f64; 2] = self.pass(
            q.len(),
            [r],
            #[inline(always)]
            |own, [r]| {
                let mut sums: [f64; 2] = [0.0; 2];
                // In pieces that stay in the nearest cache for their sums.
                for (first, r) in own.step_by(PIECE).zip(r.chunks_mut(PIECE)) {
                    r.iter_mut().zip(&q[first..]).for_each(|(r, &q)| *r = *r - step * q);
                    sums[0] += dot(r, r);
                    sums[1] = weights.map_or(sums[0], |weights| {
                        sums[1] + weighted_square(r, &weights[first..][..r.len()])
                    });
                }
                sums
            },
        );
        sums.into()
    }

    /// Sets `x += step p`, and then `p = W z + turn p`, with W as in [`descend`](Self::descend).
    pub fn advance<T: Scalar>(
        &mut self,
        (step, x): (T, &mut [T]),
        (turn, p): (T, &mut [T]),
        z: &[T],
        weights: Option<&[T]>,
    ) {
        assert!(
            x.len() == z.len()
                && p.len() == z.len()
                && weights.is_none_or(|weights| weights.len() == z.len())
        );
        self.pass(
            z.len(),
            [x, p],
            #[inline(always)]
            |own, [x, p]| {
                let places = x.iter_mut().zip(p).zip(&z[own.clone()]);
                let advance = |x: &mut T, p: &mut T, z: T| (*x, *p) = (*x + step * *p, z + turn * *p);
                match weights {
                    None => places.for_each(|((x, p), &z)| advance(x, p, z)),
                    Some(weights) => places
                        .zip(&weights[own])
                        .for_each(|(((x, p), &z), &weight)| advance(x, p, weight * z)),
                }
                [0.0; 2]
            },
        );
    }

    /// Sets `y = factor x`.
    pub fn scale<T: Scalar>(&mut self, factor: T, x: &[T], y: &mut [T]) {
        assert_eq!(x.len(), y.len());
        self.pass(x.len(), [y], |own, [y]| {
            y.iter_mut().zip(&x[own]).for_each(|(y, &x)| *y = factor * x);
            [0.0; 2]
        });
    }

    /// Calls `work` on each chunk with its part of the vectors, which have that length, and adds the results in order.
    fn pass<T: Scalar, const WRITTEN: usize>(
        &mut self,
        len: usize,
        written: [&mut [T]; WRITTEN],
        work: impl Fn(Range<usize>, [&mut [T]; WRITTEN]) -> [f64; 2] + Sync,
    ) -> [f64; 2] {
        let Self { executor, sums } = self;
        let starts: [AtomicPtr<T>; WRITTEN] = written.map(|vector| vector[..len].as_mut_ptr().into());
        sums.resize(len.div_ceil(CHUNK).max(1), [0.0; 2]);
        executor.for_each_chunk(sums, 1, |chunk, sum| {
            let own: Range<usize> = chunk * CHUNK..len.min((chunk + 1) * CHUNK);
            // SAFETY: each chunk comes once and lies within the vectors, which are borrowed until all are done. An
            // executor's instruction set is the processor's.
            sum[0] = unsafe {
                let parts = starts
                    .each_ref()
                    .map(|start| from_raw_parts_mut(start.load(Relaxed).add(own.start), own.len()));
                executor.isa().widen(
                    #[inline(always)]
                    || work(own, parts),
                )
            };
        });
        sums.iter().fold([0.0; 2], |all, sum| [all[0] + sum[0], all[1] + sum[1]])
    }
}

const PIECE: usize = 512;

#[inline(always)]
pub(super) fn dot<T: Scalar>(x: &[T], y: &[T]) -> f64 {
    sum(x, y, |x, y| x * y)
}

#[inline(always)]
fn weighted_square<T: Scalar>(x: &[T], weights: &[T]) -> f64 {
    sum(x, weights, |x, weight| x * (weight * x))
}

#[inline(always)]
fn sum<T: Scalar>(left: &[T], right: &[T], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((left, left_over), (right, right_over)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut lanes: [f64; LANES] = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        lanes = array::from_fn(|lane| lanes[lane] + term(left[lane].to_f64(), right[lane].to_f64()));
    }
    let rest = left_over.iter().zip(right_over).map(|(left, right)| term(left.to_f64(), right.to_f64()));
    lanes.into_iter().chain(rest).sum()
}
