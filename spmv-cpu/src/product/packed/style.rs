//! How the loop asks for the matrix and for x, which depends on the processor and on where the matrix lies.

use spmv_core::{Parameter, Scalar};

use crate::Isa;
use crate::product::Setup;
use crate::product::operands::outgrows_cache;

/// The values are prefetched from far ahead.
pub(super) const FAR: usize = 0;
/// They are also fetched on into the first-level cache.
pub(super) const STAGED: usize = 1;
/// For a matrix that stays in the cache: only that second prefetch, and one instruction gathers x.
pub(super) const RESIDENT: usize = 2;
/// What those become for a part whose values are in a table: the values are not prefetched.
pub(super) const TABULAR: usize = 3;
/// The same if they are all one number, which stays in a register.
pub(super) const UNIFORM: usize = 4;

pub(super) const STYLE: Parameter = Parameter::choice("style", &[FAR, STAGED, RESIDENT]);

/// The id's style, or else the one that suits the set-up.
pub(super) fn style_of<T: Scalar>(setup: Setup<'_, T>) -> usize {
    let is_recent_xeon: bool = setup.executor.isa() == Isa::Avx512 && has_half_precision();
    // Only AVX-512's loop has the gather instruction, and one that misses the cache is slower than single loads.
    let gathers_well: bool = is_recent_xeon || setup.executor.isa() != Isa::Avx512;
    setup.info.setting(&STYLE).unwrap_or(match outgrows_cache::<T>(setup.matrix.nnz(), 1) {
        false if gathers_well => RESIDENT,
        true if is_recent_xeon => STAGED,
        _ => FAR,
    })
}

/// The style of one part, given where its slices start in its table, if it has one. A lone value needs no starts.
pub(super) fn style_for_part(style: usize, isa: Isa, starts: Option<&[u32]>) -> usize {
    // The loops for tables load x singly, so they would cost this one its gather instruction.
    let gathers: bool = style == RESIDENT && isa == Isa::Avx512;
    match starts.filter(|_| !gathers) {
        Some([]) => UNIFORM,
        Some(_) => TABULAR,
        None => style,
    }
}

/// True from Sapphire Rapids on. On earlier Xeons, and on AMD's processors, the gather instruction is slow.
fn has_half_precision() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512fp16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeating_values_take_their_own_loops_unless_x_is_gathered() {
        let styles = |style, isa| {
            [None, Some(&[0, 8][..]), Some(&[])].map(|starts| style_for_part(style, isa, starts))
        };
        for isa in [Isa::Portable, Isa::Neon, Isa::Avx2] {
            assert_eq!(styles(RESIDENT, isa), [RESIDENT, TABULAR, UNIFORM]);
        }
        assert_eq!(styles(RESIDENT, Isa::Avx512), [RESIDENT; 3]);
        assert_eq!(styles(STAGED, Isa::Avx512), [STAGED, TABULAR, UNIFORM]);
        assert_eq!(styles(FAR, Isa::Avx2), [FAR, TABULAR, UNIFORM]);
    }
}
