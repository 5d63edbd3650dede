//! The element types.

use std::any::Any;
use std::fmt::{self, Debug, Display, LowerExp};
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::str::FromStr;

use crate::Error;

/// Names an element type at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl Precision {
    /// As Rust spells the type.
    #[doc(hidden)]
    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

impl Display for Precision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        [Self::F32, Self::F64]
            .into_iter()
            .find(|precision| precision.to_string().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| Error::InvalidArgument(format!("unknown precision `{name}`; use f32 or f64")))
    }
}

/// Of one thing for each precision, the one of the type `Own`.
pub(crate) fn of_precision<Own: Any>((single, double): &(impl Any, impl Any)) -> &Own {
    let each: [&dyn Any; 2] = [single, double];
    each.into_iter().find_map(<dyn Any>::downcast_ref).expect("`Scalar` is sealed")
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// A real element type: `f32` or `f64`.
pub trait Scalar:
    sealed::Sealed
    + bytemuck::Pod
    + Default
    + Debug
    + Display
    + LowerExp
    + PartialEq
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + Send
    + Sync
    + 'static
{
    /// The type's name at run time.
    const PRECISION: Precision;
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The gap between one and the next larger number.
    #[doc(hidden)]
    const EPSILON: f64;
    /// The smallest positive normal number.
    #[doc(hidden)]
    const MIN_POSITIVE: f64;
    /// The largest finite number.
    #[doc(hidden)]
    const MAX: f64;

    /// The nearest number of this type.
    fn from_f64(value: f64) -> Self;
    /// Its real part as an `f64`, which for `f32` and `f64` is the same number.
    fn to_f64(self) -> f64;
}

macro_rules! impl_scalar {
    ($type:ty, $precision:expr) => {
        impl Scalar for $type {
            const PRECISION: Precision = $precision;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: f64 = <$type>::EPSILON as f64;
            const MIN_POSITIVE: f64 = <$type>::MIN_POSITIVE as f64;
            const MAX: f64 = <$type>::MAX as f64;

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    };
}

impl_scalar!(f32, Precision::F32);
impl_scalar!(f64, Precision::F64);
