//! Where the formats that both backends use put a CSR's entries. All of it is plain Rust and depends on the pattern alone, so a
//! kernel takes new values by copying them to the same places again.
//!
//! This module serves the workspace's backends. It is no part of the stable interface.

mod blocks;
mod buffer;
mod compressed;
mod edge_keys;
mod offsets;
mod rearranged;
mod sliced;
mod transpose;
mod workers;

pub use blocks::{block_size, check_block_fill};
pub use buffer::{Buffer, CACHE_LINE};
pub use compressed::Dcsr;
pub use edge_keys::{EdgeKeys, count_edges, with_headroom};
pub use offsets::{Pattern, RowOffsets};
pub use rearranged::Rearranged;
pub use sliced::{Slice, Sliced};
pub use workers::Workers;

use crate::Unsupported;
pub use crate::memory::{ask_for_huge_pages, tabulate, with_capacity};

/// The column, or the source, of a slot that holds no entry. No matrix has that many of either.
pub const PADDING: u32 = u32::MAX;

/// A format may take this many slots for each entry,
const MOST_SLOTS_PER_ENTRY: usize = 4;
/// or this many in all, which is too few to matter.
const FEW_SLOTS: usize = 1 << 20;

/// Refuses a format whose padding would swamp the matrix.
pub fn check_padding(slots: usize, nnz: usize) -> Result<(), Unsupported> {
    check_slots(slots, nnz, MOST_SLOTS_PER_ENTRY)
}

fn check_slots(slots: usize, nnz: usize, most_per_entry: usize) -> Result<(), Unsupported> {
    if slots > FEW_SLOTS.max(most_per_entry * nnz) {
        return Err(Unsupported::Padding { slots, entries: nnz });
    }
    Ok(())
}
