//! A matrix's rows in bins by length, made on the device.

use std::array;

use spmv_core::{Result, Scalar};

use crate::device::{DeviceBuffer, DevicePointer, Function, Image, bytes_of, image, mirror};
use crate::product::Setup;
use crate::product::shared::{Carries, CutList, Cuts};

const IMAGE: Image = image!("row_bins_build");
const THREADS: usize = 1024;
/// Each has half the shares of the one before, and the last has one.
pub(super) const BINS: usize = 10;
/// The classes of length within a bin, if it is sorted.
const GRADES: usize = 32;
const CLASSES: usize = BINS * GRADES;

/// `Binning` of `row_bins_build.cu`.
#[repr(C)]
struct Binning {
    offsets: DevicePointer<u32>,
    taken: DevicePointer<u32>,
    binned: DevicePointer<[u32; 3]>,
    cuts: CutList,
    starts: [u32; CLASSES],
    rows: u32,
    depth: u32,
    grades: u32,
}

mirror!(Binning { offsets, taken, binned, cuts, starts, rows, depth, grades } for "row_bins_build": "bin_rows");

pub(super) struct Bins<T: Scalar> {
    /// Each is a `Row` of `row_bins.cuh`.
    pub(super) rows: DeviceBuffer<[u32; 3]>,
    /// Where each bin starts among them, and then where the last ends.
    pub(super) starts: [u32; BINS + 1],
    pub(super) carries: Carries<T>,
}

impl<T: Scalar> Bins<T> {
    /// Gives each row the fewest shares that have at most `depth` entries each, or else the most.
    pub(super) fn new(setup: Setup<'_, T>, depth: usize, sorts: bool) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        // Each pass has counters of its own, so that the second waits for no upload.
        let (function, taken): (Function, DeviceBuffer<u32>) =
            (executor.function(&IMAGE, "bin_rows")?, executor.filled(2 * (CLASSES + 1), 0)?);
        let counting: Binning = Binning {
            offsets: matrix.offsets().pointer(),
            taken: taken.pointer(),
            binned: DevicePointer::null(),
            cuts: CutList::none(),
            starts: [0; CLASSES],
            rows: matrix.rows() as u32,
            depth: depth as u32,
            grades: if sorts { GRADES as u32 } else { 1 },
        };
        // SAFETY: this pass writes only the counts.
        unsafe { function.launch_for(matrix.rows(), THREADS, &counting) }?;
        let counts: Vec<u32> = executor.to_vec(&taken[..=CLASSES])?;
        let mut starts: [u32; CLASSES + 1] = [0; CLASSES + 1];
        (0..CLASSES).for_each(|class| starts[class + 1] = starts[class] + counts[class]);

        let carries: usize = counts[CLASSES] as usize;
        let (rows, cuts): (DeviceBuffer<[u32; 3]>, Cuts) =
            (executor.allocate(starts[CLASSES] as usize)?, Cuts::new(executor, carries)?);
        let filling: Binning = Binning {
            taken: taken[CLASSES + 1..].pointer(),
            binned: rows.pointer(),
            cuts: cuts.list(),
            starts: array::from_fn(|class| starts[class]),
            ..counting
        };
        // SAFETY: each class has the places that were counted, and each cut row has a carry.
        unsafe { function.launch_for(matrix.rows(), THREADS, &filling) }?;
        let starts: [u32; BINS + 1] = array::from_fn(|bin| starts[bin * GRADES]);
        Ok(Self { rows, starts, carries: Carries::listed(setup, carries, cuts)? })
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.rows) + self.carries.bytes()
    }
}
