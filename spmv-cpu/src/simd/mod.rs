//! A small vector trait. Each loop is written once over it, and compiled for every instruction set.

mod eight;
mod isa;
#[cfg(target_arch = "aarch64")]
mod neon;
mod panel;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
mod x86_selecting;

pub(crate) use eight::{Eight, PIECE, Selecting};
pub use isa::Isa;
pub(crate) use panel::{Panel, PanelRoutine, dispatch_panels};
pub(crate) use portable::Portable;
use spmv_core::Scalar;
pub(crate) use spmv_core::format::CACHE_LINE;

/// The lanes of the widest register.
const MOST_LANES: usize = 16;

/// A register of `LANES` numbers.
///
/// # Safety
/// Every method needs a processor with the implementer's instruction set. A pointer must be valid for
/// the lanes accessed: `LANES`, or `len` (at most `LANES`) for the partial forms.
pub(crate) trait Vector: Copy {
    type Scalar: Scalar;
    /// The widest register of this instruction set that has at most eight lanes.
    type Narrow: Selecting<Scalar = Self::Scalar>;
    const LANES: usize;

    /// Runs `routine` in a function of its own, compiled for this instruction set.
    unsafe fn enter(routine: impl Routine<Self::Scalar>);
    unsafe fn splat(value: Self::Scalar) -> Self;
    unsafe fn load(from: *const Self::Scalar) -> Self;
    /// Loads `len` lanes and zeroes the rest.
    unsafe fn load_partial(from: *const Self::Scalar, len: usize) -> Self;
    unsafe fn store(self, to: *mut Self::Scalar);
    unsafe fn store_partial(self, to: *mut Self::Scalar, len: usize);
    /// Stores past the cache. `to` must be aligned to the register, and [`finish_streaming`] must follow.
    unsafe fn stream(self, to: *mut Self::Scalar);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    /// `self * factor + addend`.
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;

    /// A register of `lane(0..LANES)`. The compiler loads each straight into place.
    #[inline(always)]
    unsafe fn from_fn(lane: impl Fn(usize) -> Self::Scalar) -> Self {
        let mut lanes: [Self::Scalar; MOST_LANES] = [Self::Scalar::ZERO; MOST_LANES];
        lanes[..Self::LANES].iter_mut().enumerate().for_each(|(index, slot)| *slot = lane(index));
        // SAFETY: the array has at least `LANES` elements, and the caller vouches for the instruction set.
        unsafe { Self::load(lanes.as_ptr()) }
    }
}

/// A loop that can run on any [`Vector`]. Implementations are `#[inline(always)]`, so that they are
/// compiled inside [`Vector::enter`].
pub(crate) trait Routine<T> {
    /// # Safety
    /// The processor has `V`'s instruction set, and the implementer's own conditions hold.
    unsafe fn run<V: Vector<Scalar = T>>(self);
}

/// A scalar with its register types.
pub(crate) trait Element: Scalar + bytemuck::Zeroable {
    type Portable: Vector<Scalar = Self>;
    #[cfg(target_arch = "aarch64")]
    type Neon: Vector<Scalar = Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx2: Vector<Scalar = Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx512: Vector<Scalar = Self>;
    /// Half as wide, with the same masks.
    #[cfg(target_arch = "x86_64")]
    type HalfAvx512: Vector<Scalar = Self>;
}

impl Element for f32 {
    type Portable = Portable<f32, 4>;
    #[cfg(target_arch = "aarch64")]
    type Neon = neon::F32x4;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = x86::F32x8;
    #[cfg(target_arch = "x86_64")]
    type Avx512 = x86::F32x16;
    #[cfg(target_arch = "x86_64")]
    type HalfAvx512 = x86::MaskedF32x8;
}

impl Element for f64 {
    type Portable = Portable<f64, 2>;
    #[cfg(target_arch = "aarch64")]
    type Neon = neon::F64x2;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = x86::F64x4;
    #[cfg(target_arch = "x86_64")]
    type Avx512 = x86::F64x8;
    #[cfg(target_arch = "x86_64")]
    type HalfAvx512 = x86::MaskedF64x4;
}

/// Runs `routine` on `isa`.
///
/// # Safety
/// The processor has `isa`, as an `Executor`'s always does, and the routine's own conditions hold.
pub(crate) unsafe fn dispatch<T: Element>(isa: Isa, routine: impl Routine<T>) {
    // SAFETY: the caller vouches for both conditions.
    unsafe {
        match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => T::Avx512::enter(routine),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => T::Avx2::enter(routine),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => T::Neon::enter(routine),
            _ => T::Portable::enter(routine),
        }
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// As [`prefetch`], but only into the second-level cache, which can have several times as many lines on their way.
#[inline(always)]
pub(crate) fn prefetch_far<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T2 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Orders this thread's [`Vector::stream`] stores before all that follows.
#[inline(always)]
pub(crate) fn finish_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
