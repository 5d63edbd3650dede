//! Eight lanes, each of which can be switched off, in as many registers as that takes.

use std::array::from_fn;
use std::ops::IndexMut;

use spmv_core::Scalar;

use super::Vector;

/// The bytes of the narrowest store past the cache. An allocator aligns a large `Vec` to these, and no further.
pub(crate) const PIECE: usize = 16;

/// A column's number: `u16`, or `u32` below 2^31.
pub(crate) trait Index: Copy + Into<u32> {}
impl Index for u16 {}
impl Index for u32 {}

/// A register of at most eight lanes, with what [`Eight`] needs. Bit `i` of a mask is lane `i`.
///
/// # Safety
/// As for [`Vector`]. `window` must be valid for eight elements.
pub(crate) trait Selecting: Vector {
    /// An array of as many as make eight lanes.
    type Set: Copy + IndexMut<usize, Output = Self>;

    fn repeat(self) -> Self::Set;

    /// Lane `i` is the element of `window` that bits `3 i` to `3 i + 2` of `picks` number.
    #[inline(always)]
    unsafe fn pick(window: *const Self::Scalar, picks: u32) -> Self {
        // SAFETY: three bits stay within the eight elements.
        unsafe { Self::from_fn(|lane| *window.add((picks >> (3 * lane)) as usize & 7)) }
    }

    /// Lane `i` is the element of `x` that the `i`th of `columns` numbers, by one instruction if there is one.
    #[inline(always)]
    unsafe fn gather<I: Index>(x: *const Self::Scalar, columns: *const I) -> Self {
        // SAFETY: the caller vouches for a column in each lane, and for those elements.
        unsafe { Self::from_fn(|lane| *x.add((*columns.add(lane)).into() as usize)) }
    }

    /// Adds to each lane of `mask` its own lane of `factors`, times the next of `values`. The other lanes keep
    /// their sums, even if a factor is infinite.
    #[inline(always)]
    unsafe fn add_spread(self, values: *const Self::Scalar, factors: Self, mask: u8) -> Self {
        let mut lanes: [Self::Scalar; 8] = [Self::Scalar::ZERO; 8];
        // SAFETY: the array is as long as any such register, and fewer than `LANES` lanes come before any lane.
        unsafe {
            factors.store(lanes.as_mut_ptr());
            self.add(Self::from_fn(|lane| {
                let term: Self::Scalar = lanes[lane] * *values.add(lanes_before(mask, lane));
                if mask >> lane & 1 == 1 { term } else { Self::Scalar::ZERO }
            }))
        }
    }

    /// The same, with the same bits, if each lane's value lies at its own place: all are one number, or `mask` has
    /// only leading lanes.
    #[inline(always)]
    unsafe fn add_masked(self, values: *const Self::Scalar, factors: Self, mask: u8) -> Self {
        // SAFETY: the caller's conditions.
        unsafe { self.add_spread(values, factors, mask) }
    }
}

/// The part of [`Selecting`] that says how many registers make eight lanes.
macro_rules! in_sets_of {
    ($count:literal) => {
        type Set = [Self; $count];

        #[inline(always)]
        fn repeat(self) -> Self::Set {
            [self; $count]
        }
    };
}
pub(super) use in_sets_of;

/// How many lanes of `mask` come before `lane`.
#[inline(always)]
pub(super) const fn lanes_before(mask: u8, lane: usize) -> usize {
    (mask as u32 & ((1 << lane) - 1)).count_ones() as usize
}

#[derive(Clone, Copy)]
pub(crate) struct Eight<V: Selecting>(V::Set);

/// `$whole`, with each register replaced by `$register`. Closures would not inherit the instruction set.
macro_rules! each {
    ($whole:expr, |$index:ident| $register:expr) => {{
        let mut whole: Self = $whole;
        for $index in 0..8 / V::LANES {
            whole.0[$index] = $register;
        }
        whole
    }};
}

// Each method has the conditions of `Selecting`, with pointers valid for eight elements, and does no more than
// repeat that method for each register.
#[allow(unsafe_op_in_unsafe_fn)]
impl<V: Selecting> Eight<V> {
    #[inline(always)]
    pub(crate) unsafe fn zero() -> Self {
        Self::splat(V::Scalar::ZERO)
    }

