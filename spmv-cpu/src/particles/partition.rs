//! A stable partition in two passes: count each chunk's labels, and then move each chunk's particles.

use std::array;

use spmv_core::particles::internal::Arrays;
use spmv_core::particles::{Beam, IN_FLIGHT, LEFT, STOPPED};

use super::CHUNK;
use crate::Executor;

const GROUPS: [i32; 3] = [IN_FLIGHT, STOPPED, LEFT];
/// The particles whose order is worked out at a time. One array's share of them stays in the first-level cache.
const RUN: usize = 1024;

pub(super) struct Census {
    /// For each chunk, the size of each group.
    sizes: Vec<[usize; 3]>,
    pub(super) is_ordered: bool,
}

impl Census {
    pub(super) fn take(labels: &[i32], executor: &Executor) -> Self {
        let mut chunks: Vec<([usize; 3], bool)> = vec![([0; 3], true); labels.len().div_ceil(CHUNK)];
        // Several chunks at a time, since reading one takes less than handing it out.
        const AT_A_TIME: usize = 8;
        executor.for_each_chunk(&mut chunks, AT_A_TIME, |group, chunks| {
            for (chunk, first) in chunks.iter_mut().zip((group * AT_A_TIME * CHUNK..).step_by(CHUNK)) {
                let end: usize = labels.len().min(first + CHUNK);
                *chunk = count(&labels[first..end], labels[first.saturating_sub(1)]);
            }
        });
        Self {
            is_ordered: chunks.iter().all(|&(_, is_ordered)| is_ordered),
            sizes: chunks.into_iter().map(|(sizes, _)| sizes).collect(),
        }
    }

    fn total(&self, group: usize) -> usize {
        self.sizes.iter().map(|sizes| sizes[group]).sum()
    }

    pub(super) fn finished(&self) -> usize {
        self.total(1) + self.total(2)
    }

    pub(super) fn move_particles(&self, from: &Beam, mut to: Arrays<'_>, executor: &Executor) {
        let mut groups: [Arrays<'_>; 3] = array::from_fn(|group| to.take(self.total(group)));
        let places = self.sizes.iter().map(|sizes| array::from_fn(|group| groups[group].take(sizes[group])));
        let mut chunks: Vec<(usize, [Arrays<'_>; 3])> = (0..).step_by(CHUNK).zip(places).collect();
        executor.for_each(&mut chunks, |(first, places)| {
            (*first..from.len().min(*first + CHUNK))
                .step_by(RUN)
                .for_each(|first| move_run(from, first, places));
        });
    }
}

/// The size of each group, and whether the labels are in order after `before`.
fn count(labels: &[i32], before: i32) -> ([usize; 3], bool) {
    if labels.iter().fold(before, |any, &label| any | label) == IN_FLIGHT {
        return ([labels.len(), 0, 0], true);
    }
    let size = |group: i32| labels.iter().map(|&label| u32::from(label == group)).sum::<u32>() as usize;
    let (stopped, left): (usize, usize) = (size(STOPPED), size(LEFT));
    (
        [labels.len() - stopped - left, stopped, left],
        before >= labels[0] && labels.is_sorted_by(|a, b| a >= b),
    )
}

fn move_run(from: &Beam, first: usize, places: &mut [Arrays<'_>; 3]) {
    let labels: &[i32] = &from.labels()[first..from.len().min(first + RUN)];
    let (mut members, mut sizes): ([[u16; RUN]; 3], [usize; 3]) = ([[0; RUN]; 3], [0; 3]);
    for (&label, at) in labels.iter().zip(0..) {
        for group in 0..3 {
            members[group][sizes[group] % RUN] = at;
            sizes[group] += usize::from(label == GROUPS[group]);
        }
    }
    let mut own: [Arrays<'_>; 3] = array::from_fn(|group| places[group].take(sizes[group]));
    for (group, to) in own.iter_mut().enumerate() {
        to.labels.fill(GROUPS[group]);
        gather(to.ids, &from.ids()[first..], &members[group]);
    }
    for (array, reals) in from.reals().into_iter().enumerate() {
        own.iter_mut()
            .zip(&members)
            .for_each(|(to, members)| gather(to.reals[array], &reals[first..], members));
    }
}

fn gather<T: Copy>(to: &mut [T], from: &[T], members: &[u16; RUN]) {
    let pairs = to.iter_mut().zip(members);
    // A whole run needs no test of bounds.
    match from.first_chunk::<RUN>() {
        Some(from) => pairs.for_each(|(to, &at)| *to = from[usize::from(at) % RUN]),
        None => pairs.for_each(|(to, &at)| *to = from[usize::from(at)]),
    }
}
