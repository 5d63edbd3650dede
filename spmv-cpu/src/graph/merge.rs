//! Merges sorted changes into a pattern: finds where each falls, and then copies the runs between them.

use spmv_core::Result;
use spmv_core::format::EdgeKeys;

use super::Laps;
use super::buckets::Bucket;
use super::pattern::{Pattern, Piece};
use super::room::take;
use crate::Executor;
use crate::simd::prefetch;

/// In a located change, the mark of an insertion. No vertex has this bit.
const INSERTS: u32 = 1 << 31;
/// How many changes ahead a row is asked for, as the rows of a small batch are all out of the cache.
const LEAD: usize = 12;

/// The changes of one bucket.
struct Changes<'a, 'b> {
    bucket: &'a mut Bucket<'b>,
    /// The change in each row's length.
    growths: &'a mut [u32],
    entries: usize,
}

/// Writes `old` with the changes to `new`. A key's lowest bit is set for an insertion.
pub(super) fn write(
    buckets: &mut [Bucket<'_>],
    packing: EdgeKeys,
    (old, new): (&Pattern, &mut Pattern),
    executor: &Executor,
    laps: &mut Laps,
) -> Result<()> {
    let (offsets, columns): (&[u32], &[u32]) = old.arrays();
    // The new offsets hold each row's growth until they are written.
    let mut growths: &mut [u32] = new.ends();
    let mut changes: Vec<Changes<'_, '_>> = buckets
        .iter_mut()
        .map(|bucket| Changes { growths: take(&mut growths, bucket.rows.len()), bucket, entries: 0 })
        .collect();
    executor.for_each(&mut changes, |changes| changes.locate(packing, offsets, columns));
    let sizes: Vec<(usize, usize)> =
        changes.iter().map(|changes| (changes.growths.len(), changes.entries)).collect();
    laps.end("locate")?;

    let mut work: Vec<(&Bucket<'_>, Piece<'_>)> =
        buckets.iter().zip(new.pieces(sizes.into_iter())?).collect();
    executor.for_each(&mut work, |(bucket, piece)| copy(bucket, offsets, columns, piece));
    laps.end("copy")?;
    Ok(())
}

impl Changes<'_, '_> {
    /// Drops the changes that do nothing. The others become the old entry that they delete or go before, in the
    /// high half, and an insertion's target.
    fn locate(&mut self, packing: EdgeKeys, offsets: &[u32], columns: &[u32]) {
        let Bucket { rows, keys } = self.bucket;
        let (mut kept, mut entry): (usize, usize) = (0, 0);
        self.entries = (offsets[rows.end] - offsets[rows.start]) as usize;
        self.growths.fill(0);
        for index in 0..keys.len() {
            if let Some(&ahead) = keys.get(index + LEAD) {
                let (row, _): (usize, u32) = packing.unpack(ahead >> 1);
                prefetch(columns.as_ptr().wrapping_add(offsets[row].midpoint(offsets[row + 1]) as usize));
            }
            let ((row, target), inserts): ((usize, u32), bool) =
                (packing.unpack(keys[index] >> 1), keys[index] & 1 == 1);
            entry = entry.max(offsets[row] as usize);
            let found: Result<usize, usize> =
                columns[entry..offsets[row + 1] as usize].binary_search(&target);
            entry += found.unwrap_or_else(|place| place);
            if found.is_ok() != inserts {
                let (growth, mark): (i32, u32) = if inserts { (1, INSERTS | target) } else { (-1, 0) };
                keys[kept] = (entry as u64) << 32 | u64::from(mark);
                kept += 1;
                let own: &mut u32 = &mut self.growths[row - rows.start];
                *own = own.wrapping_add_signed(growth);
                self.entries = self.entries.wrapping_add_signed(growth as isize);
            }
        }
        *keys = take(keys, kept);
    }
}

fn copy(bucket: &Bucket<'_>, offsets: &[u32], columns: &[u32], piece: &mut Piece<'_>) {
    let old_ends: &[u32] = &offsets[bucket.rows.start + 1..=bucket.rows.end];
    let mut shift: u32 = piece.start.wrapping_sub(offsets[bucket.rows.start]);
    for (end, old) in piece.ends.iter_mut().zip(old_ends) {
        shift = shift.wrapping_add(*end);
        *end = old.wrapping_add(shift);
    }
    let (mut entry, mut rest): (usize, &mut [u32]) = (offsets[bucket.rows.start] as usize, piece.columns);
    for &change in &*bucket.keys {
        let (place, mark): (usize, u32) = ((change >> 32) as usize, change as u32);
        take(&mut rest, place - entry).copy_from_slice(&columns[entry..place]);
        entry = place;
        if mark & INSERTS == 0 {
            entry += 1;
        } else {
            take(&mut rest, 1)[0] = mark & !INSERTS;
        }
    }
    rest.copy_from_slice(&columns[entry..offsets[bucket.rows.end] as usize]);
}
