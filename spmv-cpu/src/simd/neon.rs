//! The NEON registers.

// Each body is a few intrinsics, whose conditions are those of `Vector` and `Selecting`.
#![allow(unsafe_op_in_unsafe_fn)]

use std::arch::aarch64::*;

use super::eight::{in_sets_of, lanes_before};
use super::{Routine, Selecting, Vector};

/// Stands in a table for the bytes of a lane that is off.
const OFF: u8 = u8::MAX;

/// For each mask of a register's lanes, the byte of the loaded values that each of its bytes takes.
const fn spreads<const MASKS: usize>(lane_bytes: usize) -> [[u8; 16]; MASKS] {
    let (mut table, mut cell): ([[u8; 16]; MASKS], usize) = ([[OFF; 16]; MASKS], 0);
    while cell < 16 * MASKS {
        let (mask, byte, lane): (usize, usize, usize) = (cell / 16, cell % 16, cell % 16 / lane_bytes);
        if mask >> lane & 1 == 1 {
            table[mask][byte] = (lanes_before(mask as u8, lane) * lane_bytes + byte % lane_bytes) as u8;
        }
        cell += 1;
    }
    table
}

/// Implements `Vector` and `Selecting` for a register from its intrinsics.
macro_rules! neon_vector {
    (
        $name:ident($register:ty) = [$scalar:ty; $lanes:literal], in sets of $count:tt,
        $splat:ident, $load:ident, $store:ident, $add:ident, $mul:ident, $fused:ident,
        $to_bytes:ident, $from_bytes:ident
    ) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name($register);

        impl Vector for $name {
            type Scalar = $scalar;
            type Narrow = Self;
            const LANES: usize = $lanes;

            #[inline(never)]
            unsafe fn enter(routine: impl Routine<$scalar>) {
                routine.run::<Self>()
            }
            #[inline(always)]
            unsafe fn splat(value: $scalar) -> Self {
                Self($splat(value))
            }
            #[inline(always)]
            unsafe fn load(from: *const $scalar) -> Self {
                Self($load(from))
            }
            #[inline(always)]
            unsafe fn load_partial(from: *const $scalar, len: usize) -> Self {
                Self::from_fn(|lane| if lane < len { *from.add(lane) } else { 0.0 })
            }
            #[inline(always)]
            unsafe fn store(self, to: *mut $scalar) {
                $store(to, self.0)
            }
            #[inline(always)]
            unsafe fn store_partial(self, to: *mut $scalar, len: usize) {
                let mut lanes: [$scalar; $lanes] = [0.0; $lanes];
                self.store(lanes.as_mut_ptr());
                (0..$lanes).filter(|&lane| lane < len).for_each(|lane| *to.add(lane) = lanes[lane])
            }
            /// These processors bypass the cache by themselves when whole lines are written in a row.
            #[inline(always)]
            unsafe fn stream(self, to: *mut $scalar) {
                self.store(to)
            }
            #[inline(always)]
            unsafe fn add(self, other: Self) -> Self {
                Self($add(self.0, other.0))
            }
            #[inline(always)]
            unsafe fn mul(self, other: Self) -> Self {
                Self($mul(self.0, other.0))
            }
            #[inline(always)]
            unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
                Self($fused(addend.0, self.0, factor.0))
            }
        }

        impl Selecting for $name {
            in_sets_of!($count);

            #[inline(always)]
            unsafe fn add_spread(self, values: *const $scalar, factors: Self, mask: u8) -> Self {
                static SPREADS: [[u8; 16]; 1 << $lanes] = spreads(size_of::<$scalar>());
                let bytes: uint8x16_t = vld1q_u8(SPREADS[usize::from(mask) % SPREADS.len()].as_ptr());
                let spread: Self = Self($from_bytes(vqtbl1q_u8(vld1q_u8(values.cast()), bytes)));
                let sums: Self = spread.mul_add(factors, self);
                let is_off: uint8x16_t = vceqq_u8(bytes, vdupq_n_u8(OFF));
                Self($from_bytes(vbslq_u8(is_off, $to_bytes(self.0), $to_bytes(sums.0))))
            }
        }
    };
}

neon_vector! {
    F64x2(float64x2_t) = [f64; 2], in sets of 4,
    vdupq_n_f64, vld1q_f64, vst1q_f64, vaddq_f64, vmulq_f64, vfmaq_f64, vreinterpretq_u8_f64, vreinterpretq_f64_u8
}

neon_vector! {
    F32x4(float32x4_t) = [f32; 4], in sets of 2,
    vdupq_n_f32, vld1q_f32, vst1q_f32, vaddq_f32, vmulq_f32, vfmaq_f32, vreinterpretq_u8_f32, vreinterpretq_f32_u8
}
