//! Our kernels: a file or folder for each family.

pub(super) mod coo;
pub(super) mod csr;
pub(super) mod ell;
pub(super) mod ell_warp;
pub(super) mod long_row;
pub(super) mod packed;
pub(super) mod row_bins;
pub(super) mod row_split;
pub(super) mod scatter;
pub(super) mod segmented;
pub(super) mod tensor;
pub(super) mod tiled;
