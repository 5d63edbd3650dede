//! An order of the rows that brings neighbours together, for a format to be made in. `order.cu` says how it is found.

use spmv_core::{Parameter, Result, Scalar};

use super::{Pattern, Survey};
use crate::cub::Cub;
use crate::device::{DeviceBuffer, DeviceCsrView, DevicePointer, Function, Image, bytes_of, image, mirror};
use crate::product::Setup;

const IMAGE: Image = image!("order");
const THREADS: usize = 256;
/// The lanes that share a row.
const LANES: usize = 8;
/// For each step, how many bits it gives to the keys. Later steps' bits are the higher ones.
const STEP_BITS: [u32; 8] = [12, 0, 8, 0, 0, 0, 0, 12];

/// Whether a square matrix's rows are visited in another order: never, if that brings like rows together, or always.
pub(crate) const ORDER: Parameter = Parameter::range("order", 0, 2);

/// `Spreading` of `order.cu`.
#[repr(C)]
struct Spreading {
    pattern: Pattern,
    from: DevicePointer<u32>,
    to: DevicePointer<u32>,
    keys: DevicePointer<u32>,
    order: DevicePointer<u32>,
    bits: u32,
    shift: u32,
}

mirror!(Spreading { pattern, from, to, keys, order, bits, shift } for "order": "spread_least");

/// `Placing` of `order.cu`.
#[repr(C)]
struct Placing {
    pattern: Pattern,
    order: DevicePointer<u32>,
    places: DevicePointer<u32>,
    lengths: DevicePointer<u32>,
}

mirror!(Placing { pattern, order, places, lengths } for "order": "place_rows");

/// `Reordering` of `order.cu`.
#[repr(C)]
struct Reordering<T: Scalar> {
    from: Pattern,
    to: Pattern,
    order: DevicePointer<u32>,
    from_values: DevicePointer<T>,
    columns: DevicePointer<u32>,
    values: DevicePointer<T>,
}

mirror!(Reordering<T> { from, to, order, from_values, columns, values } for "order": "copy_rows_");

pub(crate) struct Order {
    /// The row in each place.
    pub(crate) rows: DeviceBuffer<u32>,
    /// Those of the matrix in this order.
    offsets: DeviceBuffer<u32>,
}

impl Order {
    /// The order that the id asks for, if any, and the place of each row in it. `helps` is given the different columns
    /// among 32 neighbouring rows for each entry, before and after.
    pub(crate) fn wanted<T: Scalar>(
        setup: Setup<'_, T>,
        helps: impl FnOnce(f64, f64) -> bool,
    ) -> Result<Option<(Self, DeviceBuffer<u32>)>> {
        let Setup { matrix, executor, info, .. } = setup;
        let wish: usize = info.setting(&ORDER).unwrap_or(0);
        if wish == 0 || matrix.rows() != matrix.cols() || matrix.nnz() == 0 {
            return Ok(None);
        }
        let (order, places): (Self, DeviceBuffer<u32>) = Self::new(setup)?;
        if wish == 1 {
            // SAFETY: the two arrays are a permutation of the rows and its inverse.
            let after: Survey = unsafe { Survey::new(executor, matrix, Some([&order.rows, &places])) }?;
            if !helps(Survey::of(executor, matrix)?.columns_among_32, after.columns_among_32) {
                return Ok(None);
            }
        }
        Ok(Some((order, places)))
    }

    /// The matrix is square.
    fn new<T: Scalar>(Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<(Self, DeviceBuffer<u32>)> {
        let (pattern, each_row) = (Pattern::of(matrix), || executor.allocate::<u32>(matrix.rows()));
        let (mut keys, mut rows, numbers) = (each_row()?, each_row()?, [each_row()?, each_row()?]);
        let (spread, mut from, mut shift): (Function, DevicePointer<u32>, u32) =
            (executor.function(&IMAGE, "spread_least")?, DevicePointer::null(), 0);
        for (step, bits) in STEP_BITS.into_iter().enumerate() {
            let to: DevicePointer<u32> = numbers[step % 2].pointer();
            let job =
                Spreading { pattern, from, to, keys: keys.pointer(), order: rows.pointer(), bits, shift };
            // SAFETY: every array has a word for each row, and so for each column.
            unsafe { spread.launch_for(matrix.rows() * LANES, THREADS, &job) }?;
            (from, shift) = (to, shift + bits);
        }
        let mut cub: Cub = Cub::new(executor);
        cub.sort_pairs(&mut keys, &mut rows, shift)?;
        let (places, mut offsets) = (keys, executor.allocate::<u32>(matrix.rows() + 1)?);
        let job =
            Placing { pattern, order: rows.pointer(), places: places.pointer(), lengths: offsets.pointer() };
        // SAFETY: the sort has left each row's number once, and there is a length for the end too.
        unsafe { executor.function(&IMAGE, "place_rows")?.launch_for(offsets.len(), THREADS, &job) }?;
        cub.accumulate(&mut offsets)?;
        Ok((Self { rows, offsets }, places))
    }

    /// Runs `work` on a passing copy of the set-up's matrix with its rows in `order`, or else on the matrix itself.
    /// The matrix has the pattern that the order was found for.
    pub(crate) fn applied<T: Scalar, R>(
        order: Option<&Self>,
        setup: Setup<'_, T>,
        work: impl FnOnce(Setup<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let (Some(order), Setup { matrix, executor, .. }) = (order, setup) else { return work(setup) };
        let (columns, values): (DeviceBuffer<u32>, DeviceBuffer<T>) =
            (executor.allocate(matrix.nnz())?, executor.allocate(matrix.nnz())?);
        // SAFETY: the launch below fills it with the valid rows of the matrix before anything else reads it.
        let copy = unsafe { DeviceCsrView::new(executor, matrix.cols(), &order.offsets, &columns, &values) };
        let job: Reordering<T> = Reordering {
            from: Pattern::of(matrix),
            to: Pattern::of(copy),
            order: order.rows.pointer(),
            from_values: matrix.values().pointer(),
            columns: columns.pointer(),
            values: values.pointer(),
        };
        let function: Function = executor.function_for::<T>(&IMAGE, "copy_rows")?;
        // SAFETY: each row has the same length in both.
        unsafe { function.launch_for(job.to.entry_threads(), THREADS, &job) }?;
        work(Setup { matrix: copy, ..setup })
    }

    pub(crate) fn bytes(&self) -> usize {
        bytes_of(&self.rows) + bytes_of(&self.offsets)
    }
}
