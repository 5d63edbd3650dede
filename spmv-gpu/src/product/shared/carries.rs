//! The second pass that joins rows cut by tiles, in place of atomics.

use spmv_core::{Result, Scalar};

use super::Product;
use crate::Executor;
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
    long_count: u32,
    first_short: u32,
    end: u32,
    lanes: u32,
}

mirror!(Joining<T> { product, cut_rows, carries, long_count, first_short, end, lanes } for "carries": "add_carries_");

/// `CutList` of `cut_list.cuh`.
#[repr(C)]
pub(crate) struct CutList {
    rows: DevicePointer<[u32; 3]>,
    counts: DevicePointer<u32>,
    room: u32,
}

mirror!(CutList { rows, counts, room });

impl CutList {
    pub(crate) fn none() -> Self {
        Self { rows: DevicePointer::null(), counts: DevicePointer::null(), room: 0 }
    }
}

/// Room for the device to list cut rows in.
pub(crate) struct Cuts {
    rows: DeviceBuffer<[u32; 3]>,
    counts: DeviceBuffer<u32>,
}

impl Cuts {
    pub(crate) fn new(executor: &Executor, room: usize) -> Result<Self> {
        Ok(Self {
            rows: executor.allocate(room)?,
            counts: executor.filled(if room == 0 { 0 } else { 3 }, 0)?,
        })
    }

    pub(crate) fn list(&self) -> CutList {
        CutList { rows: self.rows.pointer(), counts: self.counts.pointer(), room: self.rows.len() as u32 }
    }
}

pub(crate) struct Carries<T: Scalar> {
    cut_rows: DeviceBuffer<[u32; 3]>,
    long_count: usize,
    short_count: usize,
    /// k sums for each tile, unless no row is cut.
    sums: Option<DeviceBuffer<T>>,
    function: Function,
    lanes: usize,
    threads: usize,
}

impl<T: Scalar> Carries<T> {
    pub(crate) fn new(setup: Setup<'_, T>, tiles: usize, cuts: &[CutRow]) -> Result<Self> {
        let (long, short): (Vec<CutRow>, Vec<CutRow>) =
            cuts.iter().partition(|cut| cut.tiles as usize > MOST_FOR_A_THREAD);
        let cut_rows: Vec<[u32; 3]> =
            long.iter().chain(&short).map(|cut| [cut.row, cut.first_tile, cut.tiles]).collect();
        let most_carries: usize = long.iter().map(|cut| cut.tiles as usize).max().unwrap_or(0);
        Self::of(setup, tiles, setup.executor.store(&cut_rows)?, [long.len(), short.len(), most_carries])
    }

    /// Waits for the list that a launch is making.
    pub(crate) fn listed(setup: Setup<'_, T>, tiles: usize, Cuts { rows, counts }: Cuts) -> Result<Self> {
        let counts: Vec<u32> = if counts.is_empty() { vec![0; 3] } else { setup.executor.to_vec(&counts)? };
        let rows: DeviceBuffer<[u32; 3]> =
            if counts[..2] == [0, 0] { setup.executor.allocate(0)? } else { rows };
        Self::of(setup, tiles, rows, [0, 1, 2].map(|at| counts[at] as usize))
    }

    fn of(
        Setup { problem, executor, .. }: Setup<'_, T>,
        tiles: usize,
        cut_rows: DeviceBuffer<[u32; 3]>,
        [long_count, short_count, most_carries]: [usize; 3],
    ) -> Result<Self> {
        let lanes: usize = problem.k().next_power_of_two().min(WARP);
        Ok(Self {
            cut_rows,
            long_count,
            short_count,
            sums: (long_count + short_count > 0)
                .then(|| executor.allocate(tiles * problem.k()))
                .transpose()?,
            function: executor.function_for::<T>(&IMAGE, "add_carries")?.overlapping()?,
            lanes,
            threads: (most_carries * lanes / MOST_FOR_A_THREAD).next_power_of_two().clamp(4 * WARP, 1024),
        })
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
            long_count: self.long_count as u32,
            lanes: self.lanes as u32,
            first_short: (self.cut_rows.len() - self.short_count) as u32,
            end: self.cut_rows.len() as u32,
        };
        let short_blocks: usize = self.short_count.div_ceil(self.threads / self.lanes);
        // SAFETY: the function reads only the carries of the listed rows, and the caller vouches for Y.
        unsafe { self.function.launch((self.long_count + short_blocks, 1), self.threads, &job) }
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.cut_rows) + self.sums.as_ref().map_or(0, bytes_of)
    }
}
