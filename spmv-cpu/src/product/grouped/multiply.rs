//! The loop over a section's groups, for one panel of columns.

use spmv_core::Scalar;

use super::layout::{HEIGHT, Header, Layout, Run, Section};
use crate::product::output::Output;
use crate::simd::{Panel, PanelRoutine, Vector, prefetch_far};

/// How many bytes ahead the values are asked for, and half as many ahead the words.
const LEAD: usize = 4096;

/// It relies on this: `bounds` are a section of `layout` and a later one, `values` are the layout's, `x` is valid at
/// every row that the layout names, and `output` has the rows between.
pub(super) struct Multiply<'a, T> {
    pub(super) layout: &'a Layout,
    pub(super) bounds: &'a [Section; 2],
    pub(super) values: &'a [T],
    pub(super) x: *const T,
    pub(super) x_step: usize,
    pub(super) output: &'a Output<T>,
}

// By reference: copying it for each section would wait for all of the last one's stores to Y.
impl<T: Scalar> PanelRoutine<T> for &Multiply<'_, T> {
    const MAX_REGISTERS: usize = 4;

    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        self,
        first: usize,
        width: usize,
    ) {
        let (&[start, end], layout): (&[Section; 2], &Layout) = (self.bounds, self.layout);
        let (x, output): (*const T, Output<T>) = (self.x.wrapping_add(first), self.output.at_column(first));
        let mut miss_counts = layout.miss_counts.get(start.group as usize..).unwrap_or_default().iter();
        // SAFETY: the encoder wrote as many words, misses and values as the headers, runs and counts say. The rest
        // is the caller's.
        unsafe {
            let zero: Panel<V, REGISTERS, PARTIAL> = Panel::splat(T::ZERO, width);
            let mut miss: *const u32 = layout.misses.as_ptr().add(start.miss as usize);
            let mut at: Cursor<T> = Cursor {
                word: layout.words.as_ptr().add(start.word),
                value: self.values.as_ptr().add(start.value as usize),
                x: x.wrapping_add(start.row as usize * self.x_step),
                x_step: self.x_step,
            };
            let mut row: usize = 0;
            while row < (end.row - start.row) as usize {
                let header: Header = Header(at.next_word());
                let pattern: *const u32 = at.word;
                for _ in 0..header.groups() {
                    at.word = pattern;
                    for _ in 0..miss_counts.next().copied().unwrap_or(0) {
                        zero.prefetch(x.wrapping_add(*miss as usize * self.x_step));
                        miss = miss.add(1);
                    }
                    if header.height() == 1 {
                        output.write(row, at.single_row(zero, header.count()));
                    } else {
                        let sums: [Panel<V, REGISTERS, PARTIAL>; HEIGHT] = at.runs(zero, header.count());
                        output.write(row, sums[0]);
                        output.write(row + 1, sums[1]);
                        if header.height() == HEIGHT {
                            output.write(row + 2, sums[2]);
                        }
                    }
                    row += header.height();
                    at.x = at.x.wrapping_add(header.height() * self.x_step);
                }
            }
        }
    }
}

struct Cursor<T> {
    word: *const u32,
    value: *const T,
    /// Where the row of X with the group's number is, or would be.
    x: *const T,
    x_step: usize,
}

// Each method needs the cursor to be at what it reads, and the conditions of `Multiply` and of `Vector`.
#[allow(unsafe_op_in_unsafe_fn)]
impl<T: Scalar> Cursor<T> {
    #[inline(always)]
    unsafe fn next_word(&mut self) -> u32 {
        self.word = self.word.add(1);
        *self.word.sub(1)
    }

    #[inline(always)]
    unsafe fn next_x(&mut self) -> *const T {
        self.x.wrapping_offset(self.next_word() as i32 as isize * self.x_step as isize)
    }

    #[inline(always)]
    fn prefetch_words(&self) {
        prefetch_far(self.word.wrapping_byte_add(LEAD / 2));
    }

    #[inline(always)]
    fn prefetch_values(&self) {
        prefetch_far(self.value.wrapping_byte_add(LEAD));
    }

    #[inline(always)]
    unsafe fn single_row<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        &mut self,
        zero: Panel<V, REGISTERS, PARTIAL>,
        columns: usize,
    ) -> Panel<V, REGISTERS, PARTIAL> {
        // Two chains of additions cover their latency.
        let mut sums: [Panel<V, REGISTERS, PARTIAL>; 2] = [zero; 2];
        for _ in 0..columns / 4 {
            self.prefetch_words();
            self.prefetch_values();
            self.step::<V, REGISTERS, PARTIAL, 2, 1>(&mut sums);
            self.step::<V, REGISTERS, PARTIAL, 2, 2>(&mut sums);
            self.step::<V, REGISTERS, PARTIAL, 2, 1>(&mut sums);
            self.step::<V, REGISTERS, PARTIAL, 2, 2>(&mut sums);
        }
        self.prefetch_values();
        for _ in 0..columns % 4 {
            self.step::<V, REGISTERS, PARTIAL, 2, 1>(&mut sums);
        }
        sums[0].add(sums[1])
    }

    #[inline(always)]
    unsafe fn runs<V: Vector<Scalar = T>, const REGISTERS: usize, const PARTIAL: bool>(
        &mut self,
        zero: Panel<V, REGISTERS, PARTIAL>,
        runs: usize,
    ) -> [Panel<V, REGISTERS, PARTIAL>; HEIGHT] {
        let mut sums: [Panel<V, REGISTERS, PARTIAL>; HEIGHT] = [zero; HEIGHT];
        for _ in 0..runs {
            self.prefetch_words();
            let run: Run = Run(self.next_word());
            let end: *const u32 = self.word.add(run.columns());
            macro_rules! steps_of {
                ($($members:literal)*) => {
                    match run.members() {
                        $($members => loop {
                            self.prefetch_values();
                            self.step::<V, REGISTERS, PARTIAL, HEIGHT, $members>(&mut sums);
                            if self.word == end {
                                break;
                            }
                        },)*
                        _ => {}
                    }
                };
            }
            steps_of!(1 2 3 4 5 6 7);
        }
        sums
    }

    #[inline(always)]
    unsafe fn step<
        V: Vector<Scalar = T>,
        const REGISTERS: usize,
        const PARTIAL: bool,
        const N: usize,
        const MEMBERS: u32,
    >(
        &mut self,
        sums: &mut [Panel<V, REGISTERS, PARTIAL>; N],
    ) {
        Panel::add_scaled_to_some::<N, MEMBERS>(sums, self.value, self.next_x());
        self.value = self.value.add(MEMBERS.count_ones() as usize);
    }
}
