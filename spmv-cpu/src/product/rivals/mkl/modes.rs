//! MKL's entries in the registry.

use spmv_core::format::{block_size, check_block_fill};
use spmv_core::{Departure, KernelInfo, Parameter, Scalar, Unsupported};

use super::prepare;
use crate::product::rivals::{MKL_NAMES, columns};
use crate::product::{Kernel, Setup};

/// A choice, because a sweep takes only the powers of two from a range this wide.
const BLOCK: Parameter = Parameter::choice("block", &[2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]);
/// Blocks with more slots than this for each entry have at least 1.5 times the CSR's bytes and 3 times its arithmetic.
const MOST_FILL: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Plain,
    Optimized,
    Bsr,
    Symmetric,
}

#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub(super) format: Format,
    pub(super) stores_transpose: bool,
    summary: &'static str,
}

impl Mode {
    const fn direct(format: Format, summary: &'static str) -> Self {
        Self { format, stores_transpose: false, summary }
    }

    const fn stored(format: Format, summary: &'static str) -> Self {
        Self { format, stores_transpose: true, summary }
    }
}

/// In the order of their names.
const MODES: [Mode; MKL_NAMES.len()] = [
    Mode::direct(Format::Plain, "MKL on the CSR as it is"),
    Mode::direct(Format::Optimized, "MKL after its hints and mkl_sparse_optimize"),
    Mode::direct(Format::Bsr, "MKL, optimized, on dense blocks"),
    Mode::direct(Format::Symmetric, "MKL, optimized, told that the matrix is symmetric"),
    Mode::stored(Format::Plain, "MKL on its own transposed copy"),
    Mode::stored(Format::Optimized, "MKL, optimized, on its own transposed copy"),
    Mode::stored(Format::Bsr, "MKL, optimized, on its own transposed copy in dense blocks"),
];

pub(crate) fn kernels() -> impl Iterator<Item = Kernel> {
    let pairs: [[Kernel; 2]; MODES.len()] =
        [pair::<0>(), pair::<1>(), pair::<2>(), pair::<3>(), pair::<4>(), pair::<5>(), pair::<6>()];
    pairs.into_iter().flatten()
}

/// A mode as it is, and column by column. Its number is a constant because an entry holds plain functions.
fn pair<const MODE: usize>() -> [Kernel; 2] {
    let info = |name: &'static str, summary: &'static str| {
        use Departure::*;
        let ways = [Allocates, MultipliesPadding, VariesBits, NeedsEntries, NeedsContiguousVectors];
        let info = KernelInfo::new(name, summary).with_departures(ways);
        if MODES[MODE].format == Format::Bsr {
            info.with_parameter(BLOCK).with_departure(NeedsBlocks)
        } else {
            info
        }
    };
    let [whole, by_columns] = MKL_NAMES[MODE];
    [
        Kernel::new(
            info(whole, MODES[MODE].summary),
            |setup| prepare(setup, MODES[MODE]),
            |setup| prepare(setup, MODES[MODE]),
        ),
        Kernel::new(
            info(by_columns, "MKL's SpMV in that mode, once for each column")
                .with_departure(Departure::NeedsSeveralColumns),
            |setup| columns::prepare(setup, |setup| prepare(setup, MODES[MODE])),
            |setup| columns::prepare(setup, |setup| prepare(setup, MODES[MODE])),
        ),
    ]
}

/// The block size that the id sets, if it could pay, or else the one that takes the fewest bytes.
pub(super) fn block<T: Scalar>(setup: Setup<'_, T>) -> Result<usize, Unsupported> {
    match setup.info.setting(&BLOCK) {
        Some(size) => check_block_fill(setup.matrix.into(), size, MOST_FILL).map(|()| size),
        None => block_size(setup.matrix.into(), None, size_of::<T>()),
    }
}
