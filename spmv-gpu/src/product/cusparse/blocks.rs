//! BSR that cuSPARSE makes itself, on the device, and the choice of its block size.

use std::ffi::c_int;

use spmv_core::{Precision, Result, Scalar, Unsupported};

use super::BLOCK;
use super::storage::{address, check_slots};
use crate::cusparse::Cusparse;
use crate::cusparse::descriptors::{Descriptor, offsets_from_zero};
use crate::device::{DeviceBuffer, bytes_of};
use crate::product::Setup;

/// So few slots cost no time, whatever their padding.
const FEW_SLOTS: usize = 1 << 20;
/// As for our own formats.
const MOST_SLOTS_PER_ENTRY: usize = 4;

/// Where the block rows start, for one size of block.
pub(super) struct BlockRows {
    pub(super) size: usize,
    pub(super) count: usize,
    pub(super) offsets: DeviceBuffer<u32>,
    workspace: DeviceBuffer<u8>,
}

pub(super) struct Blocks<T: Scalar> {
    pub(super) rows: BlockRows,
    pub(super) columns: DeviceBuffer<u32>,
    pub(super) values: DeviceBuffer<T>,
    pub(super) by_columns: bool,
}

/// The arguments that all of the conversion's calls share.
struct Conversion<'a, T: Scalar> {
    setup: Setup<'a, T>,
    cusparse: &'a Cusparse,
    /// Says that a matrix is general and counts from 0.
    kind: Descriptor,
    moved_offsets: Option<DeviceBuffer<u32>>,
    direction: c_int,
}

impl<'a, T: Scalar> Conversion<'a, T> {
    fn new(setup: Setup<'a, T>, by_columns: bool) -> Result<Self> {
        let cusparse: &Cusparse = setup.executor.cusparse()?;
        let functions = &cusparse.functions;
        // SAFETY: the pointer is valid for the answer.
        let kind = Descriptor::new("describe the matrix", functions.destroy_kind, |raw| unsafe {
            (functions.create_kind)(raw)
        })?;
        Ok(Self {
            setup,
            cusparse,
            kind,
            moved_offsets: offsets_from_zero(setup.matrix, setup.executor)?,
            direction: by_columns.into(),
        })
    }

    /// The rows and columns, and the addresses of the values, offsets and column indices.
    fn csr(&self) -> (c_int, c_int, [u64; 3]) {
        let matrix = self.setup.matrix;
        let offsets: u64 = address(self.moved_offsets.as_deref().unwrap_or(matrix.offsets()));
        (
            matrix.rows() as c_int,
            matrix.cols() as c_int,
            [address(matrix.values()), offsets, address(matrix.columns())],
        )
    }

    fn count(&self, size: usize) -> Result<BlockRows> {
        let (functions, handle, executor) =
            (&self.cusparse.functions, self.cusparse.handle, self.setup.executor);
        let ((m, n, [values, offsets, columns]), kind, side) = (self.csr(), self.kind.raw, size as c_int);
        let sizing = if T::PRECISION == Precision::F64 {
            functions.blocks_size_f64
        } else {
            functions.blocks_size_f32
        };
        let (mut bytes, mut count): (c_int, c_int) = (0, 0);
        // SAFETY: the arrays are a valid CSR of that size, and the pointer is valid for the answer.
        unsafe {
            sizing(handle, self.direction, m, n, kind, values, offsets, columns, side, side, &mut bytes)
        }
        .check("size a conversion to blocks")?;
        let workspace: DeviceBuffer<u8> = executor.allocate(bytes as usize)?;
        let starts: DeviceBuffer<u32> = executor.allocate(m as usize / size + 1)?;
        let (to, buffer) = (address(&starts), self.cusparse.workspace(&workspace));
        // SAFETY: as above, with the buffer that it asked for, and an offset for each block row since `size` divides.
        unsafe {
            (functions.count_blocks)(
                handle,
                self.direction,
                m,
                n,
                kind,
                offsets,
                columns,
                kind,
                to,
                side,
                side,
                &mut count,
                buffer,
            )
        }
        .check("count the blocks")?;
        executor.synchronize()?;
        Ok(BlockRows { size, count: count as usize, offsets: starts, workspace })
    }

