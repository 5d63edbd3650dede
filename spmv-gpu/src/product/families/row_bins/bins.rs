//! A matrix's rows in bins by length, made on the device.

use spmv_core::{Result, Scalar};

use crate::device::{DeviceBuffer, DevicePointer, Function, Image, bytes_of, image, mirror};
use crate::product::Setup;
use crate::product::shared::{Carries, CutList, Cuts};

const IMAGE: Image = image!("row_bins_build");
const THREADS: usize = 1024;
/// Each has half the shares of the one before, and the last has one.
pub(super) const BINS: usize = 10;

/// `Binning` of `row_bins_build.cu`.
#[repr(C)]
struct Binning {
    offsets: DevicePointer<u32>,
    next: DevicePointer<u32>,
    binned: DevicePointer<[u32; 3]>,
    cuts: CutList,
    rows: u32,
    depth: u32,
}

mirror!(Binning { offsets, next, binned, cuts, rows, depth } for "row_bins_build": "bin_rows");

pub(super) struct Bins<T: Scalar> {
    /// Each is a `Row` of `row_bins.cuh`.
    pub(super) rows: DeviceBuffer<[u32; 3]>,
    /// Where each bin starts among them, and then where the last ends.
    pub(super) starts: [u32; BINS + 1],
    pub(super) carries: Carries<T>,
}

impl<T: Scalar> Bins<T> {
    /// Gives each row the fewest shares that have at most `depth` entries each, or else the most.
    pub(super) fn new(setup: Setup<'_, T>, depth: usize) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        let (function, mut next): (Function, DeviceBuffer<u32>) =
            (executor.function(&IMAGE, "bin_rows")?, executor.filled(BINS + 1, 0)?);
        let counting: Binning = Binning {
            offsets: matrix.offsets().pointer(),
            next: next.pointer(),
            binned: DevicePointer::null(),
            cuts: CutList::none(),
            rows: matrix.rows() as u32,
            depth: depth as u32,
        };
        // SAFETY: this pass writes only the counts.
        unsafe { function.launch_for(matrix.rows(), THREADS, &counting) }?;
        let (counts, mut starts): (Vec<u32>, [u32; BINS + 1]) = (executor.to_vec(&next)?, [0; BINS + 1]);
        (0..BINS).for_each(|bin| starts[bin + 1] = starts[bin] + counts[bin]);
        executor.upload_to(&[&starts[..BINS], &[0]].concat(), &mut next)?;

        let carries: usize = counts[BINS] as usize;
        let (rows, cuts): (DeviceBuffer<[u32; 3]>, Cuts) =
            (executor.allocate(starts[BINS] as usize)?, Cuts::new(executor, carries)?);
        let filling: Binning = Binning { binned: rows.pointer(), cuts: cuts.list(), ..counting };
        // SAFETY: each bin has the places that were counted, and each cut row has a carry.
        unsafe { function.launch_for(matrix.rows(), THREADS, &filling) }?;
        Ok(Self { rows, starts, carries: Carries::listed(setup, carries, cuts)? })
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.rows) + self.carries.bytes()
    }
}
