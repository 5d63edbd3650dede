//! Register blocking: a row of a dense operand is cut into panels that each fit in registers.

use super::{CACHE_LINE, Element, Isa, Routine, Vector, dispatch, prefetch_far};

/// `REGISTERS` registers of adjacent columns. If `PARTIAL`, the last one is not full.
#[derive(Clone, Copy)]
pub(crate) struct Panel<V, const REGISTERS: usize, const PARTIAL: bool> {
    registers: [V; REGISTERS],
    /// The lanes in use in the last register.
    last_len: usize,
}

// Each method has the conditions of `Vector`, with pointers valid for the panel's width, and does no more
// than repeat the `Vector` method for each register. Closures would not inherit the instruction set.
#[allow(unsafe_op_in_unsafe_fn, clippy::needless_range_loop)]
impl<V: Vector, const REGISTERS: usize, const PARTIAL: bool> Panel<V, REGISTERS, PARTIAL> {
    #[inline(always)]
    pub(crate) unsafe fn splat(value: V::Scalar, width: usize) -> Self {
        Self { registers: [V::splat(value); REGISTERS], last_len: width - (REGISTERS - 1) * V::LANES }
    }

    /// Loads a panel as wide as this one.
    #[inline(always)]
    pub(crate) unsafe fn load(mut self, from: *const V::Scalar) -> Self {
        for index in 0..REGISTERS {
            self.registers[index] = self.load_register(from, index);
        }
        self
    }

    #[inline(always)]
    unsafe fn load_register(&self, panel: *const V::Scalar, index: usize) -> V {
        let from = panel.add(index * V::LANES);
        if PARTIAL && index == REGISTERS - 1 { V::load_partial(from, self.last_len) } else { V::load(from) }
    }

    #[inline(always)]
    pub(crate) unsafe fn store(self, to: *mut V::Scalar) {
        for index in 0..REGISTERS {
            let (register, to) = (self.registers[index], to.add(index * V::LANES));
            if PARTIAL && index == REGISTERS - 1 {
                register.store_partial(to, self.last_len)
            } else {
                register.store(to)
            }
        }
    }

