//! The counter-based generator Philox4x32-10 of Salmon, Moraes, Dror and Shaw (SC11).

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
const LOW: u64 = u32::MAX as u64;

/// Four random words of 32 bits. They are held in 64, the lanes in which a vectorised loop multiplies.
#[inline(always)]
pub fn philox(counter: [u32; 4], mut key: [u32; 2]) -> [u64; 4] {
    let mut words: [u64; 4] = [counter[0].into(), counter[1].into(), counter[2].into(), counter[3].into()];
    for _ in 0..10 {
        let (first, second): (u64, u64) =
            (MULTIPLIERS[0] * (words[0] & LOW), MULTIPLIERS[1] * (words[2] & LOW));
        words = [
            second >> 32 ^ words[1] ^ u64::from(key[0]),
            second,
            first >> 32 ^ words[3] ^ u64::from(key[1]),
            first,
        ];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    [words[0] & LOW, words[1] & LOW, words[2] & LOW, words[3] & LOW]
}
