//! Where the GPU's formats put a CSR's entries. All of it is plain Rust, so it is tested without CUDA.
//!
//! This module is no part of the stable interface.

mod ell;
mod long_rows;
mod recursive;
mod tiles;

pub use ell::{ell, ell_warp, hybrid_tail, hybrid_width, positions};
pub use long_rows::LongRows;
pub use recursive::{Block, LevelOrdered, recursive_blocks};
pub use spmv_core::format::{Dcsr, Pattern, Rearranged, RowOffsets, Sliced};
pub use tiles::{CutRow, EntryTiles, Segmented};
