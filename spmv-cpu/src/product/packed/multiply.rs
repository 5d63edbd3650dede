//! The loop over a part's slices.

use std::mem;

use spmv_core::Scalar;

use super::layout::{BLOCK, LANES, Layout, NEIGHBOURHOOD, Slice, Source, Target, Window};
use super::style::{FAR, RESIDENT, STAGED, TABULAR, UNIFORM};
use crate::product::operands::SharedY;
use crate::simd::{Eight, Routine, Selecting, Vector, finish_streaming, prefetch, prefetch_far};

/// How many bytes ahead the values are asked for: the processor's own prefetcher stops at each page.
const LEAD: usize = 12288;
/// The same from the second-level cache.
const NEAR_LEAD: usize = 1024;
/// The same for x, where a stencil walks through it.
const X_LEAD: usize = 4096;

/// Runs under these conditions: `values` are those of `layout`, followed by eight more; each of the `K` x and y is a
/// vector that fits its matrix; no other thread uses its rows of y; and x is contiguous unless it is `STRIDED`.
pub(super) struct Multiply<'a, T, const STRIDED: bool, const STYLE: usize, const K: usize> {
    pub(super) layout: &'a Layout,
    pub(super) values: &'a [T],
    /// If the values are a table's: its starts.
    pub(super) starts: Option<&'a [u32]>,
    pub(super) alpha: T,
    pub(super) x: [*const T; K],
    pub(super) x_step: usize,
    pub(super) beta: T,
    pub(super) y: [SharedY<T>; K],
    /// Whether slices bypass the cache. Then beta is 0, and each y is contiguous and starts on a [`PIECE`](crate::simd::PIECE).
    pub(super) stream_y: bool,
    /// The row that the part leaves unfinished, and where its sums go if it has entries of it.
    pub(super) carry: (usize, &'a mut [T]),
}

/// How far each list has been read.
#[derive(Clone, Copy)]
struct Cursor<T, const STYLE: usize> {
    values: *const T,
    near_columns: *const [u16; LANES],
    far_columns: *const [u32; LANES],
    masks: *const u8,
    listed_rows: *const [u16; LANES],
}

/// Each column's sum of one or more loops over `$steps`. A step binds `$shared` once, and adds to each `$sum` from its
/// `$x`. For a lone column two sums take turns, to cover the latency of addition.
macro_rules! sums_of {
    ($xs:ident, $(($steps:expr, |$step:ident| $shared:pat = $taken:expr, |$sum:ident, $x:ident| $added:expr)),+) => {{
        let (mut sums, mut other): ([Eight<V>; K], Eight<V>) = ([Eight::zero(); K], Eight::zero());
        $(for $step in $steps {
            let $shared = $taken;
            for column in 0..K {
                let ($sum, $x): (Eight<V>, *const T) = (sums[column], $xs[column]);
                sums[column] = if K == 1 { mem::replace(&mut other, $added) } else { $added };
            }
        })+
        if K == 1 {
            sums[0] = sums[0].add(other);
        }
        sums
    }};
}

