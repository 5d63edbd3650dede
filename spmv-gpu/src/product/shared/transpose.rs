//! Transposes a pattern on the device, by a stable sort of its entries on their columns.

use spmv_core::backend::Transposition;
use spmv_core::{Result, Scalar};

use super::Pattern;
use crate::cub::{Cub, bits_below};
use crate::device::{DeviceBuffer, DeviceCsrView, DevicePointer, Executor, Image, image, mirror};

const IMAGE: Image = image!("transpose");
const THREADS: usize = 256;

/// `Transposing` of `transpose.cu`.
#[repr(C)]
struct Transposing {
    pattern: Pattern,
    keys: DevicePointer<u32>,
    sources: DevicePointer<u32>,
    rows: DevicePointer<u32>,
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
}

mirror!(Transposing { pattern, keys, sources, rows, offsets, columns } for "transpose": "transpose_");

/// `matrix` is the executor's.
pub(crate) fn transpose<T: Scalar>(
    executor: &Executor,
    matrix: DeviceCsrView<'_, T>,
) -> Result<Transposition<DeviceBuffer<u32>>> {
    let each_entry = || executor.allocate::<u32>(matrix.nnz());
    let (mut keys, mut sources, rows) = (each_entry()?, each_entry()?, each_entry()?);
    let (pattern, offsets): (Pattern, DeviceBuffer<u32>) =
        (Pattern::of(matrix), executor.allocate(matrix.cols() + 1)?);
    let job = |[keys, sources, columns]: [DevicePointer<u32>; 3]| Transposing {
        pattern,
        keys,
        sources,
        rows: rows.pointer(),
        offsets: offsets.pointer(),
        columns,
    };
    let listing: Transposing = job([keys.pointer(), sources.pointer(), DevicePointer::null()]);
    // SAFETY: the three arrays that it writes have a word for each entry.
    unsafe {
        executor.function(&IMAGE, "transpose_list")?.launch_for(pattern.entry_threads(), THREADS, &listing)
    }?;
    Cub::new(executor).sort_pairs(&mut keys, &mut sources, bits_below(matrix.cols()))?;
    let columns: DeviceBuffer<u32> = each_entry()?;
    let finishing: Transposing = job([keys.pointer(), sources.pointer(), columns.pointer()]);
    let threads: usize = matrix.nnz().max(matrix.cols() + 1);
    // SAFETY: the sources are numbers of entries, and there is an offset for each column and for the end.
    unsafe { executor.function(&IMAGE, "transpose_finish")?.launch_for(threads, THREADS, &finishing) }?;
    Ok(Transposition { offsets, columns, sources })
}
