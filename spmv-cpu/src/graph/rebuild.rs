//! Writes a pattern from sorted buckets.

use spmv_core::Result;
use spmv_core::format::EdgeKeys;

use super::buckets::Bucket;
use super::pattern::{Pattern, Piece};
use crate::Executor;

pub(super) fn write(
    buckets: &[Bucket<'_>],
    packing: EdgeKeys,
    pattern: &mut Pattern,
    executor: &Executor,
) -> Result<()> {
    let sizes = buckets.iter().map(|bucket| (bucket.rows.len(), bucket.keys.len()));
    let mut work: Vec<(&Bucket<'_>, Piece<'_>)> = buckets.iter().zip(pattern.pieces(sizes)?).collect();
    executor.for_each(&mut work, |(bucket, piece)| {
        // Each entry marks its row's end so far, which needs no branch on where rows end.
        piece.ends.fill(0);
        for ((&key, column), end) in bucket.keys.iter().zip(&mut *piece.columns).zip(piece.start + 1..) {
            let (source, target): (usize, u32) = packing.unpack(key);
            (*column, piece.ends[source - bucket.rows.start]) = (target, end);
        }
        let mut reached: u32 = piece.start;
        for end in &mut *piece.ends {
            reached = reached.max(*end);
            *end = reached;
        }
    });
    Ok(())
}
