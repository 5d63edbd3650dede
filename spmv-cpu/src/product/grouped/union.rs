//! The columns of a group's rows, sorted by which rows have them.

use std::array::from_fn;

use spmv_core::format::Pattern;

use super::layout::HEIGHT;

/// Kept from one group to the next for its memory.
#[derive(Default)]
pub(super) struct Union {
    /// For each set of members, its columns with each member's entry, counted from the group's first.
    by_members: [Vec<(u32, [u32; HEIGHT])>; 1 << HEIGHT],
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
            self.by_members[members].push((least, next));
            next = from_fn(|member| next[member] + u32::from(heads[member] == least));
        }
    }

    /// Each set of members that has columns, with those.
    pub(super) fn runs(&self) -> impl Iterator<Item = (usize, impl ExactSizeIterator<Item = u32>)> {
        let all = self.by_members.iter().map(|run| run.iter().map(|&(column, _)| column)).enumerate();
        all.filter(|(_, columns)| columns.len() > 0)
    }

    /// The group's entries, in the order of the format's values.
    pub(super) fn list_entries(&self, order: &mut Vec<u32>) {
        order.clear();
        for (members, run) in self.by_members.iter().enumerate() {
            for (_, entries) in run {
                order.extend(
                    (0..HEIGHT).filter(|member| members >> member & 1 == 1).map(|member| entries[member]),
                );
            }
        }
    }
}
