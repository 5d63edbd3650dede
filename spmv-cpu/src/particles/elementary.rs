//! Elementary functions without branches or calls, so that a loop over them is vectorised. Each is good to a few
//! units in the last place. `FMA` says whether the instruction set has a fused multiply-add.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

use spmv_core::particles::internal::WORD_UNIT;

/// The greatest square of an angle for [`cosine_and_sinc`]: (pi / 4)^2, and a little.
pub(super) const MOST_ANGLE_SQUARED: f64 = 0.62;

/// The Taylor coefficients of cos x (`first` is 0) or of sin x / x (1), in x^2.
const fn taylor(first: usize) -> [f64; 9] {
    let (mut terms, mut term): ([f64; 9], usize) = ([1.0; 9], 1);
    while term < terms.len() {
        terms[term] = -terms[term - 1] / ((2 * term + first - 1) * (2 * term + first)) as f64;
        term += 1;
    }
    terms
}

/// Those of 2 artanh x / x, in x^2.
const ARTANH: [f64; 10] = {
    let (mut terms, mut term): ([f64; 10], usize) = ([0.0; 10], 0);
    while term < terms.len() {
        terms[term] = 2.0 / (2 * term + 1) as f64;
        term += 1;
    }
    terms
};

#[inline(always)]
fn polynomial<const FMA: bool, const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let mut sum: f64 = terms[N - 1];
    for power in (0..N - 1).rev() {
        sum = if FMA { sum.mul_add(x, terms[power]) } else { sum * x + terms[power] };
    }
    sum
}

/// An integer below 2^52 as a float. AVX2 has no such conversion.
#[inline(always)]
fn float(integer: u64) -> f64 {
    const SHIFTER: f64 = (1u64 << 52) as f64;
    f64::from_bits(SHIFTER.to_bits() | integer) - SHIFTER
}

/// The logarithm of a positive, normal number.
#[inline(always)]
pub(super) fn ln<const FMA: bool>(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    // x is 2^e m, with m from sqrt(1/2) to sqrt(2).
    let bits: u64 = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let (e, m): (f64, f64) =
        (float(bits >> 52) - 1023.0, f64::from_bits((bits & FRACTION) + FRAC_1_SQRT_2.to_bits()));
    let s: f64 = (m - 1.0) / (m + 1.0);
    e * LN_2 + s * polynomial::<FMA, 10>(&ARTANH, s * s)
}

/// cos x and sin x / x, from x^2.
#[inline(always)]
pub(super) fn cosine_and_sinc<const FMA: bool>(squared: f64) -> (f64, f64) {
    (polynomial::<FMA, 9>(&const { taylor(0) }, squared), polynomial::<FMA, 9>(&const { taylor(1) }, squared))
}

/// Two standard normals from two random words, as in the reference.
#[inline(always)]
pub(super) fn normals<const FMA: bool>(first: u64, second: u64) -> [f64; 2] {
    const EIGHTH: u64 = 1 << 29;
    let radius: f64 = (-2.0 * ln::<FMA>((float(first) + 0.5) * WORD_UNIT)).sqrt();
    // The nearest quarter turn, and the angle from it.
    let (quarter, rest): (u64, u64) = ((second + EIGHTH) >> 30, (second + EIGHTH) % (2 * EIGHTH));
    let angle: f64 = (float(rest) - EIGHTH as f64) * (TAU * WORD_UNIT);
    let (cosine, sinc): (f64, f64) = cosine_and_sinc::<FMA>(angle * angle);
    let (x, y): (f64, f64) = if quarter & 1 == 0 { (cosine, angle * sinc) } else { (-angle * sinc, cosine) };
    let radius: f64 = if quarter & 2 == 0 { radius } else { -radius };
    [radius * x, radius * y]
}
