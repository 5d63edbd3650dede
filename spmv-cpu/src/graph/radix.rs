//! Sorts one bucket's keys, which as a rule fit in a core's cache.

use std::mem;

/// Fewer keys than this do not repay the counting.
const FEW: usize = 256;
const MOST_DIGIT_BITS: u32 = 11;

/// Sorts `keys`, which differ only in their low `bits`, and keeps the last of those that differ only in the
/// lowest `tag_bits`. Returns how many are kept, at the front. `spare` is as long.
pub(super) fn sort_and_join(keys: &mut [u64], spare: &mut [u64], bits: u32, tag_bits: u32) -> usize {
    if keys.len() < FEW {
        keys.sort_unstable();
    } else {
        sort(keys, spare, bits);
    }
    let Some(&first) = keys.first() else { return 0 };
    let (mut last, mut previous): (usize, u64) = (0, first);
    for index in 1..keys.len() {
        let key: u64 = keys[index];
        last += usize::from((key ^ previous) >> tag_bits != 0);
        (keys[last], previous) = (key, key);
    }
    last + 1
}

/// The lowest digit first. Each pass counts the next one's digits as it moves the keys.
fn sort(keys: &mut [u64], spare: &mut [u64], bits: u32) {
    const DIGITS: usize = 1 << MOST_DIGIT_BITS;
    let passes: u32 = bits.div_ceil(keys.len().ilog2().min(MOST_DIGIT_BITS));
    let width: u32 = bits.div_ceil(passes);
    let digit =
        |key: u64, pass: u32| key.wrapping_shr(pass * width) as usize & ((1 << width) - 1) & (DIGITS - 1);
    let (mut places, mut counts): ([u32; DIGITS], [u32; DIGITS]) = ([0; DIGITS], [0; DIGITS]);
    let (mut from, mut to): (&mut [u64], &mut [u64]) = (keys, spare);
    from.iter().for_each(|&key| counts[digit(key, 0)] += 1);
    // So that the last pass ends in `keys`.
    if !passes.is_multiple_of(2) {
        to.copy_from_slice(from);
        mem::swap(&mut from, &mut to);
    }
    for pass in 0..passes {
        let mut sum: u32 = 0;
        for (place, count) in places.iter_mut().zip(&mut counts).take(1 << width) {
            *place = sum;
            sum += mem::take(count);
        }
        for &key in &*from {
            let place: &mut u32 = &mut places[digit(key, pass)];
            to[*place as usize] = key;
            *place += 1;
            counts[digit(key, pass + 1)] += 1;
        }
        mem::swap(&mut from, &mut to);
    }
}
