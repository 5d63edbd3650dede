//! The interleaved format, without its values.
//!
//! A window is some rows that are visited together. They are sorted by falling length, and taken four at a time. Such a
//! group stores the first entry of each of its rows, then the second of each that has one, and so on. There is no padding.

use std::cmp::Reverse;
use std::ops::Range;

use spmv_core::format::RowOffsets;

/// The rows in a group: enough chains of additions to cover their latency.
pub(super) const HEIGHT: usize = 4;
/// The row of a member past the window's last, which has no entries.
pub(super) const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) rows: [u32; HEIGHT],
    pub(super) lengths: [u32; HEIGHT],
}

/// The pieces of `places` that are sorted apart.
pub(super) fn windows(places: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    places.clone().step_by(size).map(move |first| first..places.end.min(first + size))
}

/// A group for each [`HEIGHT`] of the rows at `places` in the order of visits. A window has a multiple of that many.
pub(super) fn groups(
    offsets: RowOffsets<'_>,
    (places, size): (Range<usize>, usize),
    row_at: impl Fn(usize) -> usize,
) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::with_capacity(places.len().div_ceil(HEIGHT));
    let mut sorted: Vec<(Reverse<u32>, u32)> = Vec::new();
    for window in windows(places, size) {
        sorted.clear();
        sorted.extend(window.map(&row_at).map(|row| (Reverse(offsets.length(row) as u32), row as u32)));
        sorted.sort_by_key(|&(length, _)| length);
        sorted.resize(sorted.len().next_multiple_of(HEIGHT), (Reverse(0), NO_ROW));
        groups.extend(sorted.as_chunks::<HEIGHT>().0.iter().map(|members| Group {
            rows: members.map(|(_, row)| row),
            lengths: members.map(|(length, _)| length.0),
        }));
    }
    groups
}

/// Copies what the CSR's `items` hold for each entry of `groups` into `slots`, in their order.
pub(super) fn interleave<I: Copy>(groups: &[Group], offsets: RowOffsets<'_>, items: &[I], slots: &mut [I]) {
    let mut slot: usize = 0;
    for group in groups {
        let starts: [usize; HEIGHT] = group.rows.map(|row| offsets.start(offsets.rows().min(row as usize)));
        let mut step: usize = 0;
        for members in (1..=HEIGHT).rev() {
            while step < group.lengths[members - 1] as usize {
                for start in &starts[..members] {
                    slots[slot] = items[start + step];
                    slot += 1;
                }
                step += 1;
            }
        }
    }
}
