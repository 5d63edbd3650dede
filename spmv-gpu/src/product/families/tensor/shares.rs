//! Cuts a matrix into groups of eight adjacent rows, and long groups into pieces.

use spmv_core::{Result, Scalar};

use crate::cub::Cub;
use crate::device::{DeviceBuffer, DevicePointer, Image, image, mirror};
use crate::product::Setup;
use crate::product::shared::{Joints, Pattern};

const IMAGE: Image = image!("tensor_build");
const THREADS: usize = 128;
/// The rows in a group.
pub(super) const HEIGHT: usize = 8;

/// `Sharing` of `tensor_build.cu`.
#[repr(C)]
struct Sharing {
    pattern: Pattern,
    firsts: DevicePointer<u32>,
    first_slots: DevicePointer<u32>,
    shares: DevicePointer<[u32; 4]>,
    cuts: DevicePointer<[u32; 3]>,
    groups: u32,
    columns: u32,
}

mirror!(Sharing { pattern, firsts, first_slots, shares, cuts, groups, columns } for "tensor_build": "share_");

/// The pieces of all groups, in the order to run them, and the slots of those that are cut.
pub(super) struct Shares<T> {
    pub(super) shares: DeviceBuffer<[u32; 4]>,
    pub(super) joints: Joints<T>,
}

impl<T: Scalar> Shares<T> {
    /// Pieces with about `columns` different columns, or with more if they would need over `most_slots`. A slot has room
    /// for the sums of `width` columns of Y in at most `panels` panels.
    pub(super) fn new(
        Setup { matrix, executor, .. }: Setup<'_, T>,
        mut columns: usize,
        most_slots: usize,
        (width, panels): (usize, usize),
    ) -> Result<Self> {
        let groups: usize = matrix.rows().div_ceil(HEIGHT);
        let first_slots: DeviceBuffer<u32> = executor.allocate(groups)?;
        // SAFETY: there are words for each group and two more, and pieces are written only after they were counted.
        let run = |name: &str, job: &Sharing| unsafe {
            executor.function(&IMAGE, name)?.launch_for(groups, THREADS, job)
        };
        loop {
            let mut firsts: DeviceBuffer<u32> = executor.filled(groups + 2, 0)?;
            let counting: Sharing = Sharing {
                pattern: Pattern::of(matrix),
                firsts: firsts.pointer(),
                first_slots: first_slots.pointer(),
                shares: DevicePointer::null(),
                cuts: DevicePointer::null(),
                groups: groups as u32,
                columns: columns as u32,
            };
            run("share_count", &counting)?;
            Cub::new(executor).accumulate(&mut firsts[..=groups])?;
            let totals: Vec<u32> = executor.to_vec(&firsts[groups..])?;
            let (pieces, slots): (usize, usize) = (totals[0] as usize, totals[1] as usize);
            if slots > most_slots {
                // No longer than need be: the last pieces to finish set the time.
                let needed: usize = (columns * slots / most_slots.max(1)).max(columns + columns.div_ceil(8));
                columns = needed.min(matrix.nnz());
                continue;
            }
            let (shares, joints): (DeviceBuffer<[u32; 4]>, Joints<T>) =
                (executor.allocate(pieces)?, Joints::new(executor, slots, HEIGHT * width, panels)?);
            run("share_out", &Sharing { shares: shares.pointer(), cuts: joints.arrays().cuts, ..counting })?;
            return Ok(Self { shares, joints });
        }
    }
}
