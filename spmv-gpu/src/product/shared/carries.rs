//! The second pass that joins rows cut by tiles, in place of atomics.

use spmv_core::{Result, Scalar};

use super::Product;
use crate::device::{
    DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror, pointer_or_null,
};
use crate::format::CutRow;
use crate::product::Setup;

const IMAGE: Image = image!("carries");
/// The most carries that one thread sums. A row with more is long, and gets a block.
const MOST_FOR_A_THREAD: usize = 16;

/// `Joining` of `carries.cu`.
#[repr(C)]
struct Joining<T: Scalar> {
    product: Product<T>,
    cut_rows: DevicePointer<[u32; 3]>,
    carries: DevicePointer<T>,
    count: u32,
    long_count: u32,
    lanes: u32,
    spacing: u32,
}

mirror!(Joining<T> { product, cut_rows, carries, count, long_count, lanes, spacing } for "carries": "add_carries_");

pub(crate) struct Carries<T: Scalar> {
    cut_rows: DeviceBuffer<[u32; 3]>,
    long_count: usize,
    /// k sums for each tile, unless no row is cut.
    sums: Option<DeviceBuffer<T>>,
    function: Function,
    lanes: usize,
    spacing: usize,
    threads: usize,
}

impl<T: Scalar> Carries<T> {
    pub(crate) fn new(setup: Setup<'_, T>, tiles: usize, cuts: &[CutRow]) -> Result<Self> {
        let Setup { problem, executor, .. } = setup;
        let (long, short): (Vec<CutRow>, Vec<CutRow>) =
            cuts.iter().partition(|cut| cut.tiles as usize > MOST_FOR_A_THREAD);
        let cut_rows: Vec<[u32; 3]> =
            long.iter().chain(&short).map(|cut| [cut.row, cut.first_tile, cut.tiles]).collect();
        let most_carries: usize = long.iter().map(|cut| cut.tiles as usize).max().unwrap_or(0);
        let lanes: usize = problem.k().next_power_of_two().min(WARP);
        Ok(Self {
            cut_rows: executor.store(&cut_rows)?,
            long_count: long.len(),
            sums: (!cuts.is_empty()).then(|| executor.allocate(tiles * problem.k())).transpose()?,
            function: executor.function(&IMAGE, &format!("add_carries_{}", T::PRECISION))?,
            lanes,
            spacing: 1,
            threads: (most_carries * lanes / MOST_FOR_A_THREAD).next_power_of_two().clamp(4 * WARP, 1024),
        })
    }

    /// Says that the tiles of a row lie `spacing` apart.
    pub(crate) fn spaced(self, spacing: usize) -> Self {
        Self { spacing, ..self }
    }

    /// Where the tiles leave their sums, or null if none has any to leave.
    pub(crate) fn sums(&self) -> DevicePointer<T> {
        pointer_or_null(self.sums.as_ref())
    }

    /// Puts on the stream the adding of the carries to rows of Y that are otherwise finished.
    ///
    /// # Safety
    /// `product` has the k of the set-up, and a Y with every cut row.
    pub(crate) unsafe fn add_to(&self, product: Product<T>) -> Result<()> {
        let job = Joining {
            product,
            cut_rows: self.cut_rows.pointer(),
            carries: self.sums(),
            count: self.cut_rows.len() as u32,
            long_count: self.long_count as u32,
            lanes: self.lanes as u32,
            spacing: self.spacing as u32,
        };
        let short_blocks: usize = (self.cut_rows.len() - self.long_count).div_ceil(self.threads / self.lanes);
        // SAFETY: the function reads only the carries of the listed rows, and the caller vouches for Y.
        unsafe { self.function.launch((self.long_count + short_blocks, 1), self.threads, &job) }
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.cut_rows) + self.sums.as_ref().map_or(0, bytes_of)
    }
}
