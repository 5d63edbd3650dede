//! SpMV in slices of eight lanes with no padding, each with the shortest indices that its pattern allows.
//! Column-major operands are multiplied a few columns at a time, while a part of the matrix is in the cache.

mod encode;
mod fill;
mod layout;
mod mirrored;
mod misses;
mod multiply;
mod style;
mod table;

use std::array::from_fn;
use std::ops::Range;

use layout::{LANES, Layout, Share};
pub(super) use mirrored::looks_mirrored;
use mirrored::{Mirrored, WhileSymmetric};
use multiply::Multiply;
use spmv_core::format::{Buffer, RowOffsets};
use spmv_core::product::{Boundary, Problem, Refresh};
use spmv_core::{DenseView, KernelInfo, Parameter, Result, Unsupported};
use style::{FAR, RESIDENT, STAGED, STYLE, TABULAR, UNIFORM, style_for_part, style_of};
use table::Table;
pub(super) use table::has_few_values;

use super::cache::PREFETCH;
use super::operands::{SharedY, is_column_major, outgrows_cache};
use super::parts::{Division, PARTS};
use super::{Algorithm, Call, Kernel, Setup};
use crate::simd::{CACHE_LINE, Element, PIECE, Vector, dispatch};
use crate::{Executor, Isa};

/// The least mean of entries in a step at which a slice takes windows of x rather than single elements.
const FILL: Parameter = Parameter::range("fill", 1, LANES);
/// Whether a symmetric matrix of 3 x 3 blocks keeps only half of them, for a single column.
const MIRROR: Parameter = Parameter::range("mirror", 0, 1);
/// The most parts for a thread if each is used for several columns, and so should fit in its cache.
const MANY_PARTS: usize = 256;
/// The columns that share each load of values and indices.
const TOGETHER: usize = 4;

pub(super) fn packed() -> Kernel {
    let info =
        KernelInfo::new("cpu-packed", "unpadded slices that load x in windows, and share their patterns");
    Kernel::new(
        [FILL, STYLE, PREFETCH, MIRROR, PARTS].into_iter().fold(info, KernelInfo::with_parameter),
        prepare,
        prepare,
    )
}

struct Packed<T> {
    parts: Vec<Part<T>>,
    /// Empty until a part may need it.
    values: Buffer<T>,
    style: usize,
}

struct Part<T> {
    share: Share,
    layout: Layout,
    /// Where its values are, with room for eight more, unless they are in its table.
    slots: Range<usize>,
    table: Table<T>,
    /// A sum for each column, if the part has some of a row that a later one finishes.
    carry: Vec<T>,
}

/// What all parts share in a call.
struct Job<'a, T> {
    isa: Isa,
    style: usize,
    values: &'a [T],
    alpha: T,
    x: DenseView<'a, T>,
    beta: T,
    y: SharedY<T>,
}

fn prepare<T: Element>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let (problem, k): (&Problem, usize) = (setup.problem, setup.problem.k());
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    if k > 1 && !is_column_major(problem) {
        return Err(Unsupported::Layout.into());
    }
    let may_mirror: bool = k == 1 && setup.info.setting(&MIRROR) == Some(1);
    Ok(match may_mirror.then(|| Mirrored::new(setup)).transpose()?.flatten() {
        Some(half) => Box::new(WhileSymmetric::Mirrored(half)),
        None => Box::new(Packed::new(setup)?),
    })
}

impl<T: Element> Packed<T> {
    fn new(setup: Setup<'_, T>) -> Result<Self> {
        let (style, k): (usize, usize) = (style_of(setup), setup.problem.k());
        // A window costs more where it takes several instructions, and saves less where the matrix stays in the cache.
        // This decides the order of the sums, so it must not follow the style, which depends on the processor.
        let fill: usize = setup.info.setting(&FILL).unwrap_or(match (setup.executor.isa(), size_of::<T>()) {
            (Isa::Avx512, _) if !outgrows_cache::<T>(setup.matrix.nnz(), 1) => 6,
            (Isa::Avx512, _) | (Isa::Avx2, 4) => 4,
            _ => LANES,
        });
        let elements: usize = setup.matrix.nnz() + setup.matrix.rows() + setup.matrix.cols();
        let prefetches: bool =
            setup.info.setting(&PREFETCH).map_or_else(|| outgrows_cache::<T>(elements, 1), |on| on == 1);
        let division: Division = Division::new(setup, if k == 1 { 16 } else { MANY_PARTS });
        let mut slots: Range<usize> = 0..0;
        let part = |cells: &[Boundary]| {
            let share: Share = Share::of(cells);
            slots = slots.end
                ..slots.end + (share.end.entry - share.start.entry + LANES).next_multiple_of(CACHE_LINE);
            let cuts_row: bool = !share.entries(RowOffsets(setup.matrix.offsets()), share.end.row).is_empty();
            Part {
                share,
                layout: Layout::default(),
                slots: slots.clone(),
                table: Table::default(),
                carry: vec![T::ZERO; if cuts_row { k } else { 0 }],
            }
        };
        let parts: Vec<Part<T>> = division.parts().map(part).collect();
        let mut packed: Packed<T> = Packed { parts, values: Vec::new().into(), style };
        let tries_tables: bool = has_few_values(setup.matrix);
        // Before the layouts, because it fails with an error if memory is short.
        if !tries_tables {
            packed.make_room(setup.executor)?;
        }
        let mut jobs: Vec<(&mut Part<T>, &[Boundary])> =
            packed.parts.iter_mut().zip(division.parts()).collect();
        setup.executor.for_each(&mut jobs, |(part, cells)| {
            part.layout = encode::encode(setup.matrix.into(), cells, fill);
            if prefetches {
                part.layout.prefetches =
                    misses::prefetches::<T>(&part.layout, setup.matrix.into(), part.share);
            }
            if tries_tables {
                part.table.fill(&part.layout, part.share, setup.matrix);
            }
        });
        if !packed.parts.iter().all(|part| part.table.is_used()) {
            packed.make_room(setup.executor)?;
            packed.fill_slots(setup);
        }
        Ok(packed)
    }

