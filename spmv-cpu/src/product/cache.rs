//! Foresees at set-up what a core's cache will hold of X.

use spmv_core::Parameter;

use super::operands::CORE_CACHE;

/// Whether the parts of X that will miss are prefetched.
pub(super) const PREFETCH: Parameter = Parameter::range("prefetch", 0, 1);

/// A direct-mapped cache of numbered items, such as lines of x or rows of X.
#[derive(Clone)]
pub(super) struct CoreCache(Vec<u32>);

impl CoreCache {
    /// An empty one. `item_bytes` is a power of two, and at most [`CORE_CACHE`].
    pub(super) fn new(item_bytes: usize) -> Self {
        Self(vec![u32::MAX; CORE_CACHE / item_bytes])
    }

    #[inline]
    pub(super) fn holds(&self, item: u32) -> bool {
        self.0[self.slot(item)] == item
    }

    /// Brings `item` in, and returns whether it missed.
    #[inline]
    pub(super) fn load(&mut self, item: u32) -> bool {
        let slot: usize = self.slot(item);
        std::mem::replace(&mut self.0[slot], item) != item
    }

    #[inline]
    fn slot(&self, item: u32) -> usize {
        item as usize & (self.0.len() - 1)
    }
}
