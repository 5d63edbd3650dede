//! Picking and spreading lanes. Spreading permutes by a table, which is faster than AVX-512's own instruction on AMD.

// Each body is a few intrinsics, whose conditions are those of `Selecting`.
#![allow(unsafe_op_in_unsafe_fn)]

use std::arch::x86_64::*;

use super::Selecting;
use super::eight::{Index, in_sets_of, lanes_before};
use super::x86::{F32x8, F64x4, F64x8, MaskedF32x8};

/// For each mask, the word of the loaded values that each word of a register takes. In a lane that is off it is
/// negative.
const fn spreads<const MASKS: usize>(words_per_lane: usize) -> [[i8; 8]; MASKS] {
    let mut table: [[i8; 8]; MASKS] = [[-1; 8]; MASKS];
    let mut cell: usize = 0;
    while cell < 8 * MASKS {
        let (mask, word, lane): (usize, usize, usize) = (cell / 8, cell % 8, cell % 8 / words_per_lane);
        if mask >> lane & 1 == 1 {
            table[mask][word] =
                (lanes_before(mask as u8, lane) * words_per_lane + word % words_per_lane) as i8;
        }
        cell += 1;
    }
    table
}

static SINGLE_SPREADS: [[i8; 8]; 256] = spreads(1);
static DOUBLE_SPREADS: [[i8; 8]; 16] = spreads(2);

/// The same with 64-bit words, each set on a cache line.
#[repr(align(64))]
struct WideSpreads([[i64; 8]; 256]);

static WIDE_SPREADS: WideSpreads = {
    let (mut table, mut cell): ([[i64; 8]; 256], usize) = ([[0; 8]; 256], 0);
    while cell < 8 * 256 {
        table[cell / 8][cell % 8] = lanes_before((cell / 8) as u8, cell % 8) as i64;
        cell += 1;
    }
    WideSpreads(table)
};

/// The spread values, and a register whose sign bits mark the lanes that are off.
#[inline(always)]
unsafe fn spread(values: *const f32, words: &[i8; 8]) -> (__m256, __m256) {
    let words: __m256i = _mm256_cvtepi8_epi32(_mm_loadl_epi64(words.as_ptr().cast()));
    (_mm256_permutevar8x32_ps(_mm256_loadu_ps(values), words), _mm256_castsi256_ps(words))
}

#[inline(always)]
unsafe fn pick_singles(window: *const f32, picks: u32) -> __m256 {
    let shifts: __m256i = _mm256_setr_epi32(0, 3, 6, 9, 12, 15, 18, 21);
    _mm256_permutevar8x32_ps(
        _mm256_loadu_ps(window),
        _mm256_srlv_epi32(_mm256_set1_epi32(picks as i32), shifts),
    )
}

impl Selecting for F64x4 {
    in_sets_of!(2);

    #[inline(always)]
    unsafe fn pick(window: *const f64, picks: u32) -> Self {
        let picks: __m256i = _mm256_set1_epi32((picks << 1) as i32);
        let doubled: __m256i = _mm256_srlv_epi32(picks, _mm256_setr_epi32(0, 0, 3, 3, 6, 6, 9, 9));
        let odd: __m256i = _mm256_setr_epi32(0, 1, 0, 1, 0, 1, 0, 1);
        let words: __m256i = _mm256_or_si256(_mm256_and_si256(doubled, _mm256_set1_epi32(6)), odd);
        let low: __m256 = _mm256_permutevar8x32_ps(_mm256_loadu_ps(window.cast()), words);
        let high: __m256 = _mm256_permutevar8x32_ps(_mm256_loadu_ps(window.add(4).cast()), words);
        Self(_mm256_castps_pd(_mm256_blendv_ps(
            low,
            high,
            _mm256_castsi256_ps(_mm256_slli_epi32(doubled, 28)),
        )))
    }

    #[inline(always)]
    unsafe fn add_spread(self, values: *const f64, factors: Self, mask: u8) -> Self {
        let (values, off): (__m256, __m256) = spread(values.cast(), &DOUBLE_SPREADS[usize::from(mask & 15)]);
        let sums: __m256d = _mm256_fmadd_pd(_mm256_castps_pd(values), factors.0, self.0);
        Self(_mm256_blendv_pd(sums, self.0, _mm256_castps_pd(off)))
    }

