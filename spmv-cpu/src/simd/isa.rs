//! The instruction sets, and which of them this processor has.

use std::fmt::{self, Display};
use std::str::FromStr;

use spmv_core::Error;

/// An instruction set for the inner loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// Plain Rust, for any target.
    Portable,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512F and VL.
    Avx512,
    /// The vector instructions of every 64-bit Arm processor.
    Neon,
}

/// From the narrowest to the widest.
const ALL: [Isa; 4] = [Isa::Portable, Isa::Neon, Isa::Avx2, Isa::Avx512];

impl Isa {
    /// The widest set that this processor has.
    pub fn best() -> Self {
        ALL.into_iter().rfind(|isa| isa.is_available()).unwrap_or(Self::Portable)
    }

    /// This set, or the widest narrower one whose registers have at most `bytes`.
    pub(crate) fn at_most(self, bytes: usize) -> Self {
        match (self, bytes) {
            (Self::Neon, 16..) => self,
            (_, ..32) => Self::Portable,
            (Self::Avx512, ..64) => Self::Avx2,
            _ => self,
        }
    }

    /// Runs plain Rust with registers of 32 bytes, if this set has them. That changes no bit. `work` must be marked
    /// `#[inline(always)]`.
    ///
    /// # Safety
    /// The processor has this set.
    #[inline(always)]
    pub(crate) unsafe fn widen<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if matches!(self, Self::Avx2 | Self::Avx512) {
            #[target_feature(enable = "avx2")]
            fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: either set includes AVX2.
            return unsafe { with_avx2(work) };
        }
        work()
    }

    /// Whether this processor has the set.
    pub fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => {
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("fma")
                    && is_x86_feature_detected!("popcnt")
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => {
                is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512vl")
                    && Self::Avx2.is_available()
            }
            Self::Neon => cfg!(target_arch = "aarch64"),
            _ => self == Self::Portable,
        }
    }
}

impl Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        })
    }
}

impl FromStr for Isa {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        ALL.into_iter()
            .find(|isa| isa.to_string().eq_ignore_ascii_case(&name.trim().replace('-', "")))
            .ok_or_else(|| {
                Error::InvalidArgument(format!(
                    "unknown instruction set `{name}`; use portable, avx2, avx512 or neon"
                ))
            })
    }
}
