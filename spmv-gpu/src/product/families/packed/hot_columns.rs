//! The most used columns, whose elements of x each call copies side by side.

use std::cmp::Reverse;

use spmv_core::{Result, Scalar};

use super::format::{BUILD, BUILD_THREADS};
use crate::DeviceView;
use crate::device::{DeviceBuffer, DevicePointer, bytes_of, mirror};
use crate::product::Setup;
use crate::product::shared::{Direction, Index};

/// Copying an element costs as much as one use of it, so a column needs several to be worth it.
const LEAST_USES: u32 = 4;

/// `Tallying` of `packed_build.cu`.
#[repr(C)]
struct Tallying {
    columns: DevicePointer<u32>,
    uses: DevicePointer<u32>,
    entries: u32,
}

mirror!(Tallying { columns, uses, entries } for "packed_build": "count_uses");

pub(super) struct HotColumns<T: Scalar> {
    /// The most used first.
    columns: Index<T>,
    copy: DeviceBuffer<T>,
}

impl<T: Scalar> HotColumns<T> {
    /// Up to `most` columns, and what each column of the matrix becomes: its place in the copy, or else in x
    /// as if x followed the copy.
    pub(super) fn new(setup: Setup<'_, T>, most: usize) -> Result<(Self, DeviceBuffer<u32>)> {
        let uses: Vec<u32> = count_uses(setup)?;
        let mut ranked: Vec<(Reverse<u32>, u32)> = uses
            .iter()
            .zip(0..)
            .filter(|(count, _)| **count >= LEAST_USES)
            .map(|(&count, column)| (Reverse(count), column))
            .collect();
        if most < ranked.len() {
            ranked.select_nth_unstable(most);
            ranked.truncate(most);
        }
        ranked.sort_unstable();
        let columns: Vec<u32> = ranked.into_iter().map(|(_, column)| column).collect();
        let mut new_columns: Vec<u32> = (columns.len() as u32..).take(uses.len()).collect();
        columns.iter().zip(0..).for_each(|(&column, place)| new_columns[column as usize] = place);
        let hot: Self = Self {
            columns: Index::new(setup.executor, &columns)?,
            copy: setup.executor.allocate(columns.len())?,
        };
        Ok((hot, setup.executor.store(&new_columns)?))
    }

    /// Puts the copying on the stream, and says where it goes.
    ///
    /// # Safety
    /// `x` has an element for each column of the matrix.
    pub(super) unsafe fn copy_from(&mut self, x: DeviceView<'_, T>) -> Result<DevicePointer<T>> {
        // SAFETY: the copy has an element for each listed column, and the caller vouches for `x`.
        unsafe { self.columns.apply(Direction::Gather, x, (&mut self.copy).into()) }?;
        Ok(self.copy.pointer())
    }

    pub(super) fn len(&self) -> usize {
        self.copy.len()
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.columns.index) + bytes_of(&self.copy)
    }
}

fn count_uses<T: Scalar>(Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Vec<u32>> {
    let counts: DeviceBuffer<u32> = executor.filled(matrix.cols(), 0)?;
    let job: Tallying = Tallying {
        columns: matrix.columns().pointer(),
        uses: counts.pointer(),
        entries: matrix.nnz() as u32,
    };
    // SAFETY: there is a count for each column, and the download waits for the launch.
    unsafe { executor.function(&BUILD, "count_uses")?.launch_for(matrix.nnz(), BUILD_THREADS, &job) }?;
    executor.to_vec(&counts)
}
