//! The columns of a group's rows, sorted by which rows have them.

use std::array::from_fn;

use spmv_core::format::Pattern;

use super::layout::HEIGHT;

/// Kept from one group to the next for its memory.
#[derive(Default)]
pub(super) struct Union {
    by_members: [Vec<u32>; 1 << HEIGHT],
}

impl Union {
    /// Becomes that of the full group from `row`.
    pub(super) fn merge(&mut self, matrix: Pattern<'_>, row: usize) {
        self.by_members.iter_mut().for_each(Vec::clear);
        let first: usize = matrix.offsets.start(row);
        let bound = |member: usize| (matrix.offsets.start(row + member) - first) as u32;
        let (mut next, ends): ([u32; HEIGHT], [u32; HEIGHT]) =
            (from_fn(bound), from_fn(|member| bound(member + 1)));
        let columns: &[u32] = &matrix.columns[first..];
        loop {
            let heads: [u32; HEIGHT] =
                from_fn(
                    |member| {
                        if next[member] < ends[member] { columns[next[member] as usize] } else { u32::MAX }
                    },
                );
            let least: u32 = heads.into_iter().fold(u32::MAX, u32::min);
            if least == u32::MAX {
                return;
            }
            let members: usize =
                (0..HEIGHT).map(|member| usize::from(heads[member] == least) << member).sum();
            self.by_members[members].push(least);
            next = from_fn(|member| next[member] + u32::from(heads[member] == least));
        }
    }

    /// Each set of members that has columns, with those.
    pub(super) fn runs(&self) -> impl Iterator<Item = (usize, &[u32])> {
        self.by_members.iter().map(Vec::as_slice).enumerate().filter(|(_, columns)| !columns.is_empty())
    }
}
