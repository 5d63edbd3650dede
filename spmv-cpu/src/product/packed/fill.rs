//! Copies a CSR's values into the order in which a layout's steps take them.

use std::array::from_fn;
use std::iter::repeat_n;

use spmv_core::format::RowOffsets;
use spmv_core::{CsrView, Scalar};

use super::layout::{ALL_LANES, BLOCK, LANES, Layout, Share, Slice, Source, Target, Window};

/// `packed` has room for the share's entries, and for eight more.
pub(super) fn fill<T: Scalar>(layout: &Layout, share: Share, matrix: CsrView<'_, T>, packed: &mut [T]) {
    let mut count: usize = 0;
    for slice in with_lists(layout) {
        for row in slice.first_rows() {
            count += slice.copy(row, share, matrix, &mut packed[count..]);
        }
    }
}

/// A slice with its own part of each list that it uses, after its whole steps.
pub(super) struct WithLists<'a> {
    pub(super) slice: &'a Slice,
    windows: &'a [Window],
    masks: &'a [u8],
    /// Its rows, counted from the slice's.
    lanes: [u16; LANES],
}

pub(super) fn with_lists(layout: &Layout) -> impl Iterator<Item = WithLists<'_>> {
    let (mut listed, mut masks) = (layout.listed_rows.iter(), &layout.masks[..]);
    layout.slices.iter().map(move |slice| {
        let ragged: usize = (slice.steps - slice.whole) as usize;
        let (windows, masks): (&[Window], &[u8]) = match slice.source {
            Source::Windows => (&layout.windows[(slice.window + slice.whole) as usize..][..ragged], &[]),
            Source::Twins => (&[], &[]),
            Source::Near | Source::Far | Source::Blocks => {
                (&[], masks.split_off(..ragged).expect("each step has a mask"))
            }
        };
        WithLists {
            slice,
            windows,
            masks,
            lanes: match slice.target {
                Target::Listed => *listed.next().expect("it has a list"),
                _ => from_fn(|lane| (lane as u16).min(u16::from(slice.rows) - 1)),
            },
        }
    })
}

impl WithLists<'_> {
    /// The row of each repeat.
    pub(super) fn first_rows(&self) -> impl Iterator<Item = usize> {
        (self.slice.row as usize..).step_by(LANES).take(self.slice.repeats.into())
    }

    /// Places the values of the repeat at `row`, and returns how many they are. `packed` has room for eight more.
    #[inline]
    pub(super) fn copy<T: Scalar>(
        &self,
        row: usize,
        share: Share,
        matrix: CsrView<'_, T>,
        packed: &mut [T],
    ) -> usize {
        let (offsets, values): (RowOffsets<'_>, &[T]) = (RowOffsets(matrix.offsets()), matrix.values());
        let Slice { source, target, rows, steps, whole, .. } = *self.slice;
        if target == Target::Single {
            let own: &[T] = &values[share.entries(offsets, row)];
            packed[..own.len()].copy_from_slice(own);
            return own.len();
        }
        let firsts: [usize; LANES] =
            self.lanes.map(|lane| share.entries(offsets, row + usize::from(lane)).start);
        let whole = repeat_n(ALL_LANES, whole as usize);
        match source {
            Source::Windows => interleave(
                values,
                firsts,
                whole.chain(self.windows.iter().map(|window| window.mask())),
                packed,
            ),
            Source::Twins => interleave(
                values,
                firsts,
                repeat_n(ALL_LANES >> (LANES as u8 - rows), steps as usize),
                packed,
            ),
            Source::Near | Source::Far => {
                interleave(values, firsts, whole.chain(self.masks.iter().copied()), packed)
            }
            Source::Blocks => {
                let mut count: usize = 0;
                for (step, mask) in self.masks.iter().enumerate() {
                    for (within, first) in
                        (0..BLOCK * BLOCK).map(|index| (index / BLOCK, firsts[index % BLOCK]))
                    {
                        let own: &[T] = &values[first + step * LANES * BLOCK + within..];
                        for lane in 0..mask.count_ones() as usize {
                            packed[count] = own[lane * BLOCK];
                            count += 1;
                        }
                    }
                }
                count
            }
        }
    }
}

/// Returns how many values it has placed. A lane that is off writes too, without moving on, which spares a branch.
#[inline(always)]
fn interleave<T: Scalar>(
    values: &[T],
    mut next: [usize; LANES],
    masks: impl Iterator<Item = u8>,
    packed: &mut [T],
) -> usize {
    let mut count: usize = 0;
    for mask in masks {
        let (slots, mut placed): (&mut [T; LANES], usize) =
            (packed[count..].first_chunk_mut().expect("there is room"), 0);
        for (lane, entry) in next.iter_mut().enumerate() {
            let is_on: usize = usize::from(mask >> lane & 1);
            slots[placed] = values.get(*entry).copied().unwrap_or(T::ZERO);
            (*entry, placed) = (*entry + is_on, placed + is_on);
        }
        count += placed;
    }
    count
}