    fn make_room(&mut self, executor: &Executor) -> Result<()> {
        if self.values.is_empty() {
            self.values = Buffer::zeroed_on(executor, self.parts.last().map_or(0, |part| part.slots.end))?;
        }
        Ok(())
    }

    /// Gives the parts without a table their values.
    fn fill_slots(&mut self, setup: Setup<'_, T>) {
        let fill = |part: &mut Part<T>, slots: &mut [T]| {
            if !part.table.is_used() {
                fill::fill(&part.layout, part.share, setup.matrix, slots);
            }
        };
        assert!(!self.values.is_empty());
        // SAFETY: the parts' slots follow one another in the buffer.
        unsafe {
            setup.executor.for_each_piece(&mut self.parts, &mut self.values, |part| part.slots.clone(), fill)
        };
    }
}

impl<T: Element> Part<T> {
    /// Multiplies the `K` columns from `first` on.
    ///
    /// # Safety
    /// The job has this part's values. Its operands fit the matrix and have those columns, and no other thread uses
    /// this part's rows of Y.
    unsafe fn multiply<const K: usize>(&mut self, job: &Job<'_, T>, first: usize) {
        let Job { isa, style, alpha, x, beta, y, .. } = *job;
        let could_stream: bool =
            beta == T::ZERO && outgrows_cache::<T>(y.shape.rows(), y.shape.cols()) && y.shape.row_step() == 1;
        let x_step: usize = x.shape().row_step();
        let x: [*const T; K] =
            from_fn(|column| x.as_slice().as_ptr().wrapping_add(x.shape().offset(0, first + column)));
        let y: [SharedY<T>; K] = from_fn(|column| y.column(first + column));
        let stream_y: bool = could_stream && y.iter().all(|y| y.row(0).addr().is_multiple_of(PIECE));
        let layout: &Layout = &self.layout;
        let (values, starts): (&[T], Option<&[u32]>) = match self.table.is_used() {
            true => (self.table.values(), Some(&self.table.starts)),
            false => (&job.values[self.slots.clone()], None),
        };
        let carry: (usize, &mut [T]) = (self.share.end.row, self.carry.get_mut(first..).unwrap_or_default());
        macro_rules! multiply {
            ($strided:literal, $style:ident) => {
                Multiply::<T, $strided, $style, K> {
                    layout,
                    values,
                    starts,
                    alpha,
                    x,
                    x_step,
                    beta,
                    y,
                    stream_y,
                    carry,
                }
            };
        }
        // SAFETY: the caller's conditions.
        unsafe {
            // Several columns are contiguous, and as fast in any style.
            if const { K > 1 } {
                assert_eq!(x_step, 1);
                return dispatch(isa, multiply!(false, FAR));
            }
            match (x_step, style_for_part(style, isa, starts)) {
                (1, UNIFORM) => dispatch(isa, multiply!(false, UNIFORM)),
                (1, TABULAR) => dispatch(isa, multiply!(false, TABULAR)),
                (1, FAR) => dispatch(isa, multiply!(false, FAR)),
                (1, STAGED) => dispatch(isa, multiply!(false, STAGED)),
                (1, _) => dispatch(isa, multiply!(false, RESIDENT)),
                _ => T::Portable::enter(multiply!(true, FAR)),
            }
        }
    }
}

impl<T: Element> Algorithm<T> for Packed<T> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { executor, alpha, x, beta, .. } = call;
        let y: SharedY<T> = SharedY::new(&mut call.y);
        let job: Job<'_, T> =
            Job { isa: executor.isa(), style: self.style, values: &self.values, alpha, x, beta, y };
        let (k, together): (usize, usize) = (y.shape.cols(), y.shape.cols() / TOGETHER * TOGETHER);
        // SAFETY: the plan checked the operands against this matrix, whose rows the parts divide among them.
        executor.for_each(&mut self.parts, |part| unsafe {
            (0..together).step_by(TOGETHER).for_each(|first| part.multiply::<TOGETHER>(&job, first));
            (together..k).for_each(|first| part.multiply::<1>(&job, first));
        });
        // In the parts' order, so that the bits do not depend on which thread finished first.
        for part in self.parts.iter().filter(|part| !part.carry.is_empty()) {
            // SAFETY: a cut row is a row of Y, and the other threads are done.
            unsafe { y.update(part.share.end.row, alpha, &part.carry, T::ONE) };
        }
        Ok(())
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        // First, so that a failure changes nothing.
        self.make_room(setup.executor)?;
        match has_few_values(setup.matrix) {
            true => setup
                .executor
                .for_each(&mut self.parts, |part| part.table.fill(&part.layout, part.share, setup.matrix)),
            false => self.parts.iter_mut().for_each(|part| part.table.clear()),
        }
        self.fill_slots(setup);
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let own = |part: &Part<T>| part.layout.bytes() + part.table.bytes() + size_of_val(&part.carry[..]);
        size_of_val(&self.parts[..])
            + self.parts.iter().map(own).sum::<usize>()
            + size_of_val(&self.values[..])
    }
}
