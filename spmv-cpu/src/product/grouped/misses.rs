//! Foresees which rows of X will not be in a core's cache, so that only those are prefetched.

use super::layout::Layout;
use crate::product::cache::CoreCache;
use crate::simd::CACHE_LINE;

/// How much of X is asked for before its use.
const LEAD_BYTES: usize = 16 << 10;

/// A direct-mapped cache of rows of X.
#[derive(Clone)]
pub(super) struct CacheModel {
    cache: CoreCache,
    /// In misses.
    lead: usize,
}

impl CacheModel {
    pub(super) fn new(row_bytes: usize) -> Self {
        let row_bytes: usize = row_bytes.clamp(CACHE_LINE, LEAD_BYTES).next_power_of_two();
        Self { cache: CoreCache::new(row_bytes), lead: LEAD_BYTES / row_bytes }
    }

    /// Lists the misses among a group's `columns`. More than the lead would come too late, and stall it meanwhile.
    pub(super) fn visit(&mut self, columns: &[u32], layout: &mut Layout) {
        let before: usize = layout.misses.len();
        for &column in columns {
            if self.cache.load(column) {
                layout.misses.push(column);
            }
        }
        if layout.misses.len() - before >= self.lead {
            layout.misses.truncate(before);
        }
        layout.miss_counts.push((layout.misses.len() - before) as u8);
    }

    /// Moves the list forward by the lead.
    pub(super) fn finish(&self, layout: &mut Layout) {
        let lead: usize = self.lead.min(layout.misses.len());
        layout.misses.rotate_left(lead);
        layout.misses.shrink_to_fit();
        layout.miss_counts.shrink_to_fit();
    }
}
