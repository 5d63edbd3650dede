//! SpMV for scattered columns, after the compressed sparse blocks of Buluç et al. (2009). A band of rows is
//! multiplied one strip of columns at a time, so that both its sums and the strip of x stay in a core's cache.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Zeroable;
use spmv_core::format::Buffer;
use spmv_core::product::{Boundary, Partition, Refresh};
use spmv_core::{CsrView, DenseView, KernelInfo, Parameter, Result, Scalar, Unsupported};

use super::operands::SharedY;
use super::parts::part_count;
use super::repeats::are_all_one;
use super::{Algorithm, Call, Kernel, Setup};
use crate::simd::{CACHE_LINE, Element, Routine, Vector, dispatch, prefetch};

const HEIGHT: Parameter = Parameter::choice("height", &[256, 4096, 16384, 32768, 65536]);
const WIDTH: Parameter = Parameter::choice("width", &[64, 512, 4096, 65536]);
/// By default a band's sums take half of a small second-level cache.
const BAND_BYTES: usize = 256 << 10;
const DEFAULT_WIDTH: usize = 512;
/// Each tile costs memory and time even if empty, so there may be as many as entries, or else this many.
const FEW_TILES: usize = 1 << 23;
const MOST_PARTS: usize = 256;
/// How many entries ahead the matrix is asked for.
const LEAD: usize = 384;
/// The entries between two rounds of prefetching.
const BURST: usize = 8;

pub(super) fn tiled() -> Kernel {
    let info =
        KernelInfo::new("cpu-tiled", "tiles whose parts of x and y stay in the cache, with 16-bit indices");
    Kernel::new(info.with_parameter(HEIGHT).with_parameter(WIDTH), prepare, prepare)
}

/// Whether the default tiles are few enough, however many threads there are.
pub(super) fn always_applies<T: Scalar>(matrix: CsrView<'_, T>) -> bool {
    let bands: usize = matrix.rows() / (BAND_BYTES / size_of::<T>()) + MOST_PARTS;
    bands.saturating_mul(matrix.cols().div_ceil(DEFAULT_WIDTH)) <= matrix.nnz().max(FEW_TILES)
}

/// Each entry has `OWN` values: one, or none if all are the `common` one.
struct Tiled<T, const OWN: usize> {
    common: T,
    bands: Vec<Band>,
    /// Each band's in the order of its tiles.
    entries: Buffer<Entry<T, OWN>>,
    sums: Buffer<T>,
}

struct Band {
    rows: Range<usize>,
    entries: Range<usize>,
    /// The binary logarithm of a strip's width.
    shift: u32,
    /// The strips that it has tiles in.
    strips: Range<usize>,
    /// Where each tile ends, among its own entries.
    ends: Vec<u32>,
}

/// With its row and column within its tile. One stream of these is quicker to sort and to read than two.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry<T, const OWN: usize> {
    value: [T; OWN],
    row: u16,
    column: u16,
}

// SAFETY: so is each field.
unsafe impl<T: Zeroable, const OWN: usize> Zeroable for Entry<T, OWN> {}

fn prepare<T: Element>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    let (matrix, height): (CsrView<'_, T>, usize) =
        (setup.matrix, setup.info.setting(&HEIGHT).unwrap_or(BAND_BYTES / size_of::<T>()));
    let shift: u32 = setup.info.setting(&WIDTH).unwrap_or(DEFAULT_WIDTH).ilog2();
    let band = |rows: Range<usize>| {
        let entries: Range<usize> = matrix.row_start(rows.start)..matrix.row_start(rows.end);
        Band { rows, entries, shift, strips: 0..0, ends: Vec::new() }
    };
    let boundaries: Vec<Boundary> =
        Partition::MergePath.boundaries(matrix, part_count(setup, 1).min(MOST_PARTS));
    let bands = boundaries.windows(2).flat_map(|pair| {
        let (first, rows): (usize, usize) = (pair[0].row, pair[1].row - pair[0].row);
        let count: usize = rows.div_ceil(height);
        (0..count).map(move |band| first + rows * band / count..first + rows * (band + 1) / count)
    });
    let mut bands: Vec<Band> = bands.map(band).collect();
    let columns = |band: &Band| &matrix.columns()[band.entries.clone()];
    setup.executor.for_each(&mut bands, |band| band.find_strips(columns(band)));
    let tiles: usize = bands.iter().map(|band| band.strips.len()).sum();
    if tiles > matrix.nnz().max(FEW_TILES) {
        return Err(
            Unsupported::Other(format!("would have {tiles} tiles for {} entries", matrix.nnz())).into()
        );
    }
    setup.executor.for_each(&mut bands, |band| band.count(columns(band)));
    match has_one_value(setup, &mut bands) {
        true => Ok(Box::new(Tiled::<T, 0>::new(setup, bands)?)),
        false => Ok(Box::new(Tiled::<T, 1>::new(setup, bands)?)),
    }
}

fn has_one_value<T: Scalar>(setup: Setup<'_, T>, bands: &mut [Band]) -> bool {
    let (values, differs): (&[T], AtomicBool) = (setup.matrix.values(), AtomicBool::new(false));
    // With the entry before, which joins the bands.
    setup.executor.for_each(bands, |band| {
        differs
            .fetch_or(!are_all_one(&values[band.entries.start.saturating_sub(1)..band.entries.end]), Relaxed);
    });
    !differs.into_inner()
}

impl<T: Element, const OWN: usize> Tiled<T, OWN> {
    fn new(setup: Setup<'_, T>, bands: Vec<Band>) -> Result<Self> {
        let mut tiled: Self = Self {
            common: setup.matrix.values().first().copied().unwrap_or(T::ZERO),
            bands,
            entries: Buffer::zeroed_on(setup.executor, setup.matrix.nnz())?,
            sums: Buffer::zeroed_on(setup.executor, setup.matrix.rows())?,
        };
        tiled.fill(setup);
        Ok(tiled)
    }