impl<T: Scalar, const STRIDED: bool, const STYLE: usize, const K: usize> Routine<T>
    for Multiply<'_, T, STRIDED, STYLE, K>
{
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
        let slots: usize = if STRIDED { 0 } else { layout.prefetches.len() / layout.slices.len().max(1) };
        // The next row of y to ask for. Listed rows are written out of order, which the processor cannot foresee.
        let mut y_front: usize = 0;
        for (index, slice) in layout.slices.iter().enumerate() {
            if slots > 0 {
                for &column in &layout.prefetches[index * slots..][..slots] {
                    self.x.iter().for_each(|x| prefetch_far(x.wrapping_add(column as usize)));
                }
            }
            if STYLE != UNIFORM
                && let Some(starts) = self.starts
            {
                cursor.values =
                    self.values.as_ptr().wrapping_add(starts.get(index).copied().unwrap_or(0) as usize);
            }
            // SAFETY: the slices come in the order in which their lists were written.
            unsafe {
                if slice.source == Source::Windows {
                    self.repeat::<V::Narrow>(*slice, &mut cursor);
                    continue;
                }
                if K == 1 && slice.target == Target::Listed {
                    y_front = (y_front + LANES).max(slice.row as usize + NEIGHBOURHOOD);
                    prefetch(self.y[0].row(y_front));
                }
                let sums: [Eight<V::Narrow>; K] = self.sums(slice, &mut cursor);
                for (column, sums) in sums.into_iter().enumerate() {
                    self.write(slice, (slice.row as usize, column), sums, cursor.listed_rows);
                }
                cursor.listed_rows = cursor.listed_rows.add((slice.target == Target::Listed).into());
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
        if STYLE == FAR || STYLE == STAGED {
            prefetch_far(values.wrapping_byte_add(LEAD));
        }
        if STYLE == STAGED || STYLE == RESIDENT {
            prefetch(values.wrapping_byte_add(NEAR_LEAD));
        }
        if STYLE != UNIFORM {
            self.values = values.wrapping_add(count);
        }
        values
    }
}

impl<T: Scalar, const STYLE: usize> Cursor<T, STYLE> {
    /// The sums of a slice of blocks, in the first lanes.
    ///
    /// # Safety
    /// As for [`Routine::run`]. The cursor is at such a slice, and `x` at its origin.
    #[inline(always)]
    unsafe fn blocks<V: Selecting<Scalar = T>>(
        &mut self,
        steps: usize,
        x: *const T,
        x_step: usize,
    ) -> Eight<V> {
        // SAFETY: each step has a mask, columns that start whole blocks, and its values, followed by eight more.
        unsafe {
            let mut sums: [Eight<V>; BLOCK] = [Eight::zero(); BLOCK];
            for _ in 0..steps {
                prefetch(self.far_columns.wrapping_add(LEAD / 256));
                let (columns, mask): (&[u32; LANES], u8) =
                    (next(&mut self.far_columns), *next(&mut self.masks));
                for within in 0..BLOCK {
                    let factors: Eight<V> =
                        Eight::from_fn(|lane| *x.add((columns[lane] as usize + within) * x_step));
                    for sum in &mut sums {
                        let values: *const T = self.take(mask.count_ones() as usize);
                        *sum = sum.add_spread(values, true, factors, mask);
                    }
                }
            }
            let totals: [T; BLOCK] = [sums[0].total(), sums[1].total(), sums[2].total()];
            Eight::from_fn(|lane| totals.get(lane).copied().unwrap_or(T::ZERO))
        }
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

/// The same for a list of columns, which is also asked for ahead.
///
/// # Safety
/// As for [`next`].
#[inline(always)]
unsafe fn next_columns<'a, I, const STYLE: usize>(list: &mut *const I) -> &'a I {
    if STYLE != RESIDENT {
        prefetch(list.wrapping_add(LEAD / 256));
    }
    // SAFETY: the caller's condition.
    unsafe { next(list) }
}

impl<T: Scalar, const STRIDED: bool, const STYLE: usize, const K: usize> Multiply<'_, T, STRIDED, STYLE, K> {
    /// Finishes each repeat of a slice of windows.
    ///
    /// # Safety
    /// As for [`Routine::run`]. The cursor is at `slice`.
    #[inline(always)]
    unsafe fn repeat<V: Selecting<Scalar = T>>(&mut self, slice: Slice, cursor: &mut Cursor<T, STYLE>) {
        let x_step: usize = if STRIDED { self.x_step } else { 1 };
        let (whole, steps, first_values): (usize, usize, *const T) =
            (if STRIDED { 0 } else { slice.whole as usize }, slice.steps as usize, cursor.values);
        // SAFETY: there is a window for each step, all eight of whose columns are rows of X; and eight values can be
        // read from any step's first.
        unsafe {
            let windows: *const Window = self.layout.windows.as_ptr().add(slice.window as usize);
            for shift in (0..usize::from(slice.repeats)).map(|repeat| repeat * LANES) {
                let xs: [*const T; K] = self.x.map(|x| x.add((slice.origin as usize + shift) * x_step));
                if self.starts.is_some() {
                    cursor.values = first_values;
                }
                // Without values to wait for, a stencil waits for the part of x that its last step meets first.
                if matches!(STYLE, TABULAR | UNIFORM) && slice.repeats > 1 {
                    prefetch_far(
                        xs[0].add((*windows.add(steps - 1)).column as usize).wrapping_byte_add(X_LEAD),
                    );
                }
                let sums: [Eight<V>; K] = sums_of!(
                    xs,
                    (
                        0..whole,
                        |step| (values, window) = (cursor.take(LANES), *windows.add(step)),
                        |sum, x| sum.add_product(values, Eight::load(x.add(window.column as usize)))
                    ),
                    (
                        whole..steps,
                        |step| (values, window @ Window { column, picks }) = {
                            if matches!(STYLE, TABULAR | UNIFORM) {
                                prefetch(windows.wrapping_add(step).wrapping_byte_add(NEAR_LEAD));
                            }
                            let window: Window = *windows.add(step);
                            (cursor.take(window.mask().count_ones() as usize), window)
                        },
                        |sum, x| {
                            let picked = |lane: usize| (column + (picks >> (3 * lane) & 7)) as usize;
                            let factors: Eight<V> = match STRIDED {
                                false => Eight::pick(x.add(column as usize), picks),
                                true => Eight::from_fn(|lane| *x.add(picked(lane) * x_step)),
                            };
                            sum.add_spread(values, STYLE == UNIFORM, factors, window.mask())
                        }
                    )
                );
                for (column, sums) in sums.into_iter().enumerate() {
                    self.write(&slice, (slice.row as usize + shift, column), sums, cursor.listed_rows);
                }
            }
        }
    }

    /// The sums of any other slice.
    ///
    /// # Safety
    /// As for [`Routine::run`]. The cursor is at `slice`.
    #[inline(always)]
    unsafe fn sums<V: Selecting<Scalar = T>>(
        &self,
        slice: &Slice,
        cursor: &mut Cursor<T, STYLE>,
    ) -> [Eight<V>; K] {
        let x_step: usize = if STRIDED { self.x_step } else { 1 };
        let xs: [*const T; K] = self.x.map(|x| x.wrapping_add(slice.origin as usize * x_step));
        let (whole, steps): (usize, usize) = (slice.whole as usize, slice.steps as usize);
        // SAFETY: each list has its items for each step; every column is a row of X; and eight values can be read from
        // any step's first.
        unsafe {
            let at = |x: *const T, column: usize| *x.add(column * x_step);
            macro_rules! factors {
                ($x:ident, $columns:ident) => {
                    match STYLE == RESIDENT && !STRIDED {
                        true => Eight::gather($x, $columns),
                        false => Eight::from_fn(|lane| at($x, $columns[lane] as usize)),
                    }
                };
            }
            macro_rules! gathered {
                ($list:ident) => {
                    sums_of!(
                        xs,
                        (
                            0..whole,
                            |_step| (columns, values) =
                                (next_columns::<_, STYLE>(&mut cursor.$list), cursor.take(LANES)),
                            |sum, x| sum.add_product(values, factors!(x, columns))
                        ),
                        (
                            whole..steps,
                            |_step| (columns, values, mask) = {
                                let mask: u8 = *next(&mut cursor.masks);
                                (
                                    next_columns::<_, STYLE>(&mut cursor.$list),
                                    cursor.take(mask.count_ones() as usize),
                                    mask,
                                )
                            },
                            |sum, x| sum.add_spread(values, STYLE == UNIFORM, factors!(x, columns), mask)
                        )
                    )
                };
            }
            match slice.source {
                // The spare lanes multiply later values, and are dropped.
                Source::Twins => {
                    let columns: *const u16 = cursor.near_columns.cast();
                    cursor.near_columns = cursor.near_columns.add(steps.div_ceil(LANES));
                    sums_of!(
                        xs,
                        (
                            0..steps,
                            |step| (values, column) = (cursor.take(slice.rows.into()), *columns.add(step)),
                            |sum, x| sum.add_product(values, Eight::splat(at(x, column.into())))
                        )
                    )
                }
                Source::Blocks => {
                    let (start, mut sums): (Cursor<T, STYLE>, [Eight<V>; K]) = (*cursor, [Eight::zero(); K]);
                    for column in 0..K {
                        *cursor = start;
                        sums[column] = cursor.blocks(steps, xs[column], x_step);
                    }
                    sums
                }
                Source::Near => gathered!(near_columns),
                Source::Far => gathered!(far_columns),
                Source::Windows => unreachable!("`repeat` takes those"),
            }
        }
    }

    /// # Safety
    /// As for [`Routine::run`]. `row` is that of one of the slice's repeats, and `listed_rows` are its own if it has any.
    #[inline(always)]
    unsafe fn write<V: Selecting<Scalar = T>>(
        &mut self,
        slice: &Slice,
        (row, column): (usize, usize),
        sums: Eight<V>,
        listed_rows: *const [u16; LANES],
    ) {
        let (alpha, beta, rows): (T, T, usize) = (self.alpha, self.beta, slice.rows.into());
        let (y, y_step): (*mut T, usize) = (self.y[column].row(row), self.y[0].shape.row_step());
        // SAFETY: the slice's rows are the part's own, and all eight are written at once only if it has them.
        unsafe {
            let set = |offset: usize, product: T| {
                let element: *mut T = y.add(offset * y_step);
                *element = if beta == T::ZERO { product } else { product + beta * *element };
            };
            match slice.target {
                Target::Consecutive if rows == LANES && y_step == 1 => match sums.scale(alpha) {
                    products if self.stream_y && row.is_multiple_of(LANES) => {
                        match y.addr().is_multiple_of(size_of::<V>()) {
                            true => products.stream(y),
                            false => products.stream_in_pieces(y),
                        }
                    }
                    products if beta == T::ZERO => products.store(y),
                    products => products.add(Eight::load(y).scale(beta)).store(y),
                },
                Target::Consecutive => {
                    let products: [T; LANES] = sums.scale(alpha).to_array();
                    (0..rows).zip(products).for_each(|(lane, product)| set(lane, product));
                }
                Target::Listed => {
                    let lanes = (*listed_rows).iter().zip(sums.scale(alpha).to_array());
                    match rows {
                        LANES => lanes.for_each(|(&listed, product)| set(listed.into(), product)),
                        _ => lanes.take(rows).for_each(|(&listed, product)| set(listed.into(), product)),
                    }
                }
                Target::Single if row == self.carry.0 => self.carry.1[column] = sums.total(),
                Target::Single => set(0, alpha * sums.total()),
            }
        }
    }
}
