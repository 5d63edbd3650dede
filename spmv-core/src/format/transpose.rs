//! Transposes a pattern in parallel, by a stable sort of its entries in two rounds: first into buckets of adjacent
//! columns, and then within each bucket, which fits in a core's cache. The result does not depend on the threads.

use std::mem::replace;
use std::ops::Range;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use super::workers::{Rayon, Workers, zeros};
use super::{Pattern, Rearranged};
use crate::Result;
use crate::memory::reserve;

/// The entries that repay a part of their own, and about as many as a bucket should have.
const GRAIN: usize = 1 << 14;
/// The first round writes to all buckets at once, so their ends must stay in the cache.
const MOST_BUCKETS: usize = 512;
const PARTS_PER_WORKER: usize = 2;

impl Rearranged {
    /// The transpose, made on rayon's current pool.
    pub fn transpose(pattern: Pattern<'_>) -> Result<Self> {
        Self::transpose_on(&Rayon, pattern)
    }

    /// The transpose.
    pub fn transpose_on(workers: &impl Workers, pattern: Pattern<'_>) -> Result<Self> {
        let (cols, nnz): (usize, usize) = (pattern.cols, pattern.columns.len());
        let parts: usize = (nnz / GRAIN).clamp(1, PARTS_PER_WORKER * workers.count());
        let width: usize = cols.div_ceil((nnz / GRAIN).clamp(1, MOST_BUCKETS));
        let shift: u32 = width.next_power_of_two().ilog2().min(u16::BITS);
        let mut result: Self = Self {
            offsets: zeros(workers, cols + 1)?,
            columns: zeros(workers, nnz)?,
            sources: zeros(workers, nnz)?,
        };
        let mut keys: Vec<u16> = zeros(workers, nnz)?;
        let starts: Vec<usize> = result.fill_buckets(workers, parts, pattern, shift, &mut keys);

        let Self { offsets, columns, sources } = &mut result;
        let (mut ends, mut columns, mut sources) = (&mut offsets[1..], &mut columns[..], &mut sources[..]);
        let first_bucket = |part: usize| match part == parts {
            true => starts.len() - 1,
            false => starts.partition_point(|&start| start < nnz * part / parts),
        };
        let band = |part: usize| {
            let starts: &[usize] = &starts[first_bucket(part)..=first_bucket(part + 1)];
            let entries: Range<usize> = starts[0]..starts[starts.len() - 1];
            let rows: usize = ends.len().min((starts.len() - 1) << shift);
            Band {
                starts,
                ends: ends.split_off_mut(..rows).expect("there are that many"),
                columns: columns.split_off_mut(..entries.len()).expect("the bands divide the entries"),
                sources: sources.split_off_mut(..entries.len()).expect("the bands divide the entries"),
                keys: &keys[entries],
                outcome: Ok(()),
            }
        };
        let mut bands: Vec<Band<'_>> = (0..parts).map(band).collect();
        workers.each(&mut bands, |band| band.outcome = band.sort(shift));
        bands.into_iter().try_for_each(|band| band.outcome)?;
        Ok(result)
    }

    /// The first round. A key is an entry's column within its bucket. Returns where each bucket starts, and the end.
    fn fill_buckets(
        &mut self,
        workers: &impl Workers,
        parts: usize,
        pattern: Pattern<'_>,
        shift: u32,
        keys: &mut [u16],
    ) -> Vec<usize> {
        let (nnz, buckets): (usize, usize) = (keys.len(), pattern.cols.div_ceil(1 << shift));
        // Each part's entries, and its next place in each bucket.
        let mut parts: Vec<(Range<usize>, Vec<u32>)> =
            (0..parts).map(|part| (nnz * part / parts..nnz * (part + 1) / parts, Vec::new())).collect();
        workers.each(&mut parts, |(entries, counts)| {
            *counts = vec![0; buckets];
            pattern.columns[entries.clone()]
                .iter()
                .for_each(|column| counts[(column >> shift) as usize] += 1);
        });
        let (mut starts, mut place): (Vec<usize>, u32) = (vec![0], 0);
        for bucket in 0..buckets {
            parts.iter_mut().for_each(|(_, next)| place += replace(&mut next[bucket], place));
            starts.push(place as usize);
        }
        let [columns, sources] =
            [&mut self.columns, &mut self.sources].map(|array| AtomicPtr::new(array.as_mut_ptr()));
        let keys: AtomicPtr<u16> = AtomicPtr::new(keys.as_mut_ptr());
        workers.each(&mut parts, |(entries, next)| {
            let (columns, sources, keys) = (columns.load(Relaxed), sources.load(Relaxed), keys.load(Relaxed));
            let (next, shift): (&mut [u32], u32) = (next, shift);
            let (mut row, mut first): (usize, usize) = (pattern.offsets.row_of(entries.start), entries.start);
            while first < entries.end {
                let end: usize = pattern.offsets.start(row + 1).min(entries.end);
                for (entry, &column) in (first..).zip(&pattern.columns[first..end]) {
                    let next: &mut u32 = &mut next[(column >> shift) as usize];
                    let place: usize = replace(next, *next + 1) as usize;
                    // SAFETY: the counts give each entry a place of its own, and the arrays have one for each.
                    unsafe {
                        *columns.add(place) = row as u32;
                        *sources.add(place) = entry as u32;
                        *keys.add(place) = (column % (1 << shift)) as u16;
                    }
                }
                (row, first) = (row + 1, end);
            }
        });
        starts
    }
}