    fn fill(&mut self, Setup { matrix, executor, .. }: Setup<'_, T>) {
        let fill = |band: &mut Band, entries: &mut [Entry<T, OWN>]| band.fill(matrix, entries);
        // SAFETY: the bands divide the matrix's entries among them.
        unsafe {
            executor.for_each_piece(&mut self.bands, &mut self.entries, |band| band.entries.clone(), fill)
        };
    }
}

impl Band {
    fn find_strips(&mut self, columns: &[u32]) {
        let strip = |column: Option<u32>| column.map_or(0, |column| (column >> self.shift) as usize);
        self.strips = strip(columns.iter().copied().min())..strip(columns.iter().copied().max()) + 1;
    }

    fn count(&mut self, columns: &[u32]) {
        self.ends = vec![0; self.strips.len()];
        columns
            .iter()
            .for_each(|&column| self.ends[(column >> self.shift) as usize - self.strips.start] += 1);
        (1..self.ends.len()).for_each(|tile| self.ends[tile] += self.ends[tile - 1]);
    }

    /// Sorts the entries into their tiles. The ends serve as cursors, and come out as they were.
    fn fill<T: Scalar, const OWN: usize>(&mut self, matrix: CsrView<'_, T>, entries: &mut [Entry<T, OWN>]) {
        self.ends.rotate_right(1);
        self.ends[0] = 0;
        for (row, (columns, values)) in self.rows.clone().map(|row| matrix.row(row)).enumerate() {
            for (&column, &value) in columns.iter().zip(values) {
                let next: &mut u32 = &mut self.ends[(column >> self.shift) as usize - self.strips.start];
                prefetch(entries.as_ptr().wrapping_add(*next as usize).wrapping_byte_add(CACHE_LINE));
                entries[*next as usize] = Entry {
                    value: [value; OWN],
                    row: row as u16,
                    column: (column % (1 << self.shift)) as u16,
                };
                *next += 1;
            }
        }
    }
}

impl<T: Element, const OWN: usize> Algorithm<T> for Tiled<T, OWN> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { executor, alpha, x, beta, .. } = call;
        let y: SharedY<T> = SharedY::new(&mut call.y);
        // SAFETY: the plan checked the operands against this matrix, whose rows the bands divide among them.
        unsafe {
            executor.for_each_piece(
                &mut self.bands,
                &mut self.sums,
                |band| band.rows.clone(),
                |band, sums| {
                    let (entries, common): (&[Entry<T, OWN>], T) =
                        (&self.entries[band.entries.clone()], self.common);
                    match x.shape().row_step() {
                        1 => {
                            dispatch(executor.isa(), Sum::<T, OWN, false> { band, entries, common, x, sums })
                        }
                        _ => T::Portable::enter(Sum::<T, OWN, true> { band, entries, common, x, sums }),
                    }
                    y.update(band.rows.start, alpha, sums, beta);
                },
            );
        }
        Ok(())
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        match OWN {
            0 if !has_one_value(setup, &mut self.bands) => return Ok(Refresh::PrepareAgain),
            0 => self.common = setup.matrix.values().first().copied().unwrap_or(T::ZERO),
            _ => self.fill(setup),
        }
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let ends: usize = self.bands.iter().map(|band| size_of_val(&band.ends[..])).sum();
        size_of_val(&self.bands[..]) + ends + size_of_val(&self.entries[..]) + size_of_val(&self.sums[..])
    }
}

/// Computes a band's sums. `x` is a vector that fits its matrix, and is contiguous unless it is `STRIDED`.
struct Sum<'a, T, const OWN: usize, const STRIDED: bool> {
    band: &'a Band,
    entries: &'a [Entry<T, OWN>],
    common: T,
    x: DenseView<'a, T>,
    sums: &'a mut [T],
}

impl<T: Scalar, const OWN: usize, const STRIDED: bool> Routine<T> for Sum<'_, T, OWN, STRIDED> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        let (band, x_step): (&Band, usize) = (self.band, if STRIDED { self.x.shape().row_step() } else { 1 });
        self.sums.fill(T::ZERO);
        let (sums, strip): (*mut T, usize) = (self.sums.as_mut_ptr(), x_step << band.shift);
        let mut first: usize = 0;
        for (tile, &end) in band.ends.iter().enumerate() {
            let x: *const T = self.x.as_slice().as_ptr().wrapping_add((band.strips.start + tile) * strip);
            let (bursts, rest) = self.entries[first..end as usize].as_chunks::<BURST>();
            // SAFETY: an entry's row is one of the band's, and its column one of x's.
            let add = |&Entry { value, row, column }: &Entry<T, OWN>| unsafe {
                let value: T = value.first().copied().unwrap_or(self.common);
                *sums.add(row.into()) += value * *x.add(usize::from(column) * x_step);
            };
            // The next strip of x arrives while this one is in use.
            let mut ahead: *const T = x.wrapping_add(strip);
            for burst in bursts {
                prefetch(burst.as_ptr().wrapping_add(LEAD));
                prefetch(burst.as_ptr().wrapping_add(LEAD + BURST / 2));
                if ahead < x.wrapping_add(2 * strip) {
                    prefetch(ahead);
                    prefetch(ahead.wrapping_byte_add(CACHE_LINE));
                    ahead = ahead.wrapping_byte_add(2 * CACHE_LINE);
                }
                burst.iter().for_each(add);
            }
            rest.iter().for_each(add);
            first = end as usize;
        }
    }
}