    /// As [`Vector::stream`], for a panel that is not `PARTIAL`.
    #[inline(always)]
    pub(crate) unsafe fn stream(self, to: *mut V::Scalar) {
        for index in 0..REGISTERS {
            self.registers[index].stream(to.add(index * V::LANES));
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn add(mut self, other: Self) -> Self {
        for index in 0..REGISTERS {
            self.registers[index] = self.registers[index].add(other.registers[index]);
        }
        self
    }

    #[inline(always)]
    pub(crate) unsafe fn scale(mut self, factor: V::Scalar) -> Self {
        for index in 0..REGISTERS {
            self.registers[index] = self.registers[index].mul(V::splat(factor));
        }
        self
    }

    /// `self + factor * other`.
    #[inline(always)]
    pub(crate) unsafe fn add_scaled(mut self, factor: V::Scalar, other: Self) -> Self {
        for index in 0..REGISTERS {
            self.registers[index] = other.registers[index].mul_add(V::splat(factor), self.registers[index]);
        }
        self
    }

    /// Asks for a panel as wide as this one, which need not be valid.
    #[inline(always)]
    pub(crate) fn prefetch(&self, from: *const V::Scalar) {
        for line in 0..(REGISTERS * size_of::<V>()).div_ceil(CACHE_LINE) {
            prefetch_far(from.wrapping_byte_add(line * CACHE_LINE));
        }
    }

    /// Adds the panel at `from` to the sums whose bits `MEMBERS` has, times the next of `factors` for each. It holds
    /// just one register of that panel at a time, which leaves the most for the sums.
    #[inline(always)]
    pub(crate) unsafe fn add_scaled_to_some<const N: usize, const MEMBERS: u32>(
        sums: &mut [Self; N],
        factors: *const V::Scalar,
        from: *const V::Scalar,
    ) {
        for index in 0..REGISTERS {
            let loaded: V = sums[0].load_register(from, index);
            for sum in 0..N {
                if MEMBERS >> sum & 1 == 1 {
                    let factor: V = V::splat(*factors.add((MEMBERS % (1 << sum)).count_ones() as usize));
                    sums[sum].registers[index] = loaded.mul_add(factor, sums[sum].registers[index]);
                }
            }
        }
    }
}

/// A loop over one panel of columns. Implementations are `#[inline(always)]`.
pub(crate) trait PanelRoutine<T>: Copy {
    /// The most registers in a panel, up to 8.
    const MAX_REGISTERS: usize;
    /// The same with AVX-512, which has twice as many: up to 16.
    const MAX_WIDE_REGISTERS: usize = Self::MAX_REGISTERS;

    /// # Safety
    /// As for [`Routine::run`]; the columns `first..first + width` exist and fill such a [`Panel`].
    unsafe fn run<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        self,
        first: usize,
        width: usize,
    );
}

/// Runs `routine` on each panel of `k` columns, on `isa`.
///
/// # Safety
/// As for [`dispatch`].
pub(crate) unsafe fn dispatch_panels<T: Element, R: PanelRoutine<T>>(isa: Isa, routine: R, k: usize) {
    // SAFETY: the caller's conditions, and a single panel matches its constants.
    unsafe {
        // A load costs two if the whole register would cross a cache line, even if it is masked.
        #[cfg(target_arch = "x86_64")]
        if isa == Isa::Avx512 {
            match (k.div_ceil(T::HalfAvx512::LANES), k % T::HalfAvx512::LANES) {
                (1, 0) => return T::HalfAvx512::enter(OnePanel::<R, 1, false>(routine, 0, k)),
                (1, _) => return T::HalfAvx512::enter(OnePanel::<R, 1, true>(routine, 0, k)),
                (3, 0) => return T::HalfAvx512::enter(OnePanel::<R, 3, false>(routine, 0, k)),
                (5, 0) if R::MAX_WIDE_REGISTERS >= 5 => {
                    return T::HalfAvx512::enter(OnePanel::<R, 5, false>(routine, 0, k));
                }
                _ => {}
            }
        }
        dispatch(isa, EachPanel { routine, k });
    }
}

/// Runs `routine` on each panel of `k` columns.
pub(crate) struct EachPanel<R> {
    pub(crate) routine: R,
    pub(crate) k: usize,
}

impl<T, R: PanelRoutine<T>> Routine<T> for EachPanel<R> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        let widest = most_registers::<V, R>() * V::LANES;
        for first in (0..self.k).step_by(widest) {
            let width = widest.min(self.k - first);
            macro_rules! enter_with {
                ($($registers:literal)*) => {
                    match (width.div_ceil(V::LANES), width % V::LANES != 0) {
                        $(($registers, false) if const { $registers <= most_registers::<V, R>() } => {
                            V::enter(OnePanel::<R, $registers, false>(self.routine, first, width))
                        }
                        ($registers, true) if const { $registers <= most_registers::<V, R>() } => {
                            V::enter(OnePanel::<R, $registers, true>(self.routine, first, width))
                        })*
                        _ => unreachable!("a panel has from one to the most registers"),
                    }
                };
            }
            // SAFETY: the panel lies within the k columns and matches its constants; the rest is the caller's.
            unsafe { enter_with!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16) }
        }
    }
}

const fn most_registers<V: Vector, R: PanelRoutine<V::Scalar>>() -> usize {
    if size_of::<V>() == 64 { R::MAX_WIDE_REGISTERS } else { R::MAX_REGISTERS }
}

struct OnePanel<R, const REGISTERS: usize, const PARTIAL: bool>(R, usize, usize);

impl<T, R: PanelRoutine<T>, const REGISTERS: usize, const PARTIAL: bool> Routine<T>
    for OnePanel<R, REGISTERS, PARTIAL>
{
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        // SAFETY: only `EachPanel` makes one of these, for a panel that fits.
        unsafe { self.0.run::<V, REGISTERS, PARTIAL>(self.1, self.2) }
    }
}