    fn fill(&self, blocks: &Blocks<T>) -> Result<()> {
        let (functions, handle) = (&self.cusparse.functions, self.cusparse.handle);
        let ((m, n, [values, offsets, columns]), kind, side) =
            (self.csr(), self.kind.raw, blocks.rows.size as c_int);
        let filling = if T::PRECISION == Precision::F64 {
            functions.fill_blocks_f64
        } else {
            functions.fill_blocks_f32
        };
        let to: [u64; 3] = [address(&blocks.values), address(&blocks.rows.offsets), address(&blocks.columns)];
        let buffer = self.cusparse.workspace(&blocks.rows.workspace);
        // SAFETY: the blocks were counted for this pattern, and their arrays have room for that count.
        unsafe {
            filling(
                handle,
                self.direction,
                m,
                n,
                kind,
                values,
                offsets,
                columns,
                kind,
                to[0],
                to[1],
                to[2],
                side,
                side,
                buffer,
            )
        }
        .check("convert to blocks")?;
        // The offsets are in use until then.
        self.setup.executor.synchronize()
    }
}

impl<T: Scalar> Blocks<T> {
    /// Without a `wanted` size, takes that with the fewest bytes, if those are fewer than CSR's.
    pub(super) fn new(setup: Setup<'_, T>, wanted: Option<usize>, is_spmv: bool) -> Result<Self> {
        let Setup { matrix, executor, .. } = setup;
        // SpMV is twice as fast on blocks stored by columns, and SpMM takes only the other order.
        let conversion = Conversion::new(setup, is_spmv)?;
        let divides = |size: usize| check_division(matrix.rows(), matrix.cols(), size);
        let rows: BlockRows = match wanted {
            Some(size) => {
                divides(size)?;
                let rows: BlockRows = conversion.count(size)?;
                check_gain::<T>(&rows, matrix.nnz(), is_spmv).map(|()| rows)?
            }
            None => {
                let sizes = BLOCK.values().filter(|&size| divides(size).is_ok());
                let counted: Vec<BlockRows> =
                    sizes.map(|size| conversion.count(size)).collect::<Result<_>>()?;
                let bytes = |rows: &BlockRows| format_bytes::<T>(rows.count, rows.size);
                let smallest: Option<BlockRows> = counted.into_iter().min_by_key(bytes);
                smallest
                    .filter(|rows| bytes(rows) < format_bytes::<T>(matrix.nnz(), 1))
                    .ok_or(Unsupported::NoBlocks)?
            }
        };
        let slots: usize = rows.count * rows.size * rows.size;
        check_slots(slots)?;
        let blocks = Self {
            columns: executor.allocate(rows.count)?,
            values: executor.filled(slots, 0)?,
            rows,
            by_columns: is_spmv,
        };
        conversion.fill(&blocks).map(|()| blocks)
    }

    /// cuSPARSE has no call that moves only the values, so this writes the same columns again.
    pub(super) fn refresh(&mut self, setup: Setup<'_, T>) -> Result<()> {
        Conversion::new(setup, self.by_columns)?.fill(self)
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.rows.offsets)
            + bytes_of(&self.rows.workspace)
            + bytes_of(&self.columns)
            + bytes_of(&self.values)
    }
}

fn format_bytes<T>(blocks: usize, size: usize) -> usize {
    blocks * (size * size * size_of::<T>() + size_of::<u32>())
}

pub(super) fn check_division(rows: usize, cols: usize, size: usize) -> Result<(), Unsupported> {
    (rows.is_multiple_of(size) && cols.is_multiple_of(size))
        .then_some(())
        .ok_or_else(|| Unsupported::Other(format!("blocks of {size} do not divide the matrix")))
}

/// Refuses blocks that cannot pay. Over twice the bytes of CSR they can only by sparing an SpMM some rows of X.
fn check_gain<T>(rows: &BlockRows, nnz: usize, is_spmv: bool) -> Result<(), Unsupported> {
    let &BlockRows { size, count, .. } = rows;
    let (slots, spares_x): (usize, bool) = (count * size * size, !is_spmv && count * size < nnz);
    let is_heavy: bool = format_bytes::<T>(count, size) > 2 * format_bytes::<T>(nnz, 1);
    if slots > FEW_SLOTS && (slots > MOST_SLOTS_PER_ENTRY * nnz || is_heavy && !spares_x) {
        let ratio: f64 = slots as f64 / nnz as f64;
        return Err(Unsupported::Other(format!(
            "with padding, blocks of {size} would be {ratio:.1} times the matrix"
        )));
    }
    Ok(())
}