    #[inline(always)]
    unsafe fn add_masked(self, values: *const f64, factors: Self, mask: u8) -> Self {
        let (_, off): (__m256, __m256) = spread(values.cast(), &DOUBLE_SPREADS[usize::from(mask & 15)]);
        let sums: __m256d = _mm256_fmadd_pd(_mm256_loadu_pd(values), factors.0, self.0);
        Self(_mm256_blendv_pd(sums, self.0, _mm256_castps_pd(off)))
    }
}

impl Selecting for F32x8 {
    in_sets_of!(1);

    #[inline(always)]
    unsafe fn pick(window: *const f32, picks: u32) -> Self {
        Self(pick_singles(window, picks))
    }

    #[inline(always)]
    unsafe fn add_spread(self, values: *const f32, factors: Self, mask: u8) -> Self {
        let (values, off): (__m256, __m256) = spread(values, &SINGLE_SPREADS[usize::from(mask)]);
        Self(_mm256_blendv_ps(_mm256_fmadd_ps(values, factors.0, self.0), self.0, off))
    }

    #[inline(always)]
    unsafe fn add_masked(self, values: *const f32, factors: Self, mask: u8) -> Self {
        let (_, off): (__m256, __m256) = spread(values, &SINGLE_SPREADS[usize::from(mask)]);
        Self(_mm256_blendv_ps(_mm256_fmadd_ps(_mm256_loadu_ps(values), factors.0, self.0), self.0, off))
    }
}

/// Eight indices as 32-bit lanes.
#[inline(always)]
unsafe fn widen<I: Index>(columns: *const I) -> __m256i {
    match size_of::<I>() {
        2 => _mm256_cvtepu16_epi32(_mm_loadu_si128(columns.cast())),
        _ => _mm256_loadu_si256(columns.cast()),
    }
}

impl Selecting for F64x8 {
    in_sets_of!(1);

    #[inline(always)]
    unsafe fn gather<I: Index>(x: *const f64, columns: *const I) -> Self {
        Self(_mm512_i32gather_pd::<8>(widen(columns), x))
    }

    #[inline(always)]
    unsafe fn pick(window: *const f64, picks: u32) -> Self {
        let shifts: __m512i = _mm512_setr_epi64(0, 3, 6, 9, 12, 15, 18, 21);
        Self(_mm512_permutexvar_pd(
            _mm512_srlv_epi64(_mm512_set1_epi32(picks as i32), shifts),
            _mm512_loadu_pd(window),
        ))
    }

    #[inline(always)]
    unsafe fn add_spread(self, values: *const f64, factors: Self, mask: u8) -> Self {
        let words: __m512i = _mm512_load_si512(WIDE_SPREADS.0[usize::from(mask)].as_ptr().cast());
        Self(_mm512_mask3_fmadd_pd(
            _mm512_permutexvar_pd(words, _mm512_loadu_pd(values)),
            factors.0,
            self.0,
            mask,
        ))
    }

    #[inline(always)]
    unsafe fn add_masked(self, values: *const f64, factors: Self, mask: u8) -> Self {
        Self(_mm512_mask3_fmadd_pd(_mm512_loadu_pd(values), factors.0, self.0, mask))
    }
}

impl Selecting for MaskedF32x8 {
    in_sets_of!(1);

    #[inline(always)]
    unsafe fn gather<I: Index>(x: *const f32, columns: *const I) -> Self {
        Self(_mm256_i32gather_ps::<4>(x, widen(columns)))
    }

    #[inline(always)]
    unsafe fn pick(window: *const f32, picks: u32) -> Self {
        Self(pick_singles(window, picks))
    }

    #[inline(always)]
    unsafe fn add_spread(self, values: *const f32, factors: Self, mask: u8) -> Self {
        Self(_mm256_mask3_fmadd_ps(
            _mm256_maskz_expand_ps(mask, _mm256_loadu_ps(values)),
            factors.0,
            self.0,
            mask,
        ))
    }

    #[inline(always)]
    unsafe fn add_masked(self, values: *const f32, factors: Self, mask: u8) -> Self {
        Self(_mm256_mask3_fmadd_ps(_mm256_loadu_ps(values), factors.0, self.0, mask))
    }
}