    #[inline(always)]
    pub(crate) unsafe fn splat(value: V::Scalar) -> Self {
        Self(V::splat(value).repeat())
    }

    #[inline(always)]
    pub(crate) unsafe fn load(from: *const V::Scalar) -> Self {
        each!(Self::zero(), |index| V::load(from.add(index * V::LANES)))
    }

    #[inline(always)]
    pub(crate) unsafe fn from_fn(lane: impl Fn(usize) -> V::Scalar) -> Self {
        each!(Self::zero(), |index| V::from_fn(|within| lane(index * V::LANES + within)))
    }

    #[inline(always)]
    pub(crate) unsafe fn gather<I: Index>(x: *const V::Scalar, columns: &[I; 8]) -> Self {
        each!(Self::zero(), |index| V::gather(x, columns.as_ptr().add(index * V::LANES)))
    }

    #[inline(always)]
    pub(crate) unsafe fn pick(window: *const V::Scalar, picks: u32) -> Self {
        each!(Self::zero(), |index| V::pick(window, picks >> (3 * index * V::LANES)))
    }

    #[inline(always)]
    pub(crate) unsafe fn add(self, other: Self) -> Self {
        each!(self, |index| self.0[index].add(other.0[index]))
    }

    #[inline(always)]
    pub(crate) unsafe fn scale(self, factor: V::Scalar) -> Self {
        each!(self, |index| self.0[index].mul(V::splat(factor)))
    }

    /// `self + values * factors`.
    #[inline(always)]
    pub(crate) unsafe fn add_product(self, values: *const V::Scalar, factors: Self) -> Self {
        each!(self, |index| V::load(values.add(index * V::LANES)).mul_add(factors.0[index], self.0[index]))
    }

    /// With `are_in_place`, as [`Selecting::add_masked`].
    #[inline(always)]
    pub(crate) unsafe fn add_spread(
        self,
        values: *const V::Scalar,
        are_in_place: bool,
        factors: Self,
        mask: u8,
    ) -> Self {
        each!(self, |index| {
            let (first, sum, factors): (usize, V, V) = (index * V::LANES, self.0[index], factors.0[index]);
            match are_in_place {
                true => sum.add_masked(values.add(first), factors, mask >> first),
                false => sum.add_spread(values.add(lanes_before(mask, first)), factors, mask >> first),
            }
        })
    }

    #[inline(always)]
    pub(crate) unsafe fn store(self, to: *mut V::Scalar) {
        for index in 0..8 / V::LANES {
            self.0[index].store(to.add(index * V::LANES));
        }
    }

    /// As [`Vector::stream`].
    #[inline(always)]
    pub(crate) unsafe fn stream(self, to: *mut V::Scalar) {
        for index in 0..8 / V::LANES {
            self.0[index].stream(to.add(index * V::LANES));
        }
    }

    /// The same in pieces, for a `to` that is aligned only to those. The processor joins them into cache lines.
    #[inline(always)]
    pub(crate) unsafe fn stream_in_pieces(self, to: *mut V::Scalar) {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{__m128, _mm_stream_ps};
            let lanes: [V::Scalar; 8] = self.to_array();
            for piece in 0..size_of_val(&lanes) / PIECE {
                _mm_stream_ps(
                    to.byte_add(piece * PIECE).cast(),
                    lanes.as_ptr().cast::<__m128>().add(piece).read_unaligned(),
                );
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        self.store(to);
    }

    #[inline(always)]
    pub(crate) unsafe fn to_array(self) -> [V::Scalar; 8] {
        let mut lanes: [V::Scalar; 8] = [V::Scalar::ZERO; 8];
        self.store(lanes.as_mut_ptr());
        lanes
    }

    #[inline(always)]
    pub(crate) unsafe fn total(self) -> V::Scalar {
        let lanes: [V::Scalar; 8] = self.to_array();
        let halves: [V::Scalar; 4] = from_fn(|lane| lanes[lane] + lanes[lane + 4]);
        (halves[0] + halves[2]) + (halves[1] + halves[3])
    }
}
