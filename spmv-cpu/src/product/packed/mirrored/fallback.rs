//! Leaves the mirrored form once new values are not symmetric.

use spmv_core::Result;
use spmv_core::product::Refresh;

use super::Mirrored;
use crate::product::packed::Packed;
use crate::product::{Algorithm, Call, Setup};
use crate::simd::Element;

pub(in crate::product::packed) enum WhileSymmetric<T> {
    Mirrored(Mirrored<T>),
    Whole(Packed<T>),
}

impl<T: Element> Algorithm<T> for WhileSymmetric<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        match self {
            Self::Mirrored(half) => half.multiply(call),
            Self::Whole(whole) => whole.apply(call)?,
        }
        Ok(())
    }

    /// To be prepared again would sort the nodes in rayon, where new values must not wait.
    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        match self {
            Self::Whole(whole) => return whole.refresh(setup),
            Self::Mirrored(half) => {
                if !half.take_values(setup) {
                    *self = Self::Whole(Packed::new(setup)?);
                }
            }
        }
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Mirrored(half) => half.bytes(),
            Self::Whole(whole) => whole.bytes(),
        }
    }
}
