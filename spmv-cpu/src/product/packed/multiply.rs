//! The loop over a part's slices.

use spmv_core::Scalar;

use super::layout::{LANES, Layout, Slice, Source, Target, Window};
use super::style::{FAR, RESIDENT};
use crate::product::operands::SharedY;
use crate::simd::{Eight, Routine, Selecting, Vector, finish_streaming, prefetch, prefetch_far};

/// How many bytes ahead the values are asked for: the processor's own prefetcher stops at each page.
const LEAD: usize = 12288;
/// The same from the second-level cache.
const NEAR_LEAD: usize = 1024;

/// Runs under these conditions: `values` are those of `layout`, followed by eight more; x and y are vectors that
/// fit its matrix; no other thread uses its rows of y; and x is contiguous unless it is `STRIDED`.
pub(super) struct Multiply<'a, T, const STRIDED: bool, const STYLE: usize> {
    pub(super) layout: &'a Layout,
    pub(super) values: &'a [T],
    pub(super) alpha: T,
    pub(super) x: *const T,
    pub(super) x_step: usize,
    pub(super) beta: T,
    pub(super) y: SharedY<T>,
    /// Whether slices bypass the cache. Then beta is 0, and y is contiguous and starts on a cache line.
    pub(super) stream_y: bool,
    /// The row that the part leaves unfinished, and where its sum goes.
    pub(super) carry: (usize, &'a mut T),
}

/// How far each list has been read.
struct Cursor<T, const STYLE: usize> {
    values: *const T,
    near_columns: *const [u16; LANES],
    far_columns: *const [u32; LANES],
    masks: *const u8,
    listed_rows: *const [u16; LANES],
}

/// The sum of `$steps` steps. Two sums take turns, to cover the latency of addition.
macro_rules! sum_of {
    ($steps:expr, |$step:ident, $sum:ident| $added:expr) => {{
        let (mut $sum, mut other): (Eight<V>, Eight<V>) = (Eight::zero(), Eight::zero());
        for $step in 0..$steps {
            ($sum, other) = (other, $added);
        }
        $sum.add(other)
    }};
}

impl<T: Scalar, const STRIDED: bool, const STYLE: usize> Routine<T> for Multiply<'_, T, STRIDED, STYLE> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(mut self) {
        let layout: &Layout = self.layout;
        let mut cursor: Cursor<T, STYLE> = Cursor {
            values: self.values.as_ptr(),
            near_columns: layout.near_columns.as_ptr(),
            far_columns: layout.far_columns.as_ptr(),
            masks: layout.masks.as_ptr(),
            listed_rows: layout.listed_rows.as_ptr(),
        };
        for slice in &layout.slices {
            for shift in (0..usize::from(slice.repeats)).map(|repeat| repeat * LANES) {
                // SAFETY: the slices come in the order in which their lists were written.
                unsafe {
                    let sums: Eight<V::Narrow> = self.sums(slice, slice.origin as usize + shift, &mut cursor);
                    self.write(slice, slice.row as usize + shift, sums, &mut cursor);
                }
            }
        }
        if self.stream_y {
            finish_streaming();
        }
    }
}

impl<T, const STYLE: usize> Cursor<T, STYLE> {
    /// The address of the next `count` values.
    #[inline(always)]
    fn take(&mut self, count: usize) -> *const T {
        let values: *const T = self.values;
        if STYLE != RESIDENT {
            prefetch_far(values.wrapping_byte_add(LEAD));
        }
        if STYLE != FAR {
            prefetch(values.wrapping_byte_add(NEAR_LEAD));
        }
        self.values = values.wrapping_add(count);
        values
    }
}

/// # Safety
/// The list has another item.
#[inline(always)]
unsafe fn next<'a, I>(list: &mut *const I) -> &'a I {
    let item: *const I = *list;
    *list = item.wrapping_add(1);
    // SAFETY: the caller's condition.
    unsafe { &*item }
}

