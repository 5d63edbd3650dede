//! The rules that every backend's conjugate gradients follow.

use super::{Cause, Outcome};
use crate::triangular::Flaw;
use crate::{Error, Result, Scalar};

/// After this many iterations without a smaller residual, the matrix is tested for symmetry.
pub const PATIENCE: usize = 200;
/// A start from the true residual aims to shrink it at least by this factor,
const AIM: f64 = 0.25;
/// and unless it does so by this one, rounding has the last word.
const PROGRESS: f64 = 0.7;
/// After a failed factorisation the diagonal grows by this share, and after each further one by four times as much.
const FIRST_SHIFT: f64 = 1e-3;
/// The last of them would make any positive definite matrix's diagonal outweigh its row.
const SHIFTS: i32 = 22;

/// From the largest magnitudes in the first guess and in b, a power of two that brings b near 1, so that no square
/// overflows or vanishes. It is `None` if b is zero.
pub fn scale_for<T: Scalar>([guess, b]: [f64; 2]) -> Result<Option<f64>> {
    if let Some((name, size)) =
        [("the first guess", guess), ("b", b)].into_iter().find(|(_, size)| !size.is_finite())
    {
        return Err(Error::InvalidArgument(format!("{name} has an element that is {size}")));
    }
    let power: f64 = f64::from_bits(b.to_bits() & f64::INFINITY.to_bits());
    Ok((b != 0.0).then(|| power.recip().clamp(T::MIN_POSITIVE, T::MIN_POSITIVE.recip())))
}

/// Where a solve stands when it has computed its true residual.
#[derive(Debug)]
pub struct Round {
    /// `r' r`.
    pub squared: f64,
    /// All so far.
    pub iterations: usize,
    /// Why the recurrence did not reach its goal, if so.
    pub cause: Option<Cause>,
}

/// Has `round` compute the true residual, and from then on first iterate from that to a goal for `r' r`, until it meets
/// the tolerance or never will. `whole` is `b' b`.
pub fn restart_until_settled(
    whole: f64,
    tolerance: f64,
    mut round: impl FnMut(Option<f64>) -> Result<Round>,
) -> Result<Outcome> {
    let (enough, mut goal, mut before): (f64, Option<f64>, f64) =
        (tolerance.powi(2) * whole, None, f64::INFINITY);
    loop {
        let Round { squared, iterations, cause } = round(goal)?;
        let outcome: Outcome = Outcome { iterations, residual: (squared / whole).sqrt() };
        if squared <= enough {
            return Ok(outcome);
        }
        let broken: Option<Cause> = (!squared.is_finite()).then_some(Cause::Breakdown);
        let stalled: Option<Cause> = (squared > PROGRESS.powi(2) * before).then_some(Cause::Stagnation);
        if let Some(cause) = cause.or(broken).or(stalled) {
            return Err(Error::NotSolved { cause, outcome });
        }
        (goal, before) = (Some(enough.min(AIM.powi(2) * squared)), squared);
    }
}

/// Whether `r' A p` and `p' A r` do. For u and v, `across` gives `u' A v`, `u' u` and the square of `A v`.
pub fn differ_by_more_than_rounding<T: Scalar, V: Copy>(
    [r, p]: [V; 2],
    mut across: impl FnMut(V, V) -> Result<[f64; 3]>,
) -> Result<bool> {
    let (one, other): ([f64; 3], [f64; 3]) = (across(r, p)?, across(p, r)?);
    let size = |[_, left, right]: [f64; 3]| left.sqrt() * right.sqrt();
    Ok((one[0] - other[0]).abs() > T::EPSILON.sqrt() * (size(one) + size(other)))
}

/// Has `factorise` try ever heavier diagonals, until it names no row without a positive pivot.
pub fn with_least_shift(mut factorise: impl FnMut(f64) -> Result<Option<usize>>) -> Result<()> {
    let mut row: usize = 0;
    for shift in [0.0].into_iter().chain((0..SHIFTS).map(|attempt| FIRST_SHIFT * 4.0_f64.powi(attempt))) {
        let Some(failed) = factorise(shift)? else { return Ok(()) };
        row = failed;
    }
    Err(Flaw::NoPivot.at(row))
}