/// Consecutive buckets.
struct Band<'a> {
    /// Each one's first entry in the whole transpose, and then the end.
    starts: &'a [usize],
    /// Zeros that become the end of each row of the transpose.
    ends: &'a mut [u32],
    columns: &'a mut [u32],
    sources: &'a mut [u32],
    keys: &'a [u16],
    outcome: Result<()>,
}

impl Band<'_> {
    /// The second round.
    fn sort(&mut self, shift: u32) -> Result<()> {
        let (base, mut unsorted): (usize, Vec<[u32; 2]>) = (self.starts[0], Vec::new());
        let (columns, sources): (&mut [u32], &mut [u32]) = (self.columns, self.sources);
        for (bounds, ends) in self.starts.windows(2).zip(self.ends.chunks_mut(1 << shift)) {
            let entries: Range<usize> = bounds[0] - base..bounds[1] - base;
            let keys: &[u16] = &self.keys[entries.clone()];
            keys.iter().for_each(|&key| ends[usize::from(key)] += 1);
            // Each row's end starts at its start, and serves as its cursor.
            ends.iter_mut().fold(bounds[0] as u32, |start, end| start + replace(end, start));
            unsorted.clear();
            reserve(&mut unsorted, keys.len())?;
            let pairs = columns[entries.clone()].iter().zip(&sources[entries]);
            unsorted.extend(pairs.map(|(&column, &source)| [column, source]));
            for (&key, &[column, source]) in keys.iter().zip(&unsorted) {
                let end: &mut u32 = &mut ends[usize::from(key)];
                let place: usize = replace(end, *end + 1) as usize - base;
                (columns[place], sources[place]) = (column, source);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Csr;
    use crate::generate::Generator;

    /// Claims that many threads, and takes the jobs in reverse.
    struct Backwards(usize);

    // SAFETY: it visits every item.
    unsafe impl Workers for Backwards {
        fn count(&self) -> usize {
            self.0
        }

        fn each<I: Send>(&self, items: &mut [I], work: impl Fn(&mut I) + Sync) {
            items.iter_mut().rev().for_each(work);
        }
    }

    #[test]
    fn any_number_of_workers_gives_the_entries_in_the_order_of_their_columns() {
        let generated = ["rmat:13", "wheel:70000", "dense:3x50000", "dense:50000x3", "random:100:0"];
        let generated = generated.map(|text| text.parse::<Generator>().unwrap().generate().unwrap());
        let wide = Csr::from_triplets(3, 300_000, [(0, 299_999, 1.0), (2, 0, 1.0), (2, 65_536, 1.0)]);
        let no_columns = Csr::from_triplets(3, 0, []);
        for matrix in generated.into_iter().chain([wide.unwrap(), no_columns.unwrap()]) {
            let entries = matrix.view().entries().zip(0..);
            let mut sorted: Vec<(usize, u32, u32)> =
                entries.map(|((row, column, _), entry)| (column, row as u32, entry)).collect();
            sorted.sort();
            let start = |column: usize| sorted.partition_point(|entry| entry.0 < column) as u32;
            let offsets: Vec<u32> = (0..=matrix.cols()).map(start).collect();
            for workers in [1, 3, 16] {
                let made = Rearranged::transpose_on(&Backwards(workers), matrix.view().into()).unwrap();
                assert!(made.offsets == offsets);
                let pairs = made.columns.into_iter().zip(made.sources);
                assert!(pairs.eq(sorted.iter().map(|entry| (entry.1, entry.2))));
            }
        }
    }
}
