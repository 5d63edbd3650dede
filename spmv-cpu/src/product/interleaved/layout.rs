//! The interleaved format, without its values.
//!
//! The rows of a window are sorted by falling length, and taken four at a time. Such a group stores the first entry of
//! each of its rows, then the second of each that has one, and so on. There is no padding.

use std::cmp::Reverse;
use std::ops::Range;

use spmv_core::format::RowOffsets;

/// The rows in a group: enough chains of additions to cover their latency.
pub(super) const HEIGHT: usize = 4;

/// Past the window's last row, a member has no entries.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    /// Counted from the window's first.
    pub(super) rows: [u16; HEIGHT],
    pub(super) lengths: [u32; HEIGHT],
}

/// The pieces of `rows` that are sorted apart.
pub(super) fn windows(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |first| first..rows.end.min(first + size))
}

/// Fills a group for each [`HEIGHT`] of `rows`. A window has a multiple of that many rows, and under 2^16.
pub(super) fn sort_into(groups: &mut [Group], offsets: RowOffsets<'_>, rows: Range<usize>, size: usize) {
    let mut sorted: Vec<(Reverse<u32>, u16)> = Vec::new();
    for (window, groups) in windows(rows, size).zip(groups.chunks_mut(size / HEIGHT)) {
        sorted.clear();
        sorted.extend(
            window.clone().map(|row| (Reverse(offsets.length(row) as u32), (row - window.start) as u16)),
        );
        sorted.sort_by_key(|&(length, _)| length);
        sorted.resize(window.len().next_multiple_of(HEIGHT), (Reverse(0), u16::MAX));
        for (group, members) in groups.iter_mut().zip(sorted.as_chunks::<HEIGHT>().0) {
            *group =
                Group { rows: members.map(|(_, row)| row), lengths: members.map(|(length, _)| length.0) };
        }
    }
}

/// Copies what the CSR's `items` hold for each entry of `rows` into `slots`, in the order of their `groups`.
pub(super) fn interleave<I: Copy>(
    groups: &[Group],
    offsets: RowOffsets<'_>,
    (rows, size): (Range<usize>, usize),
    items: &[I],
    slots: &mut [I],
) {
    let mut slot: usize = 0;
    for (window, groups) in windows(rows, size).zip(groups.chunks(size / HEIGHT)) {
        for group in groups {
            let starts: [usize; HEIGHT] =
                group.rows.map(|row| offsets.start(window.end.min(window.start + usize::from(row))));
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
}
