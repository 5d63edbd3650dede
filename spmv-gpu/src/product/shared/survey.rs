//! What the chooser knows of a matrix. The samples are fixed, so the same pattern always gives the same survey.

use spmv_core::{Result, Scalar};

use super::Pattern;
use crate::DeviceCsrView;
use crate::device::{DeviceBuffer, DevicePointer, Executor, Image, WARP, image, mirror};

const IMAGE: Image = image!("survey");
const SAMPLES: usize = 1024;
/// What the device counts for 1.
const WHOLE: usize = 1 << 16;
/// The words before the samples' columns.
const FINDINGS: usize = 5;
const LINE_BYTES: usize = 128;

/// `Surveying` of `survey.cu`.
#[repr(C)]
struct Surveying {
    pattern: Pattern,
    order: DevicePointer<u32>,
    places: DevicePointer<u32>,
    findings: DevicePointer<u32>,
    line: u32,
}

mirror!(Surveying { pattern, order, places, findings, line } for "survey": "survey");

#[derive(Clone, Debug)]
pub(crate) struct Survey {
    pub(crate) longest: usize,
    pub(crate) empty_rows: usize,
    /// The different columns in a group of 8 rows, for each entry: 1 if the rows share none.
    pub(crate) columns_among_8: f64,
    /// The same among 32 rows.
    pub(crate) columns_among_32: f64,
    /// The different cache lines of x among 32 rows, for each entry.
    pub(crate) lines: f64,
    pub(crate) sampled_columns: Vec<u32>,
}

impl Survey {
    /// Of a matrix that has entries. With `order`, as if its rows were in that order; the second array is its inverse.
    ///
    /// # Safety
    /// Both have each row's number once.
    pub(crate) unsafe fn new<T: Scalar>(
        executor: &Executor,
        matrix: DeviceCsrView<'_, T>,
        order: Option<[&DeviceBuffer<u32>; 2]>,
    ) -> Result<Self> {
        assert!(matrix.nnz() > 0);
        let findings: DeviceBuffer<u32> = executor.filled(FINDINGS + SAMPLES, 0)?;
        let [order, places] =
            order.map_or([DevicePointer::null(); 2], |both| both.map(|array| array.pointer()));
        let line: u32 = (LINE_BYTES / size_of::<T>()) as u32;
        let job =
            Surveying { pattern: Pattern::of(matrix), order, places, findings: findings.pointer(), line };
        // SAFETY: the pattern is valid and has entries, there is a word for each sample, and the caller vouches for the order.
        unsafe { executor.function(&IMAGE, "survey")?.launch_for(SAMPLES * WARP, 4 * WARP, &job) }?;
        let mut words: Vec<u32> = executor.to_vec(&findings)?;
        let mean = |word: usize| f64::from(words[word]) / (SAMPLES * WHOLE) as f64;
        Ok(Self {
            longest: words[0] as usize,
            empty_rows: words[1] as usize,
            columns_among_8: mean(2),
            columns_among_32: mean(3),
            lines: mean(4),
            sampled_columns: words.split_off(FINDINGS),
        })
    }

    /// Of a matrix that has entries, as it is.
    pub(crate) fn of<T: Scalar>(executor: &Executor, matrix: DeviceCsrView<'_, T>) -> Result<Self> {
        // SAFETY: there is no order to vouch for.
        unsafe { Self::new(executor, matrix, None) }
    }

    /// How many equally used columns would make two entries share one as often as they do.
    pub(crate) fn busy_columns(&self) -> f64 {
        let mut columns: Vec<u32> = self.sampled_columns.clone();
        columns.sort_unstable();
        let pairs = |count: usize| count * count.saturating_sub(1) / 2;
        pairs(columns.len()) as f64
            / columns.chunk_by(u32::eq).map(|same| pairs(same.len())).sum::<usize>() as f64
    }
}
