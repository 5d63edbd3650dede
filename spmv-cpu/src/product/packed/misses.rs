//! Foresees which cache lines of x will not be in a core's cache, and has earlier slices ask for them.

use std::collections::VecDeque;

use spmv_core::format::Pattern;

use super::layout::{LANES, Layout, Share, Slice, Source, Target};
use crate::product::cache::CoreCache;
use crate::simd::CACHE_LINE;

/// A line is asked for at most this many slices early. Misses come in bursts, at the start of a neighbourhood.
const LEAD: usize = 128;
/// More for one slice would stall it.
const MOST_SLOTS: usize = 16;

/// As [`Layout::prefetches`]; empty if there is a miss for no more than every other slice.
pub(super) fn prefetches<T>(layout: &Layout, pattern: Pattern<'_>, share: Share) -> Vec<u32> {
    let mut waiting: VecDeque<(usize, u32)> = misses::<T>(layout, pattern, share);
    let slices: usize = layout.slices.len();
    if 2 * waiting.len() <= slices {
        return Vec::new();
    }
    // Half as many again as the mean, to catch up after a burst.
    let slots: usize = (3 * waiting.len()).div_ceil(2 * slices).min(MOST_SLOTS);
    // A spare slot repeats the last column, since that costs less than a branch.
    let mut last: u32 = 0;
    let of_slot = |slot: usize| {
        let slice: usize = slot / slots;
        while waiting.pop_front_if(|(needed, _)| *needed <= slice).is_some() {}
        last = waiting.pop_front_if(|(needed, _)| *needed <= slice + LEAD).map_or(last, |(_, column)| column);
        last
    };
    (0..slices * slots).map(of_slot).collect()
}

/// Each miss of a direct-mapped cache, as its slice and column. The processor foresees those of repeated slices.
fn misses<T>(layout: &Layout, pattern: Pattern<'_>, share: Share) -> VecDeque<(usize, u32)> {
    let per_line: u32 = (CACHE_LINE / size_of::<T>()) as u32;
    let (mut cache, mut misses): (CoreCache, VecDeque<(usize, u32)>) =
        (CoreCache::new(CACHE_LINE), VecDeque::new());
    let mut listed = layout.listed_rows.iter();
    for (index, &Slice { row, rows, source, target, repeats, .. }) in layout.slices.iter().enumerate() {
        let lanes: [u16; LANES] = match target {
            Target::Listed => *listed.next().expect("it has a list"),
            _ if repeats > 1 => continue,
            _ => std::array::from_fn(|lane| lane as u16),
        };
        for &lane in &lanes[..if matches!(source, Source::Twins | Source::Blocks) { 1 } else { rows.into() }]
        {
            for &column in &pattern.columns[share.entries(pattern.offsets, row as usize + usize::from(lane))]
            {
                if cache.load(column / per_line) {
                    misses.push_back((index, column));
                }
            }
        }
    }
    misses
}

#[cfg(test)]
mod tests {
    use spmv_core::generate::Generator;
    use spmv_core::product::Partition;

    use super::super::encode::encode;
    use super::*;

    #[test]
    fn nearly_all_misses_of_a_mesh_are_asked_for_in_time_and_a_dense_matrix_has_no_list() {
        let lists = |text: &str| {
            let matrix = text.parse::<Generator>().unwrap().generate().unwrap();
            let ends = Partition::MergePath.boundaries(matrix.view(), 1);
            let (pattern, share) = (matrix.view().into(), Share::of(&ends));
            let layout = encode(pattern, &ends, 4);
            let asked = prefetches::<f64>(&layout, pattern, share);
            (asked.len() / layout.slices.len(), asked, misses::<f64>(&layout, pattern, share))
        };
        let (slots, asked, misses) = lists("mesh:100000");
        assert!(misses.len() > 100_000 / 8 && (1..=4).contains(&slots), "{} and {slots}", misses.len());
        let is_in_time = |(slice, column): &&(usize, u32)| {
            asked[slice.saturating_sub(LEAD) * slots..slice * slots].contains(column)
        };
        let in_time = misses.iter().filter(is_in_time).count();
        assert!(in_time * 10 > misses.len() * 9, "{in_time} of {}", misses.len());
        assert_eq!(lists("dense:2000x64").1, []);
    }
}
