//! SpMV in slices of eight lanes with no padding, each with the shortest indices that its pattern allows.

mod encode;
mod fill;
mod layout;
mod multiply;

use std::ops::Range;

use layout::{LANES, Layout, Share};
use multiply::Multiply;
use spmv_core::format::{Buffer, RowOffsets};
use spmv_core::product::{Boundary, Partition, Refresh};
use spmv_core::{KernelInfo, Parameter, Result};

use super::operands::{SharedY, outgrows_cache};
use super::parts::{PARTS, part_count};
use super::{Algorithm, Call, Kernel, Setup};
use crate::Isa;
use crate::simd::{CACHE_LINE, Element, Vector, dispatch};

/// The least mean of entries in a step at which a slice takes windows of x rather than single elements.
const FILL: Parameter = Parameter::range("fill", 1, LANES);

pub(super) fn packed() -> Kernel {
    let info =
        KernelInfo::new("cpu-packed", "unpadded slices that load x in windows, and share their patterns");
    Kernel::new(info.with_parameter(FILL).with_parameter(PARTS), prepare, prepare)
}

struct Packed<T> {
    parts: Vec<Part<T>>,
    values: Buffer<T>,
}

struct Part<T> {
    share: Share,
    layout: Layout,
    /// Where its values are, with room for eight more.
    slots: Range<usize>,
    /// Present if the part has some of a row that a later one finishes.
    carry: Option<T>,
}

fn prepare<T: Element>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    setup.problem.require_spmv()?;
    // A window costs more where it takes several instructions.
    let fill: usize = setup.info.setting(&FILL).unwrap_or(match (setup.executor.isa(), size_of::<T>()) {
        (Isa::Avx512, _) | (Isa::Avx2, 4) => 4,
        (Isa::Avx2, _) => 6,
        _ => LANES,
    });
    let boundaries: Vec<Boundary> = Partition::MergePath.boundaries(setup.matrix, part_count(setup, 16));
    let mut slots: Range<usize> = 0..0;
    let part = |pair: &[Boundary]| {
        let share: Share = Share { start: pair[0], end: pair[1] };
        slots =
            slots.end..slots.end + (share.end.entry - share.start.entry + LANES).next_multiple_of(CACHE_LINE);
        let cuts_row: bool = !share.entries(RowOffsets(setup.matrix.offsets()), share.end.row).is_empty();
        Part { share, layout: Layout::default(), slots: slots.clone(), carry: cuts_row.then_some(T::ZERO) }
    };
    let parts: Vec<Part<T>> = boundaries.windows(2).map(part).collect();
    // Before the layouts, because it fails with an error if memory is short.
    let mut packed: Packed<T> = Packed { parts, values: Buffer::zeroed(slots.end)? };
    setup.executor.for_each(&mut packed.parts, |part| {
        part.layout = encode::encode(setup.matrix.into(), part.share, fill)
    });
    packed.refresh(setup)?;
    Ok(Box::new(packed))
}

impl<T: Element> Algorithm<T> for Packed<T> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let Call { executor, alpha, x, beta, .. } = call;
        let y: SharedY<T> = SharedY::new(&mut call.y);
        let stream_y: bool = beta == T::ZERO
            && outgrows_cache::<T>(y.shape.rows(), 1)
            && y.shape.row_step() == 1
            && y.row(0).addr().is_multiple_of(CACHE_LINE);
        executor.for_each(&mut self.parts, |Part { share, layout, slots, carry }| {
            let mut unused: T = T::ZERO;
            let (values, carry) =
                (&self.values[slots.clone()], (share.end.row, carry.as_mut().unwrap_or(&mut unused)));
            // SAFETY: the plan checked the operands against this matrix, whose rows the parts divide among them.
            unsafe {
                match x.shape().row_step() {
                    1 => dispatch(
                        executor.isa(),
                        Multiply::<T, false> { layout, values, alpha, x, beta, y, stream_y, carry },
                    ),
                    _ => T::Portable::enter(Multiply::<T, true> {
                        layout,
                        values,
                        alpha,
                        x,
                        beta,
                        y,
                        stream_y,
                        carry,
                    }),
                }
            }
        });
        // In the parts' order, so that the bits do not depend on which thread finished first.
        for part in &self.parts {
            if let Some(carry) = part.carry {
                // SAFETY: a cut row is a row of y, and the other threads are done.
                unsafe { y.update(part.share.end.row, alpha, &[carry], T::ONE) };
            }
        }
        Ok(())
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        let fill =
            |part: &mut Part<T>, slots: &mut [T]| fill::fill(&part.layout, part.share, setup.matrix, slots);
        // SAFETY: the parts' slots follow one another in the buffer.
        unsafe {
            setup.executor.for_each_piece(&mut self.parts, &mut self.values, |part| part.slots.clone(), fill)
        };
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        let layouts: usize = self.parts.iter().map(|part| part.layout.bytes()).sum();
        size_of_val(&self.parts[..]) + layouts + size_of_val(&self.values[..])
    }
}
