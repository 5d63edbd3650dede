//! Where the packed format's slices start. `packed_layout.cu` finds that.

use spmv_core::{Result, Scalar};

use crate::Executor;
use crate::cub::Cub;
use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, Function, Image, WARP, image, mirror};
use crate::product::shared::Joints;

const IMAGE: Image = image!("packed_layout");
const THREADS: usize = 64;
/// A row that has a warp to itself may always be this deep, because joining its pieces costs a few steps.
const LEAST_LONE_DEPTH: usize = 15;
/// About how many slices one warp cuts. The last of them is half empty.
const SLICES_IN_STRETCH: usize = 24;
const MOST_STRETCH: usize = 512;

/// `Cutting` of `packed_layout.cu`.
#[repr(C)]
struct Cutting {
    offsets: DevicePointer<u32>,
    firsts: DevicePointer<u32>,
    slices: DevicePointer<[u32; 4]>,
    cuts: DevicePointer<[u32; 3]>,
    rows: u32,
    stretch: u32,
    depth: u32,
    lone_depth: u32,
}

mirror!(Cutting { offsets, firsts, slices, cuts, rows, stretch, depth, lone_depth } for "packed_layout": "cut_slices");

/// The slices, with their depths in place of their bases, and then the end of the matrix; and a slot for each slice.
///
/// # Safety
/// The offsets are those of a CSR with so many `entries`.
pub(super) unsafe fn cut<T: Scalar>(
    executor: &Executor,
    offsets: &DeviceSlice<u32>,
    entries: usize,
    depth: usize,
) -> Result<(DeviceBuffer<[u32; 4]>, Joints<T>)> {
    let rows: usize = offsets.len() - 1;
    let stretch: usize = (SLICES_IN_STRETCH * depth * rows / entries.max(1) * WARP).clamp(WARP, MOST_STRETCH);
    let (function, mut firsts): (Function, DeviceBuffer<u32>) =
        (executor.function(&IMAGE, "cut_slices")?, executor.allocate(rows.div_ceil(stretch) + 1)?);
    let counting: Cutting = Cutting {
        offsets: offsets.pointer(),
        firsts: firsts.pointer(),
        slices: DevicePointer::null(),
        cuts: DevicePointer::null(),
        rows: rows as u32,
        stretch: stretch as u32,
        depth: depth as u32,
        lone_depth: depth.max(LEAST_LONE_DEPTH) as u32,
    };
    // SAFETY: this pass writes only a count for each stretch, and one for the end.
    unsafe { function.launch_for(firsts.len() * WARP, THREADS, &counting) }?;
    let count: usize = Cub::new(executor).accumulate_to_total(&mut firsts)?;
    let (slices, joints): (DeviceBuffer<[u32; 4]>, Joints<T>) =
        (executor.allocate(count + 1)?, Joints::new(executor, count, 1, 1)?);
    let writing: Cutting = Cutting { slices: slices.pointer(), cuts: joints.arrays().cuts, ..counting };
    // SAFETY: it makes the slices that it counted.
    unsafe { function.launch_for(firsts.len() * WARP, THREADS, &writing) }?;
    Ok((slices, joints))
}
