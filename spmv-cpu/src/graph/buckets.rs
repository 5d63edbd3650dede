//! Sorts edges in two steps: into buckets of whole rows, and then each bucket on its own.

use std::ops::Range;
use std::slice::IterMut;

use spmv_core::Result;
use spmv_core::format::EdgeKeys;
use spmv_core::graph::{Edge, ends};

use super::Laps;
use super::radix::sort_and_join;
use super::room::{Room, take};
use crate::Executor;

/// The keys in a bucket, if rows are even: two copies of them fit in a core's cache.
const BUCKET_KEYS: usize = 1 << 14;
/// With more buckets, dealing keys out misses the cache and the TLB.
const MOST_BUCKETS: usize = 1 << 11;
/// Idle threads take over parts, which evens out uneven buckets.
const PARTS_PER_THREAD: usize = 8;

/// The sorted, distinct keys of some adjacent rows.
pub(super) struct Bucket<'a> {
    pub(super) rows: Range<usize>,
    pub(super) keys: &'a mut [u64],
}

pub(super) struct Sorter {
    packing: EdgeKeys,
    keys: Room<u64>,
    /// For each part, room for its largest bucket.
    spare: Room<u64>,
}

/// One thread's edges from one list.
struct Share<'a> {
    edges: &'a [Edge],
    tag: u64,
    counts: Vec<usize>,
    stray: Option<Edge>,
    /// Its own places in each bucket.
    places: Vec<IterMut<'a, u64>>,
}

impl Sorter {
    pub(super) fn new(packing: EdgeKeys) -> Result<Self> {
        Ok(Self { packing, keys: Room::zeroed(0)?, spare: Room::zeroed(0)? })
    }

    pub(super) fn bytes(&self) -> usize {
        self.keys.bytes() + self.spare.bytes()
    }

    /// Buckets that cover all rows, enough of them to share out `work` keys. With two `lists`, a key's lowest bit
    /// says which one it is from, and an edge in both counts as the second's.
    pub(super) fn sort<const LISTS: usize>(
        &mut self,
        lists: [&[Edge]; LISTS],
        work: usize,
        executor: &Executor,
        laps: &mut Laps,
    ) -> Result<Vec<Bucket<'_>>> {
        let (packing, tag_bits): (EdgeKeys, u32) = (self.packing, LISTS.ilog2());
        let wanted: usize = (work / BUCKET_KEYS).next_power_of_two().min(MOST_BUCKETS);
        let row_bits: u32 = packing.bits().saturating_sub(wanted.ilog2());
        let keys: &mut [u64] = self.keys.resize(lists.iter().map(|list| list.len()).sum())?;
        let sizes: Vec<usize> = deal(lists, packing, row_bits, keys, executor)?;
        laps.end("deal")?;

        let per_part: usize = sizes.len().div_ceil(PARTS_PER_THREAD * executor.threads()).max(1);
        let largest = |sizes: &[usize]| sizes.iter().copied().max().unwrap_or(0);
        let mut spare: &mut [u64] = self.spare.resize(sizes.chunks(per_part).map(largest).sum())?;
        let mut rest: &mut [u64] = keys;
        let bucket = |(number, &size): (usize, &usize)| Bucket {
            rows: number << row_bits..packing.vertices().min((number + 1) << row_bits),
            keys: take(&mut rest, size),
        };
        let mut buckets: Vec<Bucket<'_>> = sizes.iter().enumerate().map(bucket).collect();
        let mut parts: Vec<(&mut [Bucket<'_>], &mut [u64])> = buckets
            .chunks_mut(per_part)
            .zip(sizes.chunks(per_part).map(|sizes| take(&mut spare, largest(sizes))))
            .collect();
        executor.for_each(&mut parts, |(buckets, spare)| {
            for Bucket { keys, .. } in buckets.iter_mut() {
                let (len, bits): (usize, u32) = (keys.len(), row_bits + packing.bits() + tag_bits);
                let kept: usize = sort_and_join(keys, &mut spare[..len], bits, tag_bits);
                *keys = take(keys, kept);
            }
        });
        laps.end("sort")?;
        Ok(buckets)
    }
}

/// Checks and packs the edges, and puts those of each 2^`row_bits` rows together. Returns how many each bucket has.
fn deal<const LISTS: usize>(
    lists: [&[Edge]; LISTS],
    packing: EdgeKeys,
    row_bits: u32,
    mut keys: &mut [u64],
    executor: &Executor,
) -> Result<Vec<usize>> {
    let buckets: usize = packing.vertices().div_ceil(1 << row_bits);
    let bucket_of = move |edge: Edge| (ends(edge).0 >> row_bits) as usize;
    let share: usize = keys.len().div_ceil(executor.threads()).max(BUCKET_KEYS);
    let pieces =
        lists.into_iter().zip(0..).flat_map(|(list, tag)| list.chunks(share).map(move |edges| (edges, tag)));
    let mut shares: Vec<Share<'_>> = pieces
        .map(|(edges, tag)| Share { edges, tag, counts: vec![0; buckets], stray: None, places: Vec::new() })
        .collect();
    executor.for_each(&mut shares, |Share { edges, counts, stray, .. }| {
        let counts: &mut [usize] = counts;
        let count = |&edge: &Edge| packing.has(edge).then(|| counts[bucket_of(edge)] += 1).ok_or(edge);
        *stray = edges.iter().try_for_each(count).err();
    });
    if let Some(stray) = shares.iter().find_map(|share| share.stray) {
        return Err(packing.stray(stray));
    }

    let size = |bucket: usize| shares.iter().map(|share| share.counts[bucket]).sum();
    let sizes: Vec<usize> = (0..buckets).map(size).collect();
    for bucket in 0..buckets {
        shares
            .iter_mut()
            .for_each(|share| share.places.push(take(&mut keys, share.counts[bucket]).iter_mut()));
    }
    executor.for_each(&mut shares, |share| {
        let (tag, places): (u64, &mut [IterMut<'_, u64>]) = (share.tag, &mut share.places);
        for &edge in share.edges {
            let place: &mut u64 = places[bucket_of(edge)].next().expect("each edge was counted");
            *place = packing.pack(edge) << LISTS.ilog2() | tag;
        }
    });
    Ok(sizes)
}
