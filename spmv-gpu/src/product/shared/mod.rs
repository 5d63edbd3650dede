//! What several kernel families use.

mod arguments;
mod carries;
mod gather;
mod panels;
mod permutation;
mod rearranged;
mod row_major;
mod scale;
mod sliced;
mod slots;

pub(super) use arguments::Product;
pub(super) use carries::Carries;
pub(crate) use gather::gather;
pub(super) use gather::{Direction, Index};
pub(super) use panels::{Panel, Panels};
pub use permutation::Permutation;
pub(super) use rearranged::DeviceRearranged;
pub(super) use row_major::RowMajorX;
pub(super) use scale::EmptyRows;
pub(super) use sliced::{DeviceSliced, Slices};
pub(super) use slots::{Copying, Slots};
use spmv_core::{KernelInfo, Parameter};

/// The warps in a block.
pub(super) const WARPS: Parameter = Parameter::range("warps", 1, 8);

/// The threads in a block: the id's `warps`, or four.
pub(super) fn block_threads(info: &KernelInfo) -> usize {
    info.setting(&WARPS).unwrap_or(4) * crate::device::WARP
}