impl<T: Scalar, const STRIDED: bool, const STYLE: usize> Multiply<'_, T, STRIDED, STYLE> {
    /// # Safety
    /// As for [`Routine::run`]. The cursor is at `slice`, and `origin` is that of one of its repeats.
    #[inline(always)]
    unsafe fn sums<V: Selecting<Scalar = T>>(
        &self,
        slice: &Slice,
        origin: usize,
        cursor: &mut Cursor<T, STYLE>,
    ) -> Eight<V> {
        let x_step: usize = if STRIDED { self.x_step } else { 1 };
        let x: *const T = self.x.wrapping_add(origin * x_step);
        let (windows, steps): (*const Window, usize) =
            (self.layout.windows.as_ptr().wrapping_add(slice.window as usize), slice.steps as usize);
        // SAFETY: each list has an item for each step; every column, and all eight of a window, are rows of x; and
        // eight values can be read from any step's first.
        unsafe {
            let at = |column: usize| *x.add(column * x_step);
            macro_rules! gather {
                ($list:ident) => {{
                    let columns = next(&mut cursor.$list);
                    if STYLE == RESIDENT && !STRIDED {
                        Eight::gather(x, columns)
                    } else {
                        prefetch(cursor.$list.wrapping_add(LEAD / 256));
                        Eight::from_fn(|lane| at(columns[lane] as usize))
                    }
                }};
            }
            macro_rules! add_ragged {
                ($sum:ident, $factors:expr, $mask:expr) => {{
                    let mask: u8 = $mask;
                    $sum.add_spread(cursor.take(mask.count_ones() as usize), $factors, mask)
                }};
            }
            match slice.source {
                Source::Band if !STRIDED => sum_of!(steps, |step, sum| {
                    sum.add_product(
                        cursor.take(LANES),
                        Eight::load(x.add((*windows.add(step)).column as usize)),
                    )
                }),
                Source::Band | Source::Windows => sum_of!(steps, |step, sum| {
                    let window @ Window { column, picks } = *windows.add(step);
                    let factors: Eight<V> = match STRIDED {
                        false => Eight::pick(x.add(column as usize), picks),
                        true => Eight::from_fn(|lane| at((column + (picks >> (3 * lane) & 7)) as usize)),
                    };
                    add_ragged!(sum, factors, window.mask())
                }),
                // The spare lanes multiply later values, and are dropped.
                Source::Twins => {
                    let columns: *const u16 = cursor.near_columns.cast();
                    cursor.near_columns = cursor.near_columns.add(steps.div_ceil(LANES));
                    sum_of!(steps, |step, sum| sum.add_product(
                        cursor.take(slice.rows.into()),
                        Eight::splat(at((*columns.add(step)).into()))
                    ))
                }
                Source::Near => {
                    sum_of!(steps, |_step, sum| sum.add_product(cursor.take(LANES), gather!(near_columns)))
                }
                Source::Far => {
                    sum_of!(steps, |_step, sum| sum.add_product(cursor.take(LANES), gather!(far_columns)))
                }
                Source::NearRagged => {
                    sum_of!(steps, |_step, sum| add_ragged!(
                        sum,
                        gather!(near_columns),
                        *next(&mut cursor.masks)
                    ))
                }
                Source::FarRagged => {
                    sum_of!(steps, |_step, sum| add_ragged!(
                        sum,
                        gather!(far_columns),
                        *next(&mut cursor.masks)
                    ))
                }
            }
        }
    }

    /// # Safety
    /// As for [`Routine::run`]. The cursor is at `slice`, and `row` is that of one of its repeats.
    #[inline(always)]
    unsafe fn write<V: Selecting<Scalar = T>>(
        &mut self,
        slice: &Slice,
        row: usize,
        sums: Eight<V>,
        cursor: &mut Cursor<T, STYLE>,
    ) {
        let (alpha, beta, rows): (T, T, usize) = (self.alpha, self.beta, slice.rows.into());
        let (y, y_step): (*mut T, usize) = (self.y.row(row), self.y.shape.row_step());
        // SAFETY: the slice's rows are the part's own, and all eight are written at once only if it has them.
        unsafe {
            let set = |offset: usize, product: T| {
                let element: *mut T = y.add(offset * y_step);
                *element = if beta == T::ZERO { product } else { product + beta * *element };
            };
            match slice.target {
                Target::Consecutive if rows == LANES && y_step == 1 => match sums.scale(alpha) {
                    products if self.stream_y && row.is_multiple_of(LANES) => products.stream(y),
                    products if beta == T::ZERO => products.store(y),
                    products => products.add(Eight::load(y).scale(beta)).store(y),
                },
                Target::Consecutive => {
                    let products: [T; LANES] = sums.scale(alpha).to_array();
                    (0..rows).zip(products).for_each(|(lane, product)| set(lane, product));
                }
                Target::Listed => {
                    let lanes = next(&mut cursor.listed_rows).iter().zip(sums.scale(alpha).to_array());
                    match rows {
                        LANES => lanes.for_each(|(&listed, product)| set(listed.into(), product)),
                        _ => lanes.take(rows).for_each(|(&listed, product)| set(listed.into(), product)),
                    }
                }
                Target::Single if row == self.carry.0 => *self.carry.1 = sums.total(),
                Target::Single => set(0, alpha * sums.total()),
            }
        }
    }
}
