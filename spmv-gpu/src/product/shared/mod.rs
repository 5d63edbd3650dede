//! What several kernel families use.

mod arguments;
mod carries;
mod filled_rows;
mod gather;
mod joints;
mod order;
mod panels;
mod pattern;
mod permutation;
mod rearranged;
mod row_major;
mod scale;
mod sliced;
mod slots;
mod survey;
mod transpose;

pub(super) use arguments::Product;
pub(super) use carries::{Carries, CutList, Cuts};
pub(super) use filled_rows::FilledRows;
pub(crate) use gather::gather;
pub(super) use gather::{Direction, GatheredX, Index};
pub(super) use joints::{JointArrays, Joints};
pub(super) use order::{ORDER, Order};
pub(super) use panels::{PACK_BYTES, Panel, Panels};
pub(crate) use pattern::Pattern;
pub use permutation::Permutation;
pub(crate) use rearranged::DeviceRearranged;
pub(super) use row_major::RowMajorX;
pub(super) use scale::EmptyRows;
pub(super) use sliced::{DeviceSliced, Slices};
pub(super) use slots::{Copying, Slots};
use spmv_core::{KernelInfo, Parameter};
pub(super) use survey::Survey;
pub(crate) use transpose::transpose;

/// The warps in a block.
pub(super) const WARPS: Parameter = Parameter::range("warps", 1, 8);

/// The threads in a block: the id's `warps`, or four.
pub(super) fn block_threads(info: &KernelInfo) -> usize {
    info.setting(&WARPS).unwrap_or(4) * crate::device::WARP
}
